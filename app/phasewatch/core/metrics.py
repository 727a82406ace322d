"""The metrics that phasewatch knows, and how each is judged by default."""

from dataclasses import dataclass
from enum import Enum, auto


class Probe(Enum):
    """Where a metric's value comes from."""

    COUNTER = auto()
    NATIVE_RUN = auto()
    FILE = auto()


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    unit: str
    probe: Probe
    # The relative change that counts as a move. None: the metric only informs.
    threshold: float | None
    # A smaller absolute change is never a move.
    floor: float = 0
    by_default: bool = True


EXACT_THRESHOLD = 0.001
# The kernel tallies resident pages in batches and maps files in chunks, so the peak of an
# unchanged program wanders by a few hundred KiB.
_RSS_FLOOR_BYTES = 1 << 20


def _exact(name: str, label: str, unit: str, probe: Probe, by_default: bool = True) -> Metric:
    return Metric(name, label, unit, probe, EXACT_THRESHOLD, by_default=by_default)


METRICS = {
    metric.name: metric
    for metric in (
        _exact("instructions", "instr", "count", Probe.COUNTER),
        _exact("allocations", "allocs", "count", Probe.COUNTER),
        _exact("allocated-bytes", "allocated", "bytes", Probe.COUNTER),
        Metric("allocator-instructions", "instr in allocator", "count", Probe.COUNTER, None),
        _exact("peak-heap", "peak heap", "bytes", Probe.COUNTER, by_default=False),
        _exact("code-pages", "code pages", "count", Probe.COUNTER, by_default=False),
        Metric("peak-rss", "peak RSS", "bytes", Probe.NATIVE_RUN, 0.02, _RSS_FLOOR_BYTES),
        Metric("wall", "wall time", "seconds", Probe.NATIVE_RUN, None),
        Metric("cpu", "CPU time", "seconds", Probe.NATIVE_RUN, None),
        Metric("page-faults", "page faults", "count", Probe.NATIVE_RUN, None),
        _exact("size", "size", "bytes", Probe.FILE),
        _exact("compressed-size", "gzip size", "bytes", Probe.FILE, by_default=False),
        _exact("compressed-size-zstd", "zstd size", "bytes", Probe.FILE, by_default=False),
        _exact("compressed-size-xz", "xz size", "bytes", Probe.FILE, by_default=False),
    )
}
DEFAULT_METRICS = tuple(name for name, metric in METRICS.items() if metric.by_default)


def metric_named(name: str) -> Metric:
    """A name that is not ours is a user's own metric, read from a command's output."""
    return METRICS.get(name) or _exact(name, name, "count", Probe.FILE)


def is_noisy(name: str) -> bool:
    return metric_named(name).probe is Probe.NATIVE_RUN
