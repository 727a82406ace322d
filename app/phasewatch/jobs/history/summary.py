"""What happened in a stretch of history."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from phasewatch.core.metrics import Direction
from phasewatch.core.records import grouped
from phasewatch.core.results import Subject
from phasewatch.core.verdicts import Verdict, geomean_change
from phasewatch.jobs.history import triage
from phasewatch.jobs.history.analysis import has_steps
from phasewatch.jobs.history.triage import HistoryFinding
from phasewatch.store.history import snapshots
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.marks import TriageState
from phasewatch.store.history.measurements import StoredSeries, StoredValue, measured_commits

# How far back from an end a series' last value may lie.
_COMMITS_AT_AN_END = 20
_VALUES_IN_A_LEVEL = 5


@dataclass(frozen=True)
class OverallChange:
    """The geometric mean over the series of one metric."""

    subject: Subject
    metric: str
    unit: str
    better: Direction
    series: int
    change: float


@dataclass(frozen=True)
class PeriodSummary:
    base: StoredCommit
    head: StoredCommit
    overall: list[OverallChange]
    # The totals that lack an end, or whose testbed, config or inputs changed on the way.
    left_out: int
    regressions: list[HistoryFinding]
    improvements: list[HistoryFinding]
    # Also those from before.
    still_open: list[HistoryFinding]

    @property
    def open_from_before(self) -> list[HistoryFinding]:
        return [each for each in self.still_open if _at(each) <= (self.base.position or 0)]


def summarise(session: Session, repository_id: int, after: int, last: int) -> PeriodSummary | None:
    """Of the commits beyond the position `after`, up to `last`. None if none was measured."""
    ends = [
        measured_commits(session, repository_id, before=each + 1, limit=_COMMITS_AT_AN_END)
        for each in (after, last)
    ]
    if not ends[1] or (ends[1][0].position or 0) <= after:
        return None
    if not ends[0]:
        ends[0] = [_first_measured(session, repository_id)]
    every = [each for each in triage.findings(session, repository_id) if _at(each) <= last]
    inside = [each for each in every if _at(each) > after]
    upset = {m.shift.series_id for each in inside for m in each.having(Verdict.INCONCLUSIVE)}
    newer = [each for each in ends[1] if each not in ends[0]]
    old, new = (snapshots.values_at(session, commits) for commits in (ends[0], newer))
    totals = snapshots.totals(session, repository_id)
    comparable = (old.keys() & new.keys()) - upset
    compared = [each for each in totals if each.id in comparable]
    overall = [
        OverallChange(*kind, len(own), change)
        for kind, own in grouped(
            compared, lambda s: (s.subject, s.metric, s.unit, s.better)
        ).items()
        for pairs in [[(_level(s, old[s.id]), _level(s, new[s.id])) for s in own]]
        if (change := geomean_change(pairs)) is not None
    ]
    improved = [HistoryFinding(own) for each in inside if (own := each.having(Verdict.IMPROVED))]
    return PeriodSummary(
        base=ends[0][0],
        head=ends[1][0],
        overall=overall,
        left_out=len(new) - len(compared),
        regressions=triage.regressions(inside),
        improvements=sorted(improved, key=lambda each: -each.moved[0].size),
        still_open=triage.regressions(every, TriageState.OPEN),
    )


def _at(finding: HistoryFinding) -> int:
    return finding.commit.position or 0


def _level(series: StoredSeries, values: Sequence[float]) -> float:
    return values[-1] if has_steps(series) else median(values[-_VALUES_IN_A_LEVEL:])


def _first_measured(session: Session, repository_id: int) -> StoredCommit:
    query = select(StoredCommit).where(
        StoredCommit.repository_id == repository_id,
        StoredCommit.position.is_not(None),
        exists().where(StoredValue.commit_id == StoredCommit.id),
    )
    return session.scalars(query.order_by(StoredCommit.position).limit(1)).one()
