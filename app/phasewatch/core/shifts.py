"""Lasting changes in a series of one value per commit."""

import math
from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from phasewatch.core.metrics import EXACT_THRESHOLD
from phasewatch.core.verdicts import relative_change
from phasewatch.frozen import frozen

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
# A jump between neighbours of so many times the noise is no part of a trend.
_SHARP = 8.0
_STAIRS = 3
# A shift that was found before stays until it has less than this share of the evidence it needs.
_STILL_STANDS = 0.5
# Another place for a shift is ruled out once it fits worse by this sum of squares, in units of
# noise. That is odds of 1,000 to 1. No one value adds more than a miss by four times the noise.
_RULED_OUT, _WORST_FIT = 14.0, 16.0
MIN_DRIFT_LENGTH = 20
MIN_DRIFT = 0.005
# The upper quartile of the difference of two standard normal values.
_QUARTILE_OF_DIFFERENCES = 1.627


@frozen
class Shift:
    # Of the first value at the new level.
    index: int
    before: float
    after: float

    @property
    def change(self) -> float | None:
        return relative_change(self.before, self.after)


@frozen
class Drift:
    """A slow change that no single commit is to blame for, from `start` to `end` inclusive."""

    start: int
    end: int
    change: float


def find_shifts(values: Sequence[float], known: Sequence[int] = ()) -> list[Shift]:
    """The lasting shifts of a series, in order. Outliers, blips and slow drift are none.

    A kernel that saturates proposes them, so that an outlier counts no more than any other odd
    value. Then the weakest is dropped until each stands clear of the noise around it.
    Less will do at a `known` index, so that a shift does not come and go as values arrive.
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
    bounds = _without_halves(levels, noise, bounds)
    bounds = sorted({*bounds, *(n for at in bounds[1:-1] for n in _stairs(levels, noise, at))})
    places = _places(levels, noise, bounds) if known else []
    for index in known:
        has_moved = any(each.start - _LASTING <= index < each.stop + _LASTING for each in places)
        if 0 < index < len(levels) and index not in bounds and not has_moved:
            at = bisect(bounds, index)
            if _strength(levels, noise, bounds[at - 1], index, bounds[at]) >= _STILL_STANDS:
                bounds.insert(at, index)
    return [
        Shift(
            index,
            float(np.median(values[max(start, index - _WINDOW) : index])),
            float(np.median(values[index : min(end, index + _WINDOW)])),
        )
        for start, index, end in zip(bounds, bounds[1:], bounds[2:], strict=False)
    ]


def possible_places(values: Sequence[float], shifts: Sequence[Shift]) -> list[range]:
    """For each shift of a noisy series, the indexes at which it may truly lie."""
    if not shifts:
        return []
    levels = _levels(values)
    return _places(levels, _noise(levels), [0, *(each.index for each in shifts), len(levels)])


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
        if end - start < MIN_DRIFT_LENGTH:
            continue
        stretch = levels[start:end]
        noise = _noise(stretch)
        # A short creep in a long stretch shows only when it is looked at alone.
        for part in (_moving_part(stretch, noise), range(len(stretch))):
            is_long = len(part) >= MIN_DRIFT_LENGTH
            if is_long and (rise := _steady_rise(stretch[part.start : part.stop], noise)):
                drifts.append(Drift(start + part[0], start + part[-1], math.expm1(rise)))
                break
    return drifts


def noise_of(values: Sequence[float]) -> float:
    """The relative standard deviation of two values or more."""
    return _noise(_levels(values))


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


def _steady_rise(stretch: Levels, noise: float) -> float:
    """0 unless each quarter goes on from the one before, and the whole is clear of the noise."""
    quarters = [float(np.median(part)) for part in np.array_split(stretch, 4)]
    rise = (quarters[-1] - quarters[0]) * 4 / 3
    # Noise is correlated from commit to commit, so a small but "significant" trend is common.
    least = max(MIN_DRIFT, 2 * noise, 20 * noise / math.sqrt(len(stretch)))
    is_steady = all((b - a) * rise > 0 for a, b in pairwise(quarters))
    return rise if abs(rise) > least and is_steady else 0


def _moving_part(stretch: Levels, noise: float) -> range:
    """What lies between a flat start and a flat end, if those are far apart."""
    padded = np.pad(stretch, _SHORTEST, mode="symmetric")
    smooth = np.median(sliding_window_view(padded, 2 * _SHORTEST + 1), axis=1)
    smooth *= math.copysign(1, smooth[-1] - smooth[0])
    if smooth[-1] - smooth[0] < _SHARP * noise:
        return range(0)
    first = int(np.flatnonzero(smooth <= smooth[0] + noise / 2)[-1])
    last = int(np.flatnonzero(smooth >= smooth[-1] - noise / 2)[0])
    # So few values are flat only because they were smoothed.
    first = first if first > _LASTING else 0
    last = last if last < len(smooth) - _LASTING else len(smooth) - 1
    is_flat = max(np.ptp(smooth[: first + 1]), np.ptp(smooth[last:])) < _SHARP * noise
    return range(first, last + 1) if is_flat else range(0)


def _without_halves(levels: Levels, noise: float, bounds: Sequence[int]) -> list[int]:
    """Noise can split one step in two, with a few values halfway. The larger half stands for it."""
    kept = list(bounds[:2])
    for index, end in pairwise(bounds[1:]):
        if len(kept) > 2 and index - kept[-2] < _LASTING:
            start, first = kept[-3:-1]
            parts = levels[start:first][-_WINDOW:], levels[first:index], levels[index:end][:_WINDOW]
            halves = np.diff([np.median(each) for each in parts])
            if halves.prod() > 0 and np.abs(halves).min() < _SHARP * noise:
                del kept[-1 if abs(halves[0]) > abs(halves[1]) else -2]
        kept.append(end)
    return kept


def _stairs(levels: Levels, noise: float, index: int) -> list[int]:
    """The sharp jumps in one direction that lie around a shift, too close to last one by one."""
    jumps = np.diff(levels, prepend=levels[0])
    sharp = np.flatnonzero(np.abs(jumps) > max(_SHARP * noise, EXACT_THRESHOLD))
    for run in np.split(sharp, np.flatnonzero(np.diff(sharp) >= _SHORTEST) + 1):
        if len(run) >= _STAIRS and index in run and len(set(np.sign(jumps[run]))) == 1:
            return [int(each) for each in run]
    return []


def _places(levels: Levels, noise: float, bounds: Sequence[int]) -> list[range]:
    places = []
    for start, index, end in zip(bounds, bounds[1:], bounds[2:], strict=False):
        low, high = max(start, index - _WINDOW), min(end, index + _WINDOW)
        sides = levels[low:index], levels[index:high]
        spread = max(noise, _noise(*sides)) if high - low > 2 else noise
        old, new = (
            np.minimum(np.square((levels[low:high] - np.median(side)) / spread), _WORST_FIT)
            for side in sides
        )
        # The cost of each place from low + 1 on, but for a constant.
        costs = np.cumsum(old - new)[:-1]
        fitting = low + 1 + np.flatnonzero(costs <= costs[index - low - 1] + _RULED_OUT)
        # However well it fits, the value on either side may be an outlier. Halfway to the next
        # shift, that one's places begin.
        first = max(int(fitting[0]) - 1, (start + index) // 2 + 1 if start else 1)
        last = min(int(fitting[-1]) + 1, (index + end) // 2 if end < len(levels) else end - 1)
        places.append(range(first, last + 1))
    return places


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
    jump = math.copysign(1, step) * (levels[index] - levels[index - 1])
    if jump > _SHARP * noise and abs(jump - abs(step)) < abs(step) / 3:
        explained = 0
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
