"""What one search of history sees, before it is held against what is stored."""

from phasewatch.frozen import frozen
from phasewatch.store.history.measurements import StoredSeries
from phasewatch.store.history.shifts import Coincidence, LevelChange, ShiftKind
from phasewatch.store.history.snapshots import CommitValue

Ends = tuple[CommitValue, CommitValue]


@frozen
class SeenShift(LevelChange):
    """A shift as the values show it now. The fields are those of StoredShift."""

    series: StoredSeries
    kind: ShiftKind
    ends: Ends
    before_value: float
    after_value: float
    coincides_with: Coincidence | None = None
    # For a noisy step, the values between which it surely lies.
    sure_ends: Ends | None = None
    # The positions from which a stored noisy step may have moved here.
    reach: range = range(0)

    @property
    def position(self) -> int:
        return self.ends[1].position

    @property
    def suspects(self) -> range:
        before, last = self.sure_ends or self.ends
        return range(before.position + 1, last.position + 1)

    @property
    def counts(self) -> bool:
        return abs(self.difference) > self.series.margin(self.before_value)


def overlap(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))
