"""Counting at native speed, with a library that is preloaded into the compiler."""
