"""The webhook receiver and the REST API."""
