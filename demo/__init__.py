"""`make demo`: the real service, a local stand-in for GitHub, and the example compiler."""
