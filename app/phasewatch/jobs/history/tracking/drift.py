"""A series' drift: one shift for as long as it creeps one way, whatever steps lie on that way."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from sqlalchemy.orm import Session

from phasewatch.core.shifts import MIN_DRIFT, MIN_DRIFT_LENGTH, Shift, find_drift, noise_of
from phasewatch.frozen import frozen
from phasewatch.jobs.history.tracking.seen import SeenShift
from phasewatch.store.history import shifts
from phasewatch.store.history.measurements import StoredSeries
from phasewatch.store.history.shifts import AFTER, ShiftKind, StoredShift
from phasewatch.store.history.snapshots import CommitValue

# A noisy level is the median of the values within this share of the drift's length.
_LEVEL_SHARE, _NARROWEST, _WIDEST = 0.05, 2, 30


@dataclass
class _Creep:
    rises: bool
    # Indexes of values.
    start: int
    end: int
    stored: StoredShift | None = None


def drifts_of(
    session: Session,
    series: StoredSeries,
    values: Sequence[CommitValue],
    numbers: Sequence[float],
    steps: Sequence[Shift],
    known: Sequence[StoredShift],
    since: int,
) -> Iterator[SeenShift]:
    """A known drift grows by what continues it, and stays when the series goes flat."""
    if min(numbers) <= 0:
        return
    positions = [each.position for each in values]
    creeps = [
        _Creep(each.difference > 0, bisect_left(positions, begin), end, each)
        for each in known
        if each.kind is ShiftKind.DRIFT and (begin := each.before.position) is not None
        # A force push may have taken its end.
        if (end := bisect_right(positions, each.after.position or positions[-1]) - 1) >= 0
    ]
    for drift in find_drift(numbers, steps):
        _join(creeps, _Creep(drift.change > 0, drift.start, drift.end))
    for creep in creeps:
        if positions[creep.end] < since or creep.end <= creep.start:
            continue
        radius = min(_WIDEST, max(_NARROWEST, round(_LEVEL_SHARE * (creep.end - creep.start))))
        levels = _Levels(numbers, steps, 0 if series.repeats else radius)
        first, stored = values[creep.start], creep.stored
        old = levels.at(creep.start) + first.value - numbers[creep.start]
        new = old * levels.growth(creep.start, creep.end)
        is_lasting = series.repeats or levels.lasts(creep)
        if stored and stored.before.position and stored.before.position < positions[0]:
            # Its start is no longer read, so it is measured in two parts.
            middle = bisect_left(positions, since)
            first = CommitValue(stored.before.position, stored.before_id, stored.before_value)
            old, new = first.value, levels.at(middle) + values[middle].value - numbers[middle]
            new /= stepped_by(session, series, first.position, positions[middle])
            new, is_lasting = new * levels.growth(middle, creep.end), True
        if is_lasting and (new - old) * (1 if creep.rises else -1) > old * MIN_DRIFT / 2:
            yield SeenShift(series, ShiftKind.DRIFT, (first, values[creep.end]), old, new)


def stepped_by(session: Session, series: StoredSeries, after: int, last: int) -> float:
    """The factor by which its stored steps beyond the position `after` changed a series."""
    ours = StoredShift.series_id == series.id, StoredShift.kind == ShiftKind.STEP
    inside = AFTER.position > after, AFTER.position <= last
    steps = shifts.newest_first(session, series.repository_id, *ours, *inside)
    levels = ((each.before_value, each.after_value) for each in steps)
    return math.prod(new / old for old, new in levels if min(old, new) > 0)


def _join(creeps: list[_Creep], new: _Creep) -> None:
    near = [
        each
        for each in creeps
        if each.rises == new.rises
        if new.start - MIN_DRIFT_LENGTH <= each.end and each.start <= new.end + MIN_DRIFT_LENGTH
    ]
    if not near:
        creeps.append(new)
        return
    # Two that are known stay two, since each may have its mark.
    first, last = min(near, key=lambda each: each.start), max(near, key=lambda each: each.end)
    first.start, last.end = min(first.start, new.start), max(last.end, new.end)


@frozen
class _Levels:
    numbers: Sequence[float]
    steps: Sequence[Shift]
    radius: int

    def at(self, index: int, before: int = 0, after: int = 0) -> float:
        """The median of the values around it, and of so many more, that lie in its stretch."""
        bounds = [0, *(each.index for each in self.steps), len(self.numbers)]
        stretch = bisect_right(bounds, index)
        first = max(bounds[stretch - 1], index - self.radius - before)
        return median(self.numbers[first : min(bounds[stretch], index + self.radius + after + 1)])

    def growth(self, start: int, end: int, beyond: int = 0) -> float:
        """As a factor, without the steps."""
        steps = (each.after / each.before for each in self.steps if start < each.index <= end)
        return self.at(end, after=beyond) / self.at(start, before=beyond) / math.prod(steps)

    def lasts(self, creep: _Creep) -> bool:
        """Noise can wander off for a while. The values beyond both ends tell that from drift."""
        rise = math.log(self.growth(creep.start, creep.end, beyond=_WIDEST))
        return (rise if creep.rises else -rise) > noise_of(self.numbers)
