"""GitHub's API, its events and the /perf command."""
