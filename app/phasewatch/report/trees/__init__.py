"""Call trees for other tools, and for the flame graph."""
