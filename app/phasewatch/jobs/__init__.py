"""A job's lifecycle."""
