"""How a workload's costs rise with its size, and which function is behind a blow-up."""
