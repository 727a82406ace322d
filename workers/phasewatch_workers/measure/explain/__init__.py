"""Says why a workload moved, once both sides have run. A job with one side loads little of it."""

# The metrics that a call tree has, the most telling first.
EXPLAINED = ("instructions", "allocations", "system-calls", "allocated-bytes", "peak-heap")
