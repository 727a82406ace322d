"""Running the workloads and checks on each side: timed, counted and traced."""
