"""Thresholds for series that never repeat, such as times, learned from how much they wander."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import NormalDist, quantiles

from phasewatch.core.results import Measurement, RevisionResult, SeriesKey

COMMITS_LEARNED_FROM = 100
_MIN_CHANGES = 10
# A change of this many times the configured threshold is a real step, however often it happens.
_REAL_STEP = 10
# The chance that noise alone moves any of a comparison's rows.
_FALSE_ALARM = 0.01
# Real noise has heavier tails than the normal distribution, so even one row gets a wide berth.
_MIN_SIGMAS = 3.5
_UPPER_QUARTILE_SIGMAS = NormalDist().inv_cdf(0.875)


def learned_threshold(values: Sequence[float], configured: float, rows: int = 1) -> float:
    """Never below `configured`. It grows slowly with the number of `rows` judged at once."""
    changes = [abs(after / before - 1) for before, after in pairwise(values) if before]
    noise = [change for change in changes if change <= _REAL_STEP * configured]
    if len(noise) < _MIN_CHANGES:
        return configured
    # A quartile ignores the real steps that remain, up to a quarter of all changes.
    sigma = quantiles(noise, n=4)[2] / _UPPER_QUARTILE_SIGMAS
    sigmas = max(_MIN_SIGMAS, NormalDist().inv_cdf(1 - _FALSE_ALARM / (2 * max(rows, 1))))
    return max(configured, sigmas * sigma)


def judged_totals(result: RevisionResult) -> list[Measurement]:
    return [m for m in result.measurements if m.phase is None and m.threshold is not None]


def with_learned_thresholds(
    base: RevisionResult, history: Mapping[SeriesKey, Sequence[float]], rows: int
) -> RevisionResult:
    def learn(each: Measurement) -> Measurement:
        # Every change of an exact series is real, and seeds have measured the noise of a count.
        is_known = each.repeats or each.noise is not None
        if is_known or each.phase or not each.threshold or each.key not in history:
            return each
        threshold = learned_threshold(history[each.key], each.threshold, rows)
        if threshold == each.threshold:
            return each
        learned = {"threshold": threshold, "threshold_learned": True}
        return each.model_copy(update=learned | {"configured_threshold": each.threshold})

    return base.model_copy(update={"measurements": list(map(learn, base.measurements))})
