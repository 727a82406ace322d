"""Celery tasks and the embedded runner."""
