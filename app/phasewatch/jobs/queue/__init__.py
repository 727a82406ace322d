"""A job's states, and how workers take work, retry it and hand it back."""
