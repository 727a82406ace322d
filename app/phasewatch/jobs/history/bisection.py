"""Narrows each slowdown in history to one commit, and has its pull request told.

A bisection keeps no state. Each new measurement moves the shift, and the gap that is left says
which commit to measure next.
"""

from collections.abc import Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasewatch.core.ranges.search import next_commit
from phasewatch.core.records import grouped
from phasewatch.frozen import frozen
from phasewatch.jobs.queue import lifecycle
from phasewatch.report.templating import render
from phasewatch.store.history import shifts
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.shifts import AFTER, Range, ShiftKind, StoredShift
from phasewatch.store.models import ACTIVE, Job, JobKind, JobState, StoredRepository
from phasewatch.store.post_contents import BlamePost
from phasewatch.store.queue import outbox

_GAPS_AT_ONCE = 4
_SHIFTS_CONSIDERED = 5000
_GAPS_IN_AN_ANSWER = 10


@frozen
class Gap:
    """Two measured commits between which something got worse, and none measured between them."""

    shifts: Sequence[StoredShift]

    @property
    def before(self) -> StoredCommit:
        return self.shifts[0].before

    @property
    def after(self) -> StoredCommit:
        return self.shifts[0].after

    @property
    def commits_between(self) -> int:
        return self.shifts[0].commits_between

    @property
    def worst(self) -> StoredShift:
        return max(
            self.shifts, key=lambda s: (s.series.metric == "instructions", abs(s.change or 0))
        )


def take_a_step(session: Session, repository: StoredRepository) -> None:
    """For shifts that are up to date. The caller holds the repository's lock."""
    found = gaps(session, repository.id)
    _advance(session, repository, found)
    _answer(session, repository, found)


def gaps(session: Session, repository_id: int) -> list[Gap]:
    """Newest first. Times cannot be bisected, since they compare only when taken in turns."""
    is_step = (StoredShift.kind == ShiftKind.STEP) & StoredShift.coincides_with.is_(None)
    is_ours = AFTER.job_id.is_not(None)
    steps = shifts.newest_first(session, repository_id, is_step, is_ours, limit=_SHIFTS_CONSIDERED)
    judged = [
        each
        for each in steps
        if each.series.has_steps and each.series.threshold is not None and each.is_worse
    ]
    return list(map(Gap, grouped(judged, lambda each: (each.before_id, each.after_id)).values()))


def _advance(session: Session, repository: StoredRepository, found: Sequence[Gap]) -> None:
    under_way = 0
    for gap in found:
        if not gap.after.watched or under_way == _GAPS_AT_ONCE:
            continue
        between = _between(session, repository.id, gap.before.position, gap.after.position)
        states = _job_states(session, repository.id, between)
        # A cancelled job says nothing about its commit, which gets one more turn, after the others.
        stopped = {sha for sha in states if states[sha] == [JobState.CANCELLED]}
        skipped = {sha for sha in states if states[sha]} - stopped
        if _any_active(states):
            under_way += 1
        elif chosen := next_commit(list(states), skipped, stopped):
            lifecycle.start_history_job(session, repository, chosen)
            under_way += 1
        elif len(skipped) == gap.commits_between:
            _blame(session, repository.id, gap)


def _blame(session: Session, repository_id: int, gap: Gap) -> None:
    blame = BlamePost(sha=gap.after.sha, before=gap.before.sha, skipped=gap.commits_between)
    outbox.request_once(session, repository_id, blame.sha, blame)


def _answer(session: Session, repository: StoredRepository, found: Sequence[Gap]) -> None:
    """Replies to each `/perf bisect` whose range has nothing left to measure."""
    waiting = select(Range).where(
        Range.repository_id == repository.id, Range.waiting_pr.is_not(None), Range.due_at.is_(None)
    )
    for asked in session.scalars(waiting).all():
        first, last = asked.first_position or 0, asked.last_position or 0
        commits = _between(session, repository.id, first - 1, last + 1)
        states = _job_states(session, repository.id, commits)
        if _any_active(states):
            continue
        inside = [gap for gap in found if first < (gap.after.position or 0) <= last]
        ends = commits[:1] + commits[-1:]
        body = render(
            "replies/bisected.md.j2",
            gaps=inside[:_GAPS_IN_AN_ANSWER],
            more=max(0, len(inside) - _GAPS_IN_AN_ANSWER),
            failed=[each.sha for each in ends if states[each.sha][-1:] != [JobState.DONE]],
        )
        outbox.reply(session, repository.id, asked.waiting_pr or 0, f"range {asked.id}", body)
        asked.waiting_pr = None


def _between(
    session: Session, repository_id: int, low: int | None, high: int | None
) -> list[StoredCommit]:
    inside = StoredCommit.position > (low or 0), StoredCommit.position < (high or 0)
    query = select(StoredCommit).where(StoredCommit.repository_id == repository_id, *inside)
    return list(session.scalars(query.order_by(StoredCommit.position)))


def _job_states(
    session: Session, repository_id: int, commits: Sequence[StoredCommit]
) -> dict[str, list[JobState]]:
    """Of each commit's jobs, oldest first."""
    states: dict[str, list[JobState]] = {each.sha: [] for each in commits}
    query = select(Job.head_sha, Job.state).where(
        Job.repository_id == repository_id, Job.kind == JobKind.PUSH, Job.head_sha.in_(list(states))
    )
    for sha, state in session.execute(query.order_by(Job.id)):
        states[sha].append(state)
    return states


def _any_active(states: Mapping[str, Sequence[JobState]]) -> bool:
    return any(state in ACTIVE for each in states.values() for state in each)
