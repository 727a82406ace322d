"""The records of calls, and of what explains a change."""
