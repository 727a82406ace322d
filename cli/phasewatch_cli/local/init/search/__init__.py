"""Finds the compiler in a built tree, a way to call it, and the files that it needs."""
