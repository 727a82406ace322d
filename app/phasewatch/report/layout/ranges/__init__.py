"""The reports of `log` and `bisect`, and of `compare` with many revisions."""
