"""Each metric, declared once: what it is called, where it comes from and how it is judged."""

from enum import Enum, auto
from functools import partial
from typing import Literal

from phasewatch.core.calls.growth import CLEAR_RISE
from phasewatch.frozen import frozen


class Probe(Enum):
    """Where a metric's value comes from."""

    COUNTER = auto()
    NATIVE_RUN = auto()
    FILE = auto()
    # A curve through the counts at several sizes.
    SIZES = auto()


GROWTH = "growth"
EXACT_THRESHOLD = 0.001
# For a time that would only inform, once it objects to the counts.
CLOCK_THRESHOLD = 0.05
Direction = Literal["lower", "higher"]


def worsening(change: float, better: Direction) -> float:
    """The change, with the sign that makes a regression positive."""
    return change if better == "lower" else -change


@frozen
class Metric:
    name: str
    label: str
    unit: str
    probe: Probe
    # The relative change that counts as a move. None: the metric only informs.
    threshold: float | None = EXACT_THRESHOLD
    # A smaller absolute change is never a move.
    floor: float = 0
    # Nor is this much, which a change to code that never runs can bring, up to so many thresholds.
    speck: float = 0
    speck_thresholds: float = 9
    by_default: bool = True
    better: Direction = "lower"
    # Whether an engine also gives it for each phase.
    by_phase: bool = False
    # A peak does not: the whole is the largest of its parts.
    adds_up: bool = True
    # Even where it does not repeat it hardly varies, so a few samples that agree are evidence.
    steady: bool = True
    # Whether it stands for time, so that the clock can overrule it.
    predicts_time: bool = False
    # Unless the config names it, nobody misses it where it cannot be had.
    is_optional: bool = False


# The kernel tallies resident pages in batches and maps files in chunks, so the peak of an
# unchanged program wanders by a few hundred KiB.
_RSS_FLOOR_BYTES = 1 << 20
# Where the loader cannot be told apart, it takes about 600 to bind one more function.
_LOADER_INSTRUCTIONS = 1500
# A short message, with its alignment and a symbol to print it.
_FEW_BYTES = 128
# One more thread or open file.
_FEW_ALLOCATIONS, _FEW_ALLOCATED_BYTES = 2, 1024
# They take about a tenth of a millisecond.
_FEW_SYSTEM_CALLS = 100
_counted = partial(Metric, probe=Probe.COUNTER, predicts_time=True)
# However few they are, unless the threshold is 0.
_of_allocating = partial(_counted, speck_thresholds=10**9, by_phase=True)
_of_memory = partial(_counted, by_default=False, predicts_time=False)
_of_waiting = partial(_counted, unit="count", threshold=0.02, by_phase=True, is_optional=True)
# They repeat exactly, but any change moves code and data, and with them what collides in a cache.
_simulated = partial(_counted, threshold=0.05, floor=1000, by_default=False)
_timed = partial(Metric, probe=Probe.NATIVE_RUN, threshold=None, steady=False)


METRICS = {
    metric.name: metric
    for metric in (
        _counted("instructions", "instr", "count", speck=_LOADER_INSTRUCTIONS, by_phase=True),
        _of_waiting("critical-path", "critical path", speck=_LOADER_INSTRUCTIONS),
        _of_allocating("allocations", "allocs", "count", speck=_FEW_ALLOCATIONS),
        _of_allocating("allocated-bytes", "allocated", "bytes", speck=_FEW_ALLOCATED_BYTES),
        _counted("allocator-instructions", "instr in allocator", "count", threshold=None),
        _of_waiting("system-calls", "system calls", floor=_FEW_SYSTEM_CALLS),
        _of_memory("peak-heap", "peak heap", "bytes", by_phase=True, adds_up=False),
        _of_memory("code-pages", "code pages", "count"),
        _simulated("cache-misses", "cache misses", "count"),
        _simulated("branch-misses", "branch misses", "count"),
        _simulated("estimated-cycles", "est. cycles", "count", threshold=0.01),
        Metric(GROWTH, "growth", "exponent", Probe.SIZES, floor=CLEAR_RISE, by_default=False),
        Metric("peak-rss", "peak RSS", "bytes", Probe.NATIVE_RUN, 0.02, _RSS_FLOOR_BYTES),
        _timed("wall", "wall time", "seconds"),
        _timed("cpu", "CPU time", "seconds"),
        _timed("page-faults", "page faults", "count"),
        Metric("size", "size", "bytes", Probe.FILE, speck=_FEW_BYTES),
        Metric("compressed-size", "gzip size", "bytes", Probe.FILE, by_default=False),
        Metric("compressed-size-zstd", "zstd size", "bytes", Probe.FILE, by_default=False),
        Metric("compressed-size-xz", "xz size", "bytes", Probe.FILE, by_default=False),
    )
}
DEFAULT_METRICS = tuple(name for name, metric in METRICS.items() if metric.by_default)


def metric_named(name: str) -> Metric:
    """A name that is not ours is a user's own metric, read from a command's output."""
    return METRICS.get(name) or Metric(name, name, "count", Probe.FILE)


def is_noisy(name: str) -> bool:
    return metric_named(name).probe is Probe.NATIVE_RUN


def margin_of(name: str, level: float, threshold: float) -> float:
    """A change from `level` of no more than this is none."""
    metric, relative = metric_named(name), threshold * abs(level)
    largest_speck = metric.speck_thresholds * threshold * max(abs(level), 1)
    return max(relative, metric.floor, min(metric.speck, largest_speck))
