"""Files on disk: trees, locks, the cache, and reading what hostile code wrote."""
