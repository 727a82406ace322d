"""phasewatch: exact per-phase performance reports for compilers."""
