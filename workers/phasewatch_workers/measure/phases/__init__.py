"""Readers of the timing files and reports that compilers write."""
