"""History's shifts by commit, and whether anybody has dealt with each regression."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasewatch.core.comparison import Acceptance, Row
from phasewatch.core.metrics import worsening
from phasewatch.core.records import grouped
from phasewatch.core.verdicts import Verdict
from phasewatch.jobs.history.analysis import has_steps, margin
from phasewatch.store.history import marks, shifts, snapshots
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.marks import Mark, TriageState
from phasewatch.store.history.shifts import ShiftKind, StoredShift
from phasewatch.store.history.snapshots import as_measurement
from phasewatch.store.models import PullRequest

# With more values, a noisy series' shift may be found this many commits away.
WANDERS_BY = 5
# A fix gives back what the regression took, to within this share.
_LEFT_OVER = 0.1
# A drift that has grown this many times since it was marked is open again.
_GROWTH = 2


@dataclass(frozen=True)
class TriageStatus:
    state: TriageState = TriageState.OPEN
    reason: str = ""
    by: str = ""


@dataclass(frozen=True)
class Moved:
    shift: StoredShift
    # None unless it is a regression.
    status: TriageStatus | None

    @property
    def size(self) -> float:
        return math.inf if self.shift.change is None else abs(self.shift.change)

    @property
    def is_open(self) -> bool:
        return self.status is not None and self.status.state is TriageState.OPEN


@dataclass(frozen=True)
class HistoryFinding:
    """All the series that stepped at one commit, or whose drift ends there."""

    # Open regressions come first, then the others, and of each kind the largest.
    moved: Sequence[Moved]

    @property
    def lead(self) -> StoredShift:
        return self.moved[0].shift

    @property
    def commit(self) -> StoredCommit:
        return self.lead.after

    @property
    def status(self) -> TriageStatus | None:
        return self.moved[0].status

    def having(self, verdict: Verdict) -> list[Moved]:
        return [each for each in self.moved if each.shift.verdict is verdict]


def findings(session: Session, repository_id: int) -> list[HistoryFinding]:
    """Newest first."""
    found = shifts.newest_first(session, repository_id)
    marked = grouped(marks.marks_of(session, repository_id), lambda each: each.series_id)
    accepted = select(PullRequest.number, PullRequest.acceptance).where(
        PullRequest.repository_id == repository_id, PullRequest.acceptance.is_not(None)
    )
    acceptances = {number: each for number, each in session.execute(accepted) if each}
    statuses: dict[int, TriageStatus] = {}
    for series_id, own in grouped(found, lambda each: each.series_id).items():
        fixes = dict(_fixes(session, own[::-1]))
        for shift in (each for each in own if each.verdict is Verdict.REGRESSED):
            statuses[shift.id] = (
                _marked(shift, marked.get(series_id, ()), own)
                or fixes.get(shift.id)
                or _accepted(shift, acceptances.get(shift.after.pr or 0))
                or TriageStatus()
            )
    moved = (Moved(each, statuses.get(each.id)) for each in found)
    return [
        HistoryFinding(
            sorted(own, key=lambda each: (not each.is_open, not each.status, -each.size))
        )
        for own in grouped(moved, lambda each: (each.shift.after_id, each.shift.kind)).values()
    ]


def regressions(
    found: Sequence[HistoryFinding], state: TriageState | None = None
) -> list[HistoryFinding]:
    """Largest first."""
    wanted = (each for each in found if each.status and state in (None, each.status.state))
    return sorted(wanted, key=lambda each: -each.moved[0].size)


def decide(session: Session, finding: HistoryFinding, decision: TriageStatus) -> None:
    regressed = [each.shift for each in finding.having(Verdict.REGRESSED)]
    marks.mark(session, regressed, decision.state, decision.reason, decision.by)


def _marked(
    shift: StoredShift, own: Sequence[Mark], all_of: Sequence[StoredShift]
) -> TriageStatus | None:
    first, last = shift.before.position or 0, shift.after.position or 0
    for mark in own:
        low, high = mark.before.position, mark.after.position
        if mark.kind is not shift.kind or low is None or high is None:
            continue
        if shift.kind is ShiftKind.DRIFT:
            is_small = abs(shift.difference) <= _GROWTH * abs(mark.difference)
            covers = first < high and low < last and is_small
        else:
            # A bisection narrows the range that was marked.
            covers = low < last <= high or (
                abs(last - high) <= WANDERS_BY
                and not has_steps(shift.series)
                and all(each.after_id != mark.after_id for each in all_of)
            )
        if covers:
            return TriageStatus(mark.state, mark.reason, mark.marked_by)
    return None


def _fixes(
    session: Session, oldest_first: Sequence[StoredShift]
) -> Iterator[tuple[int, TriageStatus]]:
    """An improvement takes back the regressions whose old level it reaches, or one of its size."""
    waiting: list[StoredShift] = []
    for shift in oldest_first:
        if shift.verdict is Verdict.REGRESSED:
            waiting.append(shift)
        elif shift.verdict is Verdict.INCONCLUSIVE:
            # Levels before and after it cannot be compared.
            waiting = []
        elif shift.kind is ShiftKind.STEP:
            undone = [each for each in waiting if _is_back(each, shift)]
            alike = [e for e in waiting if abs(e.difference + shift.difference) <= _slack(e)]
            hidden = {e for e in {*undone, *alike} if not _reaches_its_phase(session, e, shift)}
            undone = [each for each in undone if each not in hidden]
            alike = [each for each in alike if each not in hidden]
            for each in alike[-1:] if alike and alike[-1] not in undone else undone:
                waiting.remove(each)
                reason = f"{shift.after.sha[:7]} took it back."
                yield each.id, TriageStatus(TriageState.FIXED, reason)


def _is_back(regression: StoredShift, later: StoredShift) -> bool:
    left = worsening(later.after_value - regression.before_value, later.series.better)
    return left <= _slack(regression)


def _reaches_its_phase(session: Session, regression: StoredShift, later: StoredShift) -> bool:
    """A gain in another phase hides a regression, and does not fix it."""
    ends = regression.before_id, regression.after_id, later.before_id, later.after_id
    at_ends = snapshots.phases_at(session, regression.series, ends)
    if not all(at_ends):
        return True
    before, after, later_before, later_after = at_ends

    def worse(phase: str, first: Mapping[str, float], second: Mapping[str, float]) -> float:
        return worsening(second.get(phase, 0) - first.get(phase, 0), regression.series.better)

    phase = max(sorted({*before, *after}), key=lambda each: worse(each, before, after))
    half = worse(phase, before, after) / 2
    is_back = worse(phase, before, later_after) <= half
    return is_back or worse(phase, later_after, later_before) >= half


def _slack(regression: StoredShift) -> float:
    size = abs(regression.difference)
    return max(_LEFT_OVER * size, min(margin(regression.series, regression.before_value), size / 2))


def _accepted(shift: StoredShift, acceptance: Acceptance | None) -> TriageStatus | None:
    if acceptance is None or shift.kind is not ShiftKind.STEP:
        return None
    values = {"base": shift.before_value, "head": shift.after_value, "verdict": shift.verdict}
    row = Row.model_validate(vars(as_measurement(shift.series, [0])) | values)
    if not acceptance.covers(row):
        return None
    return TriageStatus(TriageState.ACCEPTED, acceptance.reason, acceptance.by)
