"""Whether a time has moved so far from what the counts predict that it gets the verdict."""

from collections.abc import Mapping, Sequence
from statistics import median

from phasewatch.core.metrics import CLOCK_THRESHOLD
from phasewatch.core.results import Measurement, Objection
from phasewatch.core.verdicts import counted_difference, difference_interval

TIMES = ("wall", "cpu")
_FAR, _FAR_S = 0.1, 0.01
# Every comparison may get here, on any machine, so this is stricter than for a judged time.
_CONFIDENCE = 0.999
# With fewer rounds, not even fully separated samples reach that level.
_LEAST_ROUNDS = 8
_ROUNDS_TO_DISMISS = 4

_Totals = Mapping[str, Measurement]
# The head's time over the base's, by the counts: any of these.
Prediction = Sequence[float]


def predicted_ratios(base: _Totals, head: _Totals, cores: int) -> dict[str, Prediction]:
    """For each time. Empty without instructions."""
    both = [name for name in ("instructions", "critical-path") if name in base and name in head]
    if "instructions" not in both:
        return {}
    before = {name: base[name].value for name in both}
    after = {name: before[name] + counted_difference(base[name], head[name]) for name in both}
    waits = [max(side[both[-1]], side["instructions"] / cores, 1) for side in (before, after)]
    work = max(after["instructions"], 1) / max(before["instructions"], 1)
    # Where the other cores are busy, the wall time follows the work.
    return {"wall": (waits[1] / waits[0], work), "cpu": (work,)}


def is_far(base_s: float, head_s: float, predicted: Prediction, strictness: float = 1) -> bool:
    """A time may follow the counts only in part, or move twice as far as they do."""
    ratio = max(predicted)
    if head_s < base_s:
        base_s, head_s, ratio = head_s, base_s, 1 / min(predicted)
    most = max(1 + CLOCK_THRESHOLD, (1 + _FAR) * max(ratio, ratio**2))
    return head_s - base_s > strictness * max(_FAR_S, (most - 1) * base_s)


def objection(
    base: Sequence[float], head: Sequence[float], predicted: Prediction
) -> Objection | None:
    """From rounds that were taken in turns, with nothing else running."""
    rounds = min(len(base), len(head))
    strictness = 1 if rounds >= _ROUNDS_TO_DISMISS else 0.5
    by_middle = is_far(median(base), median(head), predicted, strictness)
    by_best = rounds < 2 * _LEAST_ROUNDS and is_far(min(base), min(head), predicted, strictness)
    if not (by_middle and rounds >= _LEAST_ROUNDS):
        return "open" if by_middle or by_best else None
    low, high = difference_interval(base, head, _CONFIDENCE)
    return "holds" if max(low, -high) > CLOCK_THRESHOLD * median(base) else "open"
