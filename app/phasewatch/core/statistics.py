"""The statistics behind verdicts."""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist, geometric_mean

# Sampling stops as soon as a verdict is clear. Those repeated looks need a stricter level
# than the usual 95%.
CONFIDENCE = 0.99
# With fewer samples a side, not even fully separated ones reach that level.
MIN_SAMPLES = 6


def difference_interval(base: Sequence[float], head: Sequence[float]) -> tuple[float, float]:
    """A confidence interval for head minus base, after Hodges and Lehmann.

    It rests on ranks, since run times are skewed and have outliers.
    """
    differences = sorted(after - before for after in head for before in base)
    pairs = len(differences)
    spread = math.sqrt(pairs * (len(base) + len(head) + 1) / 12)
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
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
