"""Database models and queries."""
