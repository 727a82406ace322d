"""Runs with a compiler's own timers on."""
