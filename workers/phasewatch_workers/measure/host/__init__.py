"""The machine that measures: what it offers, its testbed, and how a command runs on it."""
