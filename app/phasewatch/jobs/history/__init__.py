"""What follows from stored numbers: finding shifts, bisecting them, and importing more."""
