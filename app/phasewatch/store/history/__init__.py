"""The default branch's commits, their numbers, and the shifts found in them."""
