"""Fits `constant + factor * size ** exponent` to the costs at three sizes."""

import math
from collections.abc import Iterable
from itertools import pairwise

from phasewatch.core.calls.growth import CLEAR_RISE

# At the three largest sizes, the smallest first.
Three = tuple[int, int, int]

_HIGHEST = 12.0
_BISECTIONS = 24
# A table that grows by leaps fits any exponent, but does not outrun the size in both steps.
_STEADY = 1.2


def summed(costs: Iterable[Three]) -> Three:
    first, second, third = map(sum, zip((0, 0, 0), *costs, strict=True))
    return first, second, third


def exponent(sizes: Three, costs: Three, *, may_leap: bool = True) -> float:
    """From the ratio of the two differences, in which any start-up cancels."""
    first, second, third = costs
    if third <= first:
        return 0.0
    if not first < second < third:
        return 1.0
    fitted = _fitted(sizes, (third - second) / (second - first))
    slowest = _slowest_step(sizes, costs)
    return fitted if slowest >= _STEADY or not may_leap else min(fitted, max(1, slowest))


def blows_up(sizes: Three, costs: Three) -> bool:
    return _slowest_step(sizes, costs) >= _STEADY and exponent(sizes, costs) > 1 + CLEAR_RISE


def projected(sizes: Three, costs: Three, power: float, factor: float) -> float:
    """The cost at `factor` times the largest size."""
    if power <= 0 or costs[2] <= costs[1]:
        return costs[2]
    rising = (costs[2] - costs[1]) / (1 - math.pow(sizes[1] / sizes[2], power))
    return costs[2] + rising * (math.pow(factor, power) - 1)


def _slowest_step(sizes: Three, costs: Three) -> float:
    if min(costs) <= 0:
        return 0
    return min(
        math.log(after / before) / math.log(larger / smaller)
        for (smaller, before), (larger, after) in pairwise(zip(sizes, costs, strict=True))
    )


def _fitted(sizes: Three, ratio: float) -> float:
    down, up = sizes[0] / sizes[1], sizes[2] / sizes[1]
    low, high = 0.0, _HIGHEST
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_too_steep = (up**middle - 1) / (1 - down**middle) > ratio
        low, high = (low, middle) if is_too_steep else (middle, high)
    return low
