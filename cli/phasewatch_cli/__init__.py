"""The phasewatch command."""
