"""Ranges of commits: what each of them changed, and the search for the one that did."""
