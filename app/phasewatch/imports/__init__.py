"""Readers of the history that other tools keep."""
