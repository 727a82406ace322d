"""A finding as people see it, and whether anybody has dealt with each of its regressions."""

from collections.abc import Sequence
from typing import Self

from sqlalchemy.orm import Session

from phasewatch.core.comparison import Acceptance, Row
from phasewatch.core.verdicts import Verdict
from phasewatch.frozen import frozen
from phasewatch.store import repositories
from phasewatch.store.history import findings
from phasewatch.store.history.commits import StoredCommit, find_commits_named
from phasewatch.store.history.findings import StoredFinding
from phasewatch.store.history.marks import Mark, TriageState
from phasewatch.store.history.shifts import (
    Coincidence,
    ShiftKind,
    StoredShift,
    Suspects,
    Withdrawal,
)
from phasewatch.store.history.snapshots import as_measurement

# A drift that has grown this many times since it was marked is open again.
_GROWTH = 2
_WITHDRAWN_BECAUSE = {
    Withdrawal.TAKEN_BACK: "The very next commit took it back.",
    Withdrawal.UNCONFIRMED: "The values no longer show it.",
    Withdrawal.OFF_BRANCH: "A force push took its commit off the branch.",
}
# A finding has the first of these that one of its shifts has.
_URGENCY = (
    *(TriageState.OPEN, TriageState.ACCEPTED, TriageState.NOISE),
    *(TriageState.FIXED, TriageState.WITHDRAWN, None),
)


@frozen
class TriageStatus:
    state: TriageState = TriageState.OPEN
    reason: str = ""
    by: str = ""


@frozen
class HistoryFinding:
    """A stored finding, with the shifts that are in view. The most pressing one leads."""

    stored: StoredFinding
    shifts: Sequence[StoredShift]

    @classmethod
    def of(cls, stored: StoredFinding, shifts: Sequence[StoredShift] | None = None) -> Self:
        """By default, withdrawn shifts are in view only if no regression stands."""
        if shifts is None:
            shifts = [each for each in stored.shifts if not each.withdrawn]
            if not any(each.state for each in shifts):
                shifts = [e for e in stored.shifts if e.state or e in shifts] or stored.shifts
        return cls(
            stored, sorted(shifts, key=lambda e: (_URGENCY.index(e.state), -e.size, e.series_id))
        )

    @property
    def lead(self) -> StoredShift:
        return self.shifts[0]

    @property
    def commit(self) -> StoredCommit:
        return self.lead.after if self.lead.kind is ShiftKind.DRIFT else self.stored.commit

    @property
    def status(self) -> TriageStatus | None:
        lead = self.lead
        return TriageStatus(lead.state, lead.reason, lead.decided_by) if lead.state else None

    @property
    def marks(self) -> list[Mark]:
        """Oldest first, with those that came along from other findings."""
        every, pending = {each.mark for each in self.stored.shifts if each.mark}, [self.stored]
        for each in pending:
            every.update(each.marks)
            pending += each.merged
        return sorted(every, key=lambda each: each.marked_at)

    @property
    def witness(self) -> StoredShift:
        """The shift that tells most about the cause: the lead, unless a count knows better."""
        alike = (each for each in self.shifts if each.verdict is self.lead.verdict)
        return next((each for each in alike if not each.is_uncertain), self.lead)

    @property
    def suspects(self) -> Suspects:
        """Without a count, the commits that fit all of its noisy series."""
        if not self.witness.is_uncertain:
            return self.witness.suspects
        ranges = (each.suspects for each in self.shifts if each.verdict is self.lead.verdict)
        own = [e for e in ranges if self.commit.position in e.positions] or [self.lead.suspects]
        before = max((each.before for each in own), key=lambda each: each.position or 0)
        return Suspects(before, min((each.last for each in own), key=lambda e: e.position or 0))

    @property
    def _shown_by(self) -> StoredShift:
        return next((each for each in self.shifts if each.after is self.commit), self.lead)

    @property
    def ends(self) -> tuple[StoredCommit, StoredCommit]:
        """The two commits whose comparison shows it."""
        return self._shown_by.before, self._shown_by.after

    @property
    def testbed(self) -> str | None:
        """The one on which that comparison shows it. None where one replaced another."""
        is_replaced = self.lead.coincides_with is Coincidence.TESTBED
        return None if is_replaced else self._shown_by.series.testbed

    @property
    def has_several_testbeds(self) -> bool:
        return len({each.series.testbed for each in self.shifts}) > 1

    @property
    def is_blamed(self) -> bool:
        return self.witness.is_blamed

    @property
    def cause(self) -> str:
        return self.witness.cause_among(self.suspects)

    def only(self, verdict: Verdict) -> Self | None:
        own = [each for each in self.shifts if each.verdict is verdict and not each.withdrawn]
        return self.of(self.stored, own) if own else None


