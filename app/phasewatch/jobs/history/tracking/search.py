"""Searches each total's recent values for steps and drift."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from sqlalchemy.orm import Session

from phasewatch.core.metrics import EXACT_THRESHOLD
from phasewatch.core.records import grouped
from phasewatch.core.shifts import Shift, find_shifts, find_steps, possible_places
from phasewatch.core.verdicts import judge
from phasewatch.jobs.history.tracking.drift import drifts_of
from phasewatch.jobs.history.tracking.seen import SeenShift
from phasewatch.jobs.history.tracking.steady_values import without_luck
from phasewatch.store.history import shifts, snapshots
from phasewatch.store.history.measurements import FIRST_POSITION, StoredSeries
from phasewatch.store.history.shifts import Coincidence, ShiftKind, StoredShift
from phasewatch.store.history.snapshots import CommitValue

# So many values from before the searched commits are read too. Without them, a step near the edge
# would lose its old level, and a blip there would pass for one.
LEAD_IN = 40
_SERIES_AT_ONCE = 200
_VALUES_IN_A_LEVEL = 5
_NOISY_THRESHOLD = 0.02
# With more values, a noisy step may be found this many values away.
_MOVES_BY = 30


def search(session: Session, repository_id: int, start: int, since: int) -> Iterator[SeenShift]:
    """Judges the commits from the position `since` on. Their lead-in begins at `start`."""
    stored = shifts.open_to_revision(session, repository_id, start)
    known = grouped((each for each in stored if not each.withdrawn), lambda each: each.series_id)
    # By what is measured, each testbed's first and last few values.
    ends: dict[object, list[tuple[StoredSeries, list[CommitValue], list[CommitValue]]]] = {}
    for series, values in _values(session, repository_id, start, since):
        yield from _within_testbed(session, series, values, known.get(series.id, []), since)
        kept = 1 if series.repeats else _VALUES_IN_A_LEVEL
        ends.setdefault(series.key, []).append((series, values[:kept], values[-kept:]))
    for testbeds in ends.values():
        testbeds.sort(key=lambda each: each[1][0].position)
        for (_, _, old), (series, new, _) in pairwise(testbeds):
            yield from _between_testbeds(series, old, new)


def _values(
    session: Session, repository_id: int, start: int, since: int
) -> Iterator[tuple[StoredSeries, list[CommitValue]]]:
    totals = snapshots.totals(session, repository_id)
    for at in range(0, len(totals), _SERIES_AT_ONCE):
        batch = {each.id: each for each in totals[at : at + _SERIES_AT_ONCE]}
        found = snapshots.values_since(session, repository_id, list(batch), start)
        sparse = [id for id, own in found.items() if own[:LEAD_IN][-1].position >= since]
        earlier = {}
        if sparse and start != FIRST_POSITION:
            earlier = snapshots.values_before(session, repository_id, sparse, start, LEAD_IN)
        yield from ((batch[id], earlier.get(id, []) + values) for id, values in found.items())


def _threshold(series: StoredSeries) -> float:
    usual = EXACT_THRESHOLD if series.repeats else _NOISY_THRESHOLD
    return usual if series.threshold is None else series.threshold


def _within_testbed(
    session: Session,
    series: StoredSeries,
    values: Sequence[CommitValue],
    known: Sequence[StoredShift],
    since: int,
) -> Iterator[SeenShift]:
    numbers = without_luck(session, series, values)

    def is_earned(first: int, second: int, threshold: float) -> bool:
        ends = values[first], values[second]
        before, after = (snapshots.stored_value(session, series, each.commit_id) for each in ends)
        if not (before.evidence() or after.evidence()):
            return True
        return judge(before, after, threshold).moved

    places: Sequence[range | None]
    if series.has_steps:
        steps = find_steps(numbers, _threshold(series), is_earned)
        places = [None] * len(steps)
    else:
        stepped = {e.after_id for e in known if e.kind is ShiftKind.STEP}
        steps = find_shifts(numbers, [n for n, e in enumerate(values) if e.commit_id in stepped])
        places = possible_places(numbers, steps)
    seen = [_step(series, values, numbers, *each) for each in zip(steps, places, strict=True)]
    seen += drifts_of(session, series, values, numbers, steps, known, since)
    yield from (each for each in seen if each.counts)


def _step(
    series: StoredSeries,
    values: Sequence[CommitValue],
    numbers: Sequence[float],
    step: Shift,
    places: range | None,
) -> SeenShift:
    ends = values[step.index - 1], values[step.index]
    luck = ends[0].value - numbers[step.index - 1]
    levels = step.before + luck, step.after + luck
    if places is None:
        return SeenShift(series, ShiftKind.STEP, ends, *levels)
    near = values[max(0, step.index - _MOVES_BY) : step.index + _MOVES_BY]
    sure_ends = values[places[0] - 1], values[places[-1]]
    reach = range(near[0].position, near[-1].position + 1)
    return SeenShift(series, ShiftKind.STEP, ends, *levels, sure_ends=sure_ends, reach=reach)


def _between_testbeds(
    series: StoredSeries, old: Sequence[CommitValue], new: Sequence[CommitValue]
) -> Iterator[SeenShift]:
    """Testbeds that take turns are separate lines. One that replaces another makes a step."""
    before, after = (median(each.value for each in side) for side in (old, new))
    step = SeenShift(series, ShiftKind.STEP, (old[-1], new[0]), before, after, Coincidence.TESTBED)
    if old[-1].position < new[0].position and step.size > _threshold(series) and step.counts:
        yield step
