"""What a repository's files tell before anything runs: its build systems, names and samples."""