def regression_at(
    session: Session, repository_id: int, sha: str, kind: ShiftKind
) -> StoredFinding | None:
    """The one at the commit whose sha starts so, or else the one that has it among its suspects."""
    named = find_commits_named(session, repository_id, sha)
    if len(named) != 1:
        return None
    is_wanted = StoredFinding.kind == kind, StoredFinding.state.is_not(None)
    for is_there in (StoredFinding.commit_id == named[0].id, findings.may_lie_at(named[0])):
        found = findings.listed(session, repository_id, *is_wanted, is_there)
        found = [each for each in found if each.state is not TriageState.WITHDRAWN] or found
        if found:
            # Several series may creep by themselves, and all end at the newest commit.
            return found[0] if len(found) == 1 else None
    return None


def decide(session: Session, finding: StoredFinding, decision: TriageStatus) -> None:
    """A series that a later commit has fixed stays so, unless all are. It needs the lock."""
    regressed = [each for each in finding.shifts if each.state]
    unfixed = [e for e in regressed if not e.withdrawn and not _is_fixed_by_a_commit(e)]
    mark = Mark(
        size=max(each.size for each in unfixed or regressed),
        state=decision.state,
        reason=decision.reason,
        marked_by=decision.by,
    )
    finding.marks.append(mark)
    for shift in regressed:
        shift.mark = mark if shift in unfixed or shift.withdrawn or not unfixed else None
    session.flush()
    update_states(session, [finding])


def _is_fixed_by_a_commit(shift: StoredShift) -> bool:
    return shift.fixed_at_id is not None and shift.state is TriageState.FIXED


def note_pull_request(session: Session, commit: StoredCommit, number: int) -> None:
    """Learns what merged a commit, which may have been accepted. The caller holds the lock."""
    commit.pr = number
    update_for_pull_request(session, commit.repository_id, number)


def update_for_pull_request(session: Session, repository_id: int, number: int) -> None:
    update_states(session, findings.listed(session, repository_id, StoredCommit.pr == number))


def update_states(session: Session, changed: Sequence[StoredFinding]) -> None:
    """After a change to their shifts, marks or pull requests."""
    for finding in changed:
        regressed = [each for each in finding.shifts if each.verdict is Verdict.REGRESSED]
        standing = [each for each in regressed if not each.withdrawn]
        cover, accepted = _cover(finding, standing), _accepted(session, finding, standing)
        for shift in finding.shifts:
            status = _status(shift, cover, accepted.get(shift)) if shift in regressed else None
            shift.state = status.state if status else None
            shift.reason, shift.decided_by = (status.reason, status.by) if status else ("", "")
        lead = HistoryFinding.of(finding).lead if finding.shifts else None
        finding.state, finding.size = (lead.state, lead.size) if lead else (None, 0)
        finding.stands = any(not each.withdrawn for each in finding.shifts)


def _status(shift: StoredShift, cover: Mark | None, accepted: TriageStatus | None) -> TriageStatus:
    if shift.withdrawn:
        return TriageStatus(TriageState.WITHDRAWN, _WITHDRAWN_BECAUSE[shift.withdrawn])
    mark = shift.mark or (None if shift.fixed_at else cover)
    if mark and (shift.kind is ShiftKind.STEP or shift.size <= _GROWTH * mark.size):
        return TriageStatus(mark.state, mark.reason, mark.marked_by)
    if shift.fixed_at:
        return TriageStatus(TriageState.FIXED, f"{shift.fixed_at.sha[:7]} took it back.")
    if mark:
        return TriageStatus(reason=f"It has doubled since it was marked as {mark.state}.")
    return accepted or TriageStatus()


def _telling(regressions: Sequence[StoredShift]) -> Sequence[StoredShift]:
    """Counts show at once, and speak for the noisy series that follow them."""
    return [each for each in regressions if each.series.has_steps] or regressions


def _cover(finding: StoredFinding, standing: Sequence[StoredShift]) -> Mark | None:
    """The mark for the shifts that showed only after it was made."""
    marks = [*finding.marks, *filter(None, (each.mark for each in _telling(standing)))]
    return max(marks, key=lambda each: each.marked_at, default=None)


def _accepted(
    session: Session, finding: StoredFinding, standing: Sequence[StoredShift]
) -> dict[StoredShift, TriageStatus]:
    """By `/perf accept` before the merge, which could not know of the times that would follow."""
    if finding.kind is not ShiftKind.STEP or not (finding.commit.pr and standing):
        return {}
    pull = repositories.pull_request(session, finding.repository_id, finding.commit.pr)
    if pull is None or (acceptance := pull.acceptance) is None:
        return {}
    covered = [each for each in standing if _covers(acceptance, each)]
    if all(each in covered for each in _telling(standing)):
        covered = list(standing)
    status = TriageStatus(TriageState.ACCEPTED, acceptance.reason, acceptance.by)
    return dict.fromkeys(covered, status)


def _covers(acceptance: Acceptance, shift: StoredShift) -> bool:
    values = {"base": shift.before_value, "head": shift.after_value, "verdict": shift.verdict}
    return acceptance.covers(Row.model_validate(vars(as_measurement(shift.series, [0])) | values))
