"""What counts under several seeds say about a change. Sample N of each side is that of seed N."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

from phasewatch.core.metrics import EXACT_THRESHOLD
from phasewatch.core.records import Number
from phasewatch.core.results import Measurement

# From so many seeds on, the differences show their own spread.
ENOUGH_SEEDS = 6
_MAX_SEEDS = 16
# A comparison has many rows, and looks at each again after every pair of seeds.
_Z = NormalDist().inv_cdf(1 - 0.0002 / 2)
# Two seeds confirm a change that is 20 times the gap between a side's two counts.
_MAX_SIGMAS = 20 * math.sqrt(2)
# A remembered noise is an estimate from a few seeds itself.
_SIGMAS_OF_KNOWN_NOISE = 7
# How often noise may cancel a real change so neatly that the sides look alike.
_MAX_LUCK = 0.01


def next_seed_count(seeds: int) -> int | None:
    """How many seeds to have at the next look. None: there will be no more."""
    return None if seeds >= _MAX_SEEDS else 2 if seeds == 1 else seeds + 2


def with_samples(
    first: Measurement, samples: Sequence[Number], known: float | None = None
) -> Measurement:
    """A count with all of its seeds. Enough of them replace the noise that was `known`."""
    if len(samples) == 1 and known is None:
        return first
    noise = _spread(samples) / max(abs(fmean(samples)), 1)
    if len(samples) < ENOUGH_SEEDS:
        noise = max(noise, known or 0)
    repeats = first.repeats and not is_beyond(noise, first.threshold)
    return first.model_copy(update={"samples": tuple(samples), "noise": noise, "repeats": repeats})


def is_beyond(noise: float | None, threshold: float | None) -> bool:
    """Whether this much noise would often carry a count past its threshold."""
    return 2 * (noise or 0) > (EXACT_THRESHOLD if threshold is None else threshold)


def plausible_changes(base: Measurement, head: Measurement, margin: float) -> tuple[float, float]:
    """The range of head minus base. A change within `margin` does not matter."""
    differences = [
        after - before for before, after in zip(base.samples, head.samples, strict=False)
    ]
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
