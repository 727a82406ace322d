"""What counts under several seeds say about a change. Sample N of each side is that of seed N."""

import math
from collections.abc import Hashable, Sequence
from itertools import pairwise
from statistics import NormalDist, fmean

from phasewatch.core.metrics import EXACT_THRESHOLD
from phasewatch.core.records import Number
from phasewatch.core.results import Measurement

# From so many seeds on, the differences show their own spread.
ENOUGH_SEEDS = 6
# They all miss a path that half of the seeds take, or all take it, once in 128 times.
SEEDS_TO_LEARN = 8
_USUAL_MOST_SEEDS, _MAX_SEEDS = 16, 40
# Of the range of a few counts: with a wider gap among them, they have two levels.
_GAP_BETWEEN_LEVELS = 0.75
# With more ways through the code, nearly each seed has its own, and none stands for others.
_FEW_WAYS = 3
# A comparison has many rows, and looks at each again after every pair of seeds.
_Z = NormalDist().inv_cdf(1 - 0.0002 / 2)
# Two seeds confirm a change that is 20 times the gap between a side's two counts.
_MAX_SIGMAS = 20 * math.sqrt(2)
# A remembered noise is an estimate from a few seeds itself.
_SIGMAS_OF_KNOWN_NOISE = 7
# How often noise may cancel a real change so neatly that the sides look alike.
_MAX_LUCK = 0.01
# How far the mean of the seeds so far may lie from that of more.
_LUCKY_SIGMAS = 1.75


def next_seed_count(seeds: int) -> int | None:
    """How many seeds to have at the next look. None: there will be no more."""
    return None if seeds >= _MAX_SEEDS else 2 if seeds == 1 else seeds + 2


def with_samples(
    first: Measurement, samples: Sequence[Number], known: float | None = None
) -> Measurement:
    """A count with all of its seeds. Enough of them replace the noise that was `known`."""
    if len(samples) == 1 and known is None:
        return first
    noise = _spread(_own_work(first, samples)) / max(abs(fmean(samples)), 1)
    if len(samples) < ENOUGH_SEEDS:
        noise = max(noise, known or 0)
    repeats = first.repeats and not is_beyond(noise, first.threshold)
    return first.model_copy(update={"samples": tuple(samples), "noise": noise, "repeats": repeats})


def _own_work(total: Measurement, samples: Sequence[Number]) -> Sequence[Number]:
    if len(total.runtime) != len(samples):
        return samples
    return [n - work.instructions for n, work in zip(samples, total.runtime, strict=True)]


def seeds_for_both_levels(total: Measurement) -> int:
    """How many of its first seeds it takes to see both, if its counts have two levels."""
    counts = _own_work(total, total.samples)
    low, high = max(pairwise([min(counts), *sorted(counts)]), key=lambda pair: pair[1] - pair[0])
    least = (total.threshold or EXACT_THRESHOLD) * abs(total.value)
    if high - low <= max(least, _GAP_BETWEEN_LEVELS * (max(counts) - min(counts))):
        return 1
    return seeds_for_each_way([count > low for count in counts])


def seeds_for_each_way(ways: Sequence[Hashable]) -> int:
    """The same for the ways that the seeds took through the code, if those are few."""
    return 1 + max(map(ways.index, ways), default=0) if len(set(ways)) <= _FEW_WAYS else 1


def more_may_tell(base: Measurement, head: Measurement, margin: float) -> bool:
    """A change to a path that only some seeds take needs many. No seed then contradicts it."""
    differences = _differences(base, head)
    has_both_signs = min(differences) < -margin and max(differences) > margin
    is_one_sided = not has_both_signs and abs(fmean(differences)) > margin
    if len(differences) >= _USUAL_MOST_SEEDS:
        return is_one_sided
    sigma = (base.noise or 0) * max(abs(base.value), 1)
    return _can_be_settled(differences, sigma, margin) or 2 * sigma <= margin


def _can_be_settled(differences: Sequence[Number], sigma: float, margin: float) -> bool:
    """Whether the usual number of seeds could give a verdict, with some luck."""
    # What the head adds to the base's noise is a sign of a change, and no reason to give up.
    spread = min(_spread(differences), sigma * math.sqrt(2))
    reach = _sigmas(_USUAL_MOST_SEEDS - 1) * spread / math.sqrt(_USUAL_MOST_SEEDS)
    middle, luck = abs(fmean(differences)), _LUCKY_SIGMAS * spread / math.sqrt(len(differences))
    return middle + luck - reach > margin or max(0, middle - luck) + reach < margin


def _differences(base: Measurement, head: Measurement) -> list[Number]:
    return [after - before for before, after in zip(base.samples, head.samples, strict=False)]


def is_beyond(noise: float | None, threshold: float | None) -> bool:
    """Whether this much noise would often carry a count past its threshold."""
    return 2 * (noise or 0) > (EXACT_THRESHOLD if threshold is None else threshold)


def plausible_changes(base: Measurement, head: Measurement, margin: float) -> tuple[float, float]:
    """The range of head minus base. A change within `margin` does not matter."""
    differences = _differences(base, head)
    seeds, middle, widest = len(differences), fmean(differences), max(map(abs, differences))
    sigma = max((side.noise or 0) * max(abs(side.value), 1) for side in (base, head))
    if abs(middle) <= margin and 2 * sigma <= margin:
        return middle, middle
    # Under one seed, sides that do the same work often share their noise.
    if widest <= margin and min(1, widest / (sigma * math.sqrt(math.pi))) ** seeds < _MAX_LUCK:
        return min(differences), max(differences)
    if seeds >= ENOUGH_SEEDS:
        reach = _sigmas(seeds - 1) * _spread(differences) / math.sqrt(seeds)
        return middle - reach, middle + reach
    # So few differences may agree by chance, which each side's own spread gives away.
    sizes = len(base.samples), len(head.samples)
    seen = _sigmas(max(sum(sizes) - 2, 1)) * max(_spread(base.samples), _spread(head.samples))
    reach = max(seen, _SIGMAS_OF_KNOWN_NOISE * sigma) * math.sqrt(1 / sizes[0] + 1 / sizes[1])
    middle = fmean(head.samples) - fmean(base.samples)
    return middle - reach, middle + reach


def _spread(samples: Sequence[Number]) -> float:
    """statistics.stdev works in fractions, which is too slow for thousands of rows."""
    if len(set(samples)) == 1:
        return 0.0
    return math.dist(samples, [fmean(samples)] * len(samples)) / math.sqrt(len(samples) - 1)


def _sigmas(freedom: int) -> float:
    """Student's t, after Wallace (1959). SciPy would take longer to load than a small job runs."""
    z = _Z * (8 * freedom + 3) / (8 * freedom + 1)
    return min(_MAX_SIGMAS, math.sqrt(freedom * math.expm1(z * z / freedom)))
