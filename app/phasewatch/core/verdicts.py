"""Whether something moved: one function decides, by these statistics."""

import math
from collections.abc import Iterable, Sequence
from enum import StrEnum
from statistics import NormalDist, geometric_mean

from phasewatch.core import seeds
from phasewatch.core.doubts import Doubt, doubt_about
from phasewatch.core.metrics import is_noisy, margin_of, metric_named, worsening
from phasewatch.core.records import Number
from phasewatch.core.results import Measurement
from phasewatch.core.runtime.luck import without_luck

# Sampling stops as soon as a verdict is clear. Those repeated looks need a stricter level
# than the usual 95%.
CONFIDENCE = 0.99
# With fewer samples a side, not even fully separated ones reach that level.
MIN_SAMPLES = 6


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
    base, head = without_luck(base, head)
    if threshold is None or base.testbed != head.testbed or doubt_of(base, head, threshold):
        return Verdict.INCONCLUSIVE
    margin = margin_of(base.metric, base.value, threshold)
    interval = _plausible_changes(base, head, margin)
    if interval is None:
        return Verdict.INCONCLUSIVE
    low, high = sorted(worsening(end, base.better) for end in interval)
    if low > margin:
        return Verdict.REGRESSED
    if high < -margin:
        return Verdict.IMPROVED
    if -margin <= low and high <= margin:
        return Verdict.UNCHANGED
    return Verdict.INCONCLUSIVE


def doubt_of(base: Measurement, head: Measurement, threshold: float | None) -> Doubt | None:
    if threshold is None:
        return None
    base, head = without_luck(base, head)
    return doubt_about(base, head, margin_of(base.metric, base.value, threshold))


def counted_difference(base: Measurement, head: Measurement) -> Number:
    """Head minus base, less the luck of their runtimes."""
    base, head = without_luck(base, head)
    return head.value - base.value


def needs_another_seed(base: Measurement, head: Measurement) -> bool:
    """For a counted total: it moved under its only seed, or its noise hides the verdict."""
    base, head = without_luck(base, head)
    doubt = doubt_of(base, head, base.threshold)
    if base.threshold is None or doubt:
        return doubt is Doubt.UNCONFIRMED
    verdict = judge(base, head, base.threshold)
    if min(len(base.samples), len(head.samples)) == 1:
        return verdict is not Verdict.UNCHANGED
    margin = margin_of(base.metric, base.value, base.threshold)
    return verdict is Verdict.INCONCLUSIVE and seeds.more_may_tell(base, head, margin)


def _plausible_changes(
    base: Measurement, head: Measurement, margin: float
) -> tuple[float, float] | None:
    if base.noise is not None or head.noise is not None:
        return seeds.plausible_changes(base, head, margin)
    if not (base.repeats and head.repeats):
        # Native runs compare only when they were taken in turns.
        if is_noisy(base.metric) and (base.cached or head.cached):
            return None
        if min(len(base.samples), len(head.samples)) >= MIN_SAMPLES:
            return difference_interval(base.samples, head.samples)
        if not metric_named(base.metric).steady:
            return None
    return min(head.samples) - max(base.samples), max(head.samples) - min(base.samples)


def difference_interval(
    base: Sequence[float], head: Sequence[float], confidence: float = CONFIDENCE
) -> tuple[float, float]:
    """A confidence interval for head minus base, after Hodges and Lehmann.

    It rests on ranks, since run times are skewed and have outliers.
    """
    differences = sorted(after - before for after in head for before in base)
    pairs = len(differences)
    spread = math.sqrt(pairs * (len(base) + len(head) + 1) / 12)
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    trimmed = max(0, math.floor(pairs / 2 - z * spread - 0.5))
    return differences[trimmed], differences[-1 - trimmed]


def geomean_change(pairs: Iterable[tuple[float, float]]) -> float | None:
    """The geometric mean of head / base, less one. Pairs with a zero have no ratio."""
    ratios = [head / base for base, head in pairs if base > 0 and head > 0]
    return geometric_mean(ratios) - 1 if ratios else None


def relative_change(base: float, head: float) -> float | None:
    """None when something grew from nothing."""
    if base == 0:
        return 0.0 if head == 0 else None
    return (head - base) / abs(base)
