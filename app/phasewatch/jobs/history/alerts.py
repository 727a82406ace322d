"""Decides which regressions of the default branch are news, and asks for each to be told once."""

from datetime import timedelta

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from phasewatch.jobs.history.tracking.seen import overlap
from phasewatch.jobs.history.triage import HistoryFinding
from phasewatch.store.columns import utc_now
from phasewatch.store.history import findings
from phasewatch.store.history.commits import StoredCommit, find_commit
from phasewatch.store.history.findings import StoredFinding
from phasewatch.store.history.marks import TriageState
from phasewatch.store.history.shifts import ShiftKind, StoredShift, Suspects
from phasewatch.store.models import ACTIVE, Job, JobKind
from phasewatch.store.post_contents import IssuePost, WebhookPost
from phasewatch.store.queue import outbox

_NEWS_FOR = timedelta(days=14)
_WANDERS_BY = 5


def request_alerts(session: Session, repository_id: int) -> None:
    """Also where none is set up, so that setting one up later does not tell of the past."""
    since = utc_now() - _NEWS_FOR
    is_new_step = (StoredFinding.kind == ShiftKind.STEP) & (StoredCommit.news_at > since)
    news = findings.listed(
        session, repository_id, is_new_step, StoredFinding.state == TriageState.OPEN
    )
    told = _told(session, repository_id) if news else []
    for finding in map(HistoryFinding.of, news):
        commit, suspects = finding.commit, finding.suspects.positions
        # A noisy step may since have moved to any of its suspects, or a little further.
        slack = _WANDERS_BY if finding.witness.is_uncertain else 0
        places = range(suspects.start - slack, suspects.stop + slack) if slack else suspects[-1:]
        if any(overlap(places, each) for each in told):
            continue
        if not _is_being_bisected(session, finding.witness):
            told.append(suspects)
            ends = {"sha": commit.sha, "before": finding.suspects.before.sha}
            for alert in (IssuePost(**ends), WebhookPost(**ends)):
                outbox.request(session, repository_id, commit.sha, alert)


def _told(session: Session, repository_id: int) -> list[range]:
    """As ranges of positions, since a shift may yet move to another commit."""
    ranges = []
    for alert in outbox.recent(session, repository_id, WebhookPost, within=2 * _NEWS_FOR):
        first, last = (find_commit(session, repository_id, e) for e in (alert.before, alert.sha))
        if first and last and last.position:
            ranges.append(Suspects(first, last).positions)
    return ranges


def _is_being_bisected(session: Session, shift: StoredShift) -> bool:
    between = select(StoredCommit.sha).where(
        StoredCommit.repository_id == shift.after.repository_id,
        StoredCommit.position > (shift.before.position or 0),
        StoredCommit.position < (shift.after.position or 0),
    )
    ours = Job.repository_id == shift.after.repository_id, Job.kind == JobKind.PUSH
    active = exists().where(*ours, Job.state.in_(ACTIVE), Job.head_sha.in_(between))
    return bool(session.scalar(select(active)))
