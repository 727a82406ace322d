"""A series as it would be if its runtime had always had the same luck."""

from collections.abc import Sequence
from itertools import pairwise

from sqlalchemy.orm import Session

from phasewatch.core.verdicts import counted_difference
from phasewatch.store.history import snapshots
from phasewatch.store.history.measurements import StoredSeries
from phasewatch.store.history.snapshots import CommitValue


def without_luck(
    session: Session, series: StoredSeries, values: Sequence[CommitValue]
) -> list[float]:
    """From each value to the next, it moves as much as a comparison of the two would say."""
    numbers = [each.value for each in values]
    if series.metric not in ("instructions", "critical-path"):
        return numbers
    stored = snapshots.with_runtime(session, series, values[0].position)
    luck = 0.0
    for index, ends in enumerate(pairwise(values), 1):
        before, after = (stored.get(each.commit_id) for each in ends)
        if before and after and before.runtime != after.runtime:
            luck += after.value - before.value - counted_difference(before, after)
        numbers[index] -= luck
    return numbers
