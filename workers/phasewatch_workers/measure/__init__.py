"""Building and measuring revisions of a compiler."""
