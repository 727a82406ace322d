"""The phasewatch command."""

import phasewatch  # noqa: F401 (its import hook serves the old names of this package too)
