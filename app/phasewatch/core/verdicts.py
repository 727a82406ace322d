"""The one function that decides whether something moved."""

from enum import StrEnum

from phasewatch.core.metrics import is_noisy, metric_named
from phasewatch.core.results import Measurement
from phasewatch.core.statistics import MIN_SAMPLES, difference_interval


class Verdict(StrEnum):
    REGRESSED = "regressed"
    IMPROVED = "improved"
    UNCHANGED = "unchanged"
    INCONCLUSIVE = "inconclusive"

    @property
    def moved(self) -> bool:
        return self in (Verdict.REGRESSED, Verdict.IMPROVED)


def judge(base: Measurement, head: Measurement, threshold: float | None) -> Verdict:
    """Without a threshold, a metric only informs."""
    if threshold is None or base.testbed != head.testbed:
        return Verdict.INCONCLUSIVE
    interval = _plausible_changes(base, head)
    if interval is None:
        return Verdict.INCONCLUSIVE
    metric = metric_named(base.metric)
    low, high = sorted(map(metric.worsening, interval))
    margin = max(threshold * abs(base.value), metric.floor)
    if low > margin:
        return Verdict.REGRESSED
    if high < -margin:
        return Verdict.IMPROVED
    if -margin <= low and high <= margin:
        return Verdict.UNCHANGED
    return Verdict.INCONCLUSIVE


def _plausible_changes(base: Measurement, head: Measurement) -> tuple[float, float] | None:
    if not (base.repeats and head.repeats):
        # Native runs compare only when they were taken in turns.
        if is_noisy(base.metric) and (base.cached or head.cached):
            return None
        if min(len(base.samples), len(head.samples)) >= MIN_SAMPLES:
            return difference_interval(base.samples, head.samples)
        if not metric_named(base.metric).steady:
            return None
    return min(head.samples) - max(base.samples), max(head.samples) - min(base.samples)
