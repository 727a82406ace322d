"""Readers of the timing files and reports that compilers write."""

from phasewatch_workers.measure.phases.model import NoReport, PhaseTime, Timing
from phasewatch_workers.measure.phases.reading import read_timing

__all__ = ["NoReport", "PhaseTime", "Timing", "read_timing"]
