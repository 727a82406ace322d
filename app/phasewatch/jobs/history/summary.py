"""What happened in a stretch of history."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from phasewatch.core.verdicts import Verdict
from phasewatch.frozen import frozen
from phasewatch.jobs.history.overall import OverallChange, overall_changes
from phasewatch.jobs.history.tracking.drift import stepped_by
from phasewatch.jobs.history.triage import HistoryFinding
from phasewatch.store.history import findings
from phasewatch.store.history.commits import StoredCommit, find_commit
from phasewatch.store.history.dates import believable_date
from phasewatch.store.history.findings import StoredFinding
from phasewatch.store.history.marks import TriageState
from phasewatch.store.history.measurements import (
    FIRST_POSITION,
    StoredValue,
    measured_commits,
    points,
)
from phasewatch.store.history.shifts import ShiftKind, StoredShift

# The overview has the rest, so that a summary costs no more as they pile up.
_OLD_ONES_SHOWN = 20
_IS_OPEN = StoredFinding.state == TriageState.OPEN


@frozen
class PeriodSummary:
    base: StoredCommit
    head: StoredCommit
    dates: tuple[datetime, datetime]
    overall: list[OverallChange]
    # The totals that lack an end, or whose testbed, config or inputs changed on the way.
    left_out: int
    # Each has only the shifts that went its way, and of a drift the part within the period.
    regressions: list[HistoryFinding]
    improvements: list[HistoryFinding]
    # The largest, and how many there are in all.
    open_from_before: list[HistoryFinding]
    count_from_before: int

    @property
    def still_open(self) -> list[HistoryFinding]:
        """Each whole, and once."""
        stored = dict.fromkeys(each.stored for each in (*self.regressions, *self.open_from_before))
        return _largest_first(HistoryFinding.of(e) for e in stored if e.state is TriageState.OPEN)


def summarise(session: Session, repository_id: int, after: int, last: int) -> PeriodSummary | None:
    """Of the commits beyond the position `after`, up to `last`. None if none was measured."""
    bases, heads = (
        measured_commits(session, repository_id, before=each + 1, limit=1) for each in (after, last)
    )
    if not heads or (heads[0].position or 0) <= after:
        return None
    base, head = bases[0] if bases else _first_measured(session, repository_id), heads[0]
    at, is_drift = StoredCommit.position, StoredFinding.kind == ShiftKind.DRIFT
    recent = findings.listed(
        session, repository_id, StoredFinding.stands.is_(True), at > after, (at <= last) | is_drift
    )
    inside = list(filter(None, (_within(session, each, after, last) for each in recent)))
    drifting = (each for each in recent if each.kind is ShiftKind.DRIFT)
    begun = _only(Verdict.REGRESSED, (_within(session, e, FIRST_POSITION, after) for e in drifting))
    begun = [each for each in begun if each.lead.state is TriageState.OPEN]
    old = findings.listed(session, repository_id, _IS_OPEN, at <= after, limit=_OLD_ONES_SHOWN)
    from_before = _only(Verdict.REGRESSED, [*map(HistoryFinding.of, old), *begun])
    upset = {shift.series_id for each in inside for shift in each.shifts if shift.coincides_with}
    ends = base.position or 0, head.position or 0
    overall, left_out = overall_changes(session, repository_id, *ends, upset)
    return PeriodSummary(
        base=base,
        head=head,
        dates=(believable_date(session, base), believable_date(session, head)),
        overall=overall,
        left_out=left_out,
        regressions=_only(Verdict.REGRESSED, inside),
        improvements=_only(Verdict.IMPROVED, inside),
        open_from_before=from_before[:_OLD_ONES_SHOWN],
        count_from_before=len(begun)
        + findings.how_many(session, repository_id, _IS_OPEN, at <= after),
    )


def _only(verdict: Verdict, found: Iterable[HistoryFinding | None]) -> list[HistoryFinding]:
    return _largest_first(filter(None, (each and each.only(verdict) for each in found)))


def _largest_first(found: Iterable[HistoryFinding]) -> list[HistoryFinding]:
    return sorted(found, key=lambda each: -each.lead.size)


def _within(
    session: Session, stored: StoredFinding, after: int, last: int
) -> HistoryFinding | None:
    standing: Sequence[StoredShift] = [each for each in stored.shifts if not each.withdrawn]
    if stored.kind is ShiftKind.DRIFT:
        standing = list(filter(None, (_part(session, each, after, last) for each in standing)))
    return HistoryFinding.of(stored, standing) if standing else None


def _part(session: Session, drift: StoredShift, after: int, last: int) -> StoredShift | None:
    """What crept between two positions, as a shift that is never stored."""
    series, whole = drift.series, (drift.before.position or 0, drift.position)
    span = max(after, whole[0]), min(last, whole[1])
    if span == whole or span[0] >= span[1]:
        return drift if span == whole else None
    ends = [
        point
        for position in span
        for is_there in [StoredCommit.position <= position]
        for point in points(
            session, series.repository_id, [series.id], is_there, limit=1, newest_first=True
        )
    ]
    if len(ends) < 2 or ends[0].position == ends[1].position:
        return None
    if series.repeats:
        old, new = ends[0].value, ends[1].value / stepped_by(session, series, *span)
    else:
        # In so short a time, noise would drown the trend.
        shares = ((each.position - whole[0]) / (whole[1] - whole[0]) for each in ends)
        growth = drift.after_value / drift.before_value
        old, new = (drift.before_value * growth**each for each in shares)
    if (new - old) * drift.difference <= 0 or abs(new - old) <= series.margin(old):
        return None
    before, end = (find_commit(session, series.repository_id, each.sha) for each in ends)
    kept = ("series", "series_id", "kind", "coincides_with", "state", "reason", "decided_by")
    return StoredShift(
        **{name: getattr(drift, name) for name in kept},
        before=before,
        after=end,
        before_value=old,
        after_value=new,
    )


def _first_measured(session: Session, repository_id: int) -> StoredCommit:
    query = select(StoredCommit).where(
        StoredCommit.repository_id == repository_id,
        StoredCommit.position.is_not(None),
        exists().where(StoredValue.commit_id == StoredCommit.id),
    )
    return session.scalars(query.order_by(StoredCommit.position).limit(1)).one()
