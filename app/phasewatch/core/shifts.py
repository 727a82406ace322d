"""Lasting changes in a series of one value per commit."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from phasewatch.core.metrics import EXACT_THRESHOLD
from phasewatch.core.verdicts import relative_change

Levels = NDArray[np.float64]

# A level that is left again sooner than this was a blip. At the series' end, fewer values do.
_LASTING = 5
_SHORTEST = 3
# The values on each side of a shift that are compared.
_WINDOW = 30
# The kernel's width in units of noise, and the price of a shift per log(length).
_KERNEL_WIDTH = 2.5
_PENALTY = 0.5
_ALIKE_BELOW, _UNLIKE_ABOVE = 0.01, 100
# A shift must be this large in units of noise, and this sure in standard errors.
_MIN_EFFECT = 1.0
_MIN_EVIDENCE = 4.0
_FIT_EVIDENCE = 3.0
_SLOPE_LAG = 10
_SLOPE_EVIDENCE = 5.0
_MIN_DRIFT_LENGTH = 20
_MIN_DRIFT = 0.005
# The upper quartile of the difference of two standard normal values.
_QUARTILE_OF_DIFFERENCES = 1.627


@dataclass(frozen=True)
class Shift:
    # Of the first value at the new level.
    index: int
    before: float
    after: float

    @property
    def change(self) -> float | None:
        return relative_change(self.before, self.after)


@dataclass(frozen=True)
class Drift:
    """A slow change that no single commit is to blame for, from `start` to `end` inclusive."""

    start: int
    end: int
    change: float


def find_shifts(values: Sequence[float]) -> list[Shift]:
    """The lasting shifts of a series, in order. Outliers, blips and slow drift are none.

    A kernel that saturates proposes them, so that an outlier counts no more than any other odd
    value. Then the weakest is dropped until each stands clear of the noise around it.
    """
    levels = _levels(values)
    if len(levels) < 2 * _SHORTEST or np.ptp(levels) == 0:
        return []
    noise = _noise(levels)
    bounds = cheapest_cuts(levels / (noise * _KERNEL_WIDTH), _PENALTY * math.log(len(levels)))
    strengths = [_strength(levels, noise, *bounds[n : n + 3]) for n in range(len(bounds) - 2)]
    while strengths and min(strengths) < 1:
        weakest = strengths.index(min(strengths))
        del bounds[weakest + 1], strengths[weakest]
        for n in range(max(0, weakest - 1), min(weakest + 1, len(strengths))):
            strengths[n] = _strength(levels, noise, *bounds[n : n + 3])
    return [
        Shift(
            index,
            float(np.median(values[max(start, index - _WINDOW) : index])),
            float(np.median(values[index : min(end, index + _WINDOW)])),
        )
        for start, index, end in zip(bounds, bounds[1:], bounds[2:], strict=False)
    ]


def find_steps(
    values: Sequence[float],
    threshold: float = EXACT_THRESHOLD,
    is_earned: Callable[[int, int, float], bool] = lambda *_: True,
) -> list[Shift]:
    """For counts, where one commit is evidence: each change beyond the threshold.

    A change that the very next value takes back is none. Neither is one that `is_earned` denies,
    given its two indexes and that threshold.
    """

    def differ(first: int, second: int) -> bool:
        is_large = abs(values[second] - values[first]) > threshold * abs(values[first])
        return is_large and is_earned(first, second, threshold)

    steps: list[Shift] = []
    for index in range(1, len(values)):
        if not differ(index - 1, index):
            continue
        if steps and steps[-1].index == index - 1 and not differ(index - 2, index):
            steps.pop()
        else:
            steps.append(Shift(index, values[index - 1], values[index]))
    return steps


def find_drift(values: Sequence[float], shifts: Sequence[Shift] | None = None) -> list[Drift]:
    """The steady trends between a series' shifts."""
    if min(values, default=0) <= 0:
        return []
    levels = _levels(values)
    indexes = [each.index for each in (find_shifts(values) if shifts is None else shifts)]
    drifts = []
    for start, end in pairwise([0, *indexes, len(levels)]):
        if end - start < _MIN_DRIFT_LENGTH:
            continue
        stretch = levels[start:end]
        quarters = [float(np.median(part)) for part in np.array_split(stretch, 4)]
        rise = (quarters[-1] - quarters[0]) * 4 / 3
        noise = _noise(stretch)
        # Noise is correlated from commit to commit, so a small but "significant" trend is common.
        least = max(_MIN_DRIFT, 2 * noise, 20 * noise / math.sqrt(len(stretch)))
        if abs(rise) > least and all((b - a) * rise > 0 for a, b in pairwise(quarters)):
            drifts.append(Drift(start, end - 1, math.expm1(rise)))
    return drifts


