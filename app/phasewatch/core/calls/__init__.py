"""Which call a change in cost comes from."""
