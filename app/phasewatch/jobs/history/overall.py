"""How each metric changed as a whole between two places in history."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from statistics import median

from sqlalchemy.orm import Session

from phasewatch.core.metrics import Direction
from phasewatch.core.records import grouped
from phasewatch.core.results import Subject
from phasewatch.core.shifts import noise_of
from phasewatch.core.verdicts import geomean_change
from phasewatch.frozen import frozen
from phasewatch.store.history import snapshots
from phasewatch.store.history.measurements import StoredSeries
from phasewatch.store.history.snapshots import CommitValue

# How far back from an end a series' last value may lie.
_COMMITS_AT_AN_END = 20
# A noisy level is the median of a value and so many on each side of it.
_RADIUS = 2
# A newest value that lies so many times the noise from its neighbours is not averaged away.
_JUMP = 5


@frozen
class OverallChange:
    """The geometric mean over the series of one metric."""

    subject: Subject
    metric: str
    unit: str
    better: Direction
    # Whether it is the compiler's own build time or size, and no workload's.
    of_build: bool
    series: int
    change: float
    # The noisy series whose level rests on one value, which jumped.
    unconfirmed: int


@frozen
class _Level:
    position: int
    value: float
    is_unconfirmed: bool = False


def overall_changes(
    session: Session, repository_id: int, base: int, head: int, upset: Collection[int]
) -> tuple[list[OverallChange], int]:
    """Between two positions, without the `upset` series. Also how many totals are left out."""
    totals = {each.id: each for each in snapshots.totals(session, repository_id)}
    old, new = (
        {
            id: level
            for id, values in snapshots.values_around(
                session, repository_id, position, _COMMITS_AT_AN_END
            ).items()
            if id in totals and (level := _level(totals[id], values, position))
        }
        for position in (base, head)
    )
    measured = [id for id in sorted(new) if new[id].position > base]
    compared = [totals[id] for id in measured if id in old and id not in upset]
    changes = []
    for kind, own in grouped(
        compared, lambda s: (s.subject, s.metric, s.unit, s.better, s.workload is None)
    ).items():
        change = geomean_change((old[each.id].value, new[each.id].value) for each in own)
        if change is not None:
            alone = sum(old[each.id].is_unconfirmed or new[each.id].is_unconfirmed for each in own)
            changes.append(OverallChange(*kind, len(own), change, alone))
    return changes, len(measured) - len(compared)


def _level(series: StoredSeries, values: Sequence[CommitValue], position: int) -> _Level | None:
    """A median with as many values on both sides keeps a step where it is. Any other delays it."""
    index = bisect_right(values, position, key=lambda each: each.position) - 1
    if index < 0:
        return None
    at, own, numbers = values[index].position, values[index].value, [e.value for e in values]
    if series.has_steps or len(numbers) <= _RADIUS:
        return _Level(at, own)
    if radius := min(_RADIUS, index, len(numbers) - 1 - index):
        return _Level(at, median(numbers[index - radius : index + radius + 1]))
    level = median(numbers[max(0, index - _RADIUS) : index + _RADIUS + 1])
    others = numbers[:index] + numbers[index + 1 :]
    has_jumped = abs(own - level) > _JUMP * noise_of(others) * abs(level)
    return _Level(at, own if has_jumped else level, has_jumped)