def cheapest_cuts(signal: Levels, penalty: float) -> list[int]:
    """The bounds of the stretches, each of two values or more, that are most alike within.

    This is PELT (Killick, Fearnhead and Eckley, 2012), with a Gaussian kernel's cost.
    """
    length, oldest = len(signal), 0
    best, previous = np.full(length + 1, np.inf), np.zeros(length + 1, dtype=int)
    # For each start, the kernel's sum over all pairs from there to the current end.
    best[0], pair_sums, counting = 0, np.zeros(length), np.arange(length + 1)
    for end in range(1, length + 1):
        distances = np.square(signal[oldest:end] - signal[end - 1]) / 2
        kernel = np.exp(-np.minimum(np.maximum(distances, _ALIKE_BELOW), _UNLIKE_ABOVE))
        pair_sums[oldest:end] += 2 * kernel[::-1].cumsum()[::-1] - kernel[-1]
        sizes = counting[end - oldest : 1 : -1]
        if len(sizes):
            starts = slice(oldest, end - 1)
            costs = best[starts] + sizes * kernel[-1] - pair_sums[starts] / sizes
            choice = int(costs.argmin())
            best[end], previous[end] = costs[choice] + penalty, oldest + choice
            # A start that is already worse than a cut here can never win again.
            oldest += int((costs < best[end]).argmax())
    bounds = [length]
    while bounds[-1]:
        bounds.append(int(previous[bounds[-1]]))
    return bounds[::-1]


def _levels(values: Sequence[float]) -> Levels:
    """Logarithms, since both noise and changes are proportional."""
    array = np.asarray(values, dtype=np.float64)
    if not np.isfinite(array).all():
        raise ValueError("A series must hold finite numbers only.")
    if (array > 0).all():
        return np.log(array)
    return np.arcsinh(array / (np.abs(array).mean() or 1))


def _noise(*stretches: Levels) -> float:
    """From the differences between neighbours, which a few steps and outliers leave alone."""
    differences = np.abs(np.concatenate([np.diff(each) for each in stretches]))
    spread = float(np.quantile(differences, 0.75, method="lower")) / _QUARTILE_OF_DIFFERENCES
    return max(spread, EXACT_THRESHOLD / 10)


def _strength(levels: Levels, noise: float, start: int, index: int, end: int) -> float:
    """Below 1, the shift at `index` is not to be believed."""
    if min(index, len(levels) - index) < _SHORTEST:
        return 0
    if index - start < _LASTING and _returns(levels, noise, start, index):
        return 0
    if end - index < _LASTING and _returns(levels, noise, index, end):
        return 0
    before, after = levels[max(start, index - _WINDOW) : index], levels[index:end][:_WINDOW]
    noise = max(noise / 2, _noise(before, after))
    step = float(np.median(after[:, None] - before[None, :]))
    # A trend passes for a step between the two windows' middles.
    slopes = (
        _slope_within(levels[start:index], levels[index:end], noise),
        _slope_around(levels, index, noise),
    )
    explained = (
        max(0, *(math.copysign(1, step) * each for each in slopes)) * (len(before) + len(after)) / 2
    )
    step = 0 if 2 * explained > abs(step) else abs(step) - explained
    error = noise * math.sqrt(1 / len(before) + 1 / len(after))
    return step / max(EXACT_THRESHOLD, _MIN_EFFECT * noise, _MIN_EVIDENCE * error)


def _returns(levels: Levels, noise: float, start: int, end: int) -> bool:
    """Whether the series comes back from this stretch to where it was."""
    if start == 0 or end == len(levels):
        return False
    before, after = np.median(levels[:start][-_LASTING:]), np.median(levels[end:][:_LASTING])
    return bool(
        abs(after - before) < max(3 * noise, abs(np.median(levels[start:end]) - before) / 2)
    )


def _slope_within(before: Levels, after: Levels, noise: float) -> float:
    """A gentle trend, by least squares on two long stretches. 0 unless it is clear."""
    products = squares = 0.0
    for side in (before[-4 * _WINDOW :], after[: 4 * _WINDOW]):
        times = np.arange(len(side)) - (len(side) - 1) / 2
        low, high = np.quantile(side, [0.25, 0.75])
        products += float(times @ np.clip(side, low - 2 * noise, high + 2 * noise))
        squares += float(times @ times)
    slope = products / squares
    return slope if abs(slope) * math.sqrt(squares) > _FIT_EVIDENCE * noise else 0


def _slope_around(levels: Levels, index: int, noise: float) -> float:
    """A steep trend, which was cut into short stretches. Few differences span any one step."""
    sides = levels[:index][-4 * _WINDOW :], levels[index:][: 4 * _WINDOW]
    rises = np.concatenate([side[_SLOPE_LAG:] - side[:-_SLOPE_LAG] for side in sides])
    if len(rises) < _SLOPE_LAG:
        return 0
    rise = float(np.median(rises))
    return rise / _SLOPE_LAG if abs(rise) * math.sqrt(len(rises)) > _SLOPE_EVIDENCE * noise else 0
