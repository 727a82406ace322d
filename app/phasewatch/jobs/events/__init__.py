"""What people did on GitHub, turned into jobs, cancellations and replies."""
