"""Decides which regressions of the default branch are news, and asks for each to be told once."""

from datetime import timedelta

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from phasewatch.jobs.history import triage
from phasewatch.jobs.history.analysis import has_steps
from phasewatch.store.columns import utc_now
from phasewatch.store.history.commits import StoredCommit, find_commit
from phasewatch.store.history.marks import TriageState
from phasewatch.store.history.shifts import ShiftKind, StoredShift
from phasewatch.store.models import ACTIVE, Job, JobKind
from phasewatch.store.post_contents import IssuePost, WebhookPost
from phasewatch.store.queue import outbox

_NEWS_FOR = timedelta(days=14)


def request_alerts(session: Session, repository_id: int) -> None:
    """Also where none is set up, so that setting one up later does not tell of the past."""
    since = utc_now() - _NEWS_FOR
    is_news = (StoredCommit.repository_id == repository_id) & (StoredCommit.news_at > since)
    if not session.scalar(select(StoredShift.id).join(StoredShift.after).where(is_news).limit(1)):
        return
    told = _told(session, repository_id)
    for finding in triage.regressions(triage.findings(session, repository_id), TriageState.OPEN):
        shift, commit = finding.lead, finding.commit
        if shift.kind is not ShiftKind.STEP or not commit.news_at or commit.news_at < since:
            continue
        position, slack = commit.position or 0, 0 if has_steps(shift.series) else triage.WANDERS_BY
        if any(low - slack < position <= high + slack for low, high in told):
            continue
        if not _is_being_bisected(session, shift):
            told.append((shift.before.position or 0, position))
            ends = {"sha": commit.sha, "before": shift.before.sha}
            for alert in (IssuePost(**ends), WebhookPost(**ends)):
                outbox.request(session, repository_id, commit.sha, alert)


def _told(session: Session, repository_id: int) -> list[tuple[int, int]]:
    """As ranges of positions, since a shift may yet move to another commit."""
    ranges = []
    for alert in outbox.recent(session, repository_id, WebhookPost, within=2 * _NEWS_FOR):
        first, last = (find_commit(session, repository_id, e) for e in (alert.before, alert.sha))
        if first and last and last.position:
            ranges.append((first.position or last.position - 1, last.position))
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
