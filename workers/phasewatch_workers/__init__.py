"""The parts that run code: measuring, and the tasks that drive it."""

import phasewatch  # noqa: F401 (its import hook serves the old names of this package too)
