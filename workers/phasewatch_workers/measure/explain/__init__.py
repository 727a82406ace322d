"""Says why a workload moved, once both sides have run."""
