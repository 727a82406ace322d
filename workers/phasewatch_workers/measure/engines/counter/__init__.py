"""Counting instructions and allocations with our own Valgrind tool, whose source is in tool/."""

from phasewatch_workers.measure.engines.counter.build import find_counter
from phasewatch_workers.measure.engines.counter.counter import Counter
from phasewatch_workers.measure.engines.interface import CountRequest, Counts, Tally

__all__ = ["CountRequest", "Counter", "Counts", "Tally", "find_counter"]
