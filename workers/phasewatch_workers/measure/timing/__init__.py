"""Readers of the timing files and reports that compilers write."""

from phasewatch_workers.measure.timing.model import NoReport, PhaseTime, Timing
from phasewatch_workers.measure.timing.reading import read_timing

__all__ = ["NoReport", "PhaseTime", "Timing", "read_timing"]
