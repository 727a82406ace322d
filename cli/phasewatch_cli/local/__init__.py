"""The commands that measure on the user's own machine."""
