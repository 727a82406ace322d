"""The outbox: what is yet to be written to GitHub. jobs/posts/ sends it."""

from datetime import timedelta
from typing import TypeVar

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from phasewatch.store.columns import utc_now
from phasewatch.store.database import now
from phasewatch.store.models import Job, JobKind, Post
from phasewatch.store.post_contents import CheckPost, PostContent, PostKind, ReplyPost, ReportPost
from phasewatch.store.queue import leases

_Content = TypeVar("_Content", bound=PostContent)


def find(session: Session, repository_id: int, kind: PostKind, key: str) -> Post | None:
    return session.scalar(select(Post).filter_by(repository_id=repository_id, kind=kind, key=key))


def recent(
    session: Session, repository_id: int, kind: type[_Content], within: timedelta
) -> list[_Content]:
    query = select(Post).filter_by(repository_id=repository_id, kind=kind.kind)
    posts = session.scalars(query.where(Post.created_at > utc_now() - within))
    return [content for post in posts if isinstance(content := post.content, kind)]


def request(session: Session, repository_id: int, key: str, content: PostContent) -> None:
    """Have it sent, or sent again. The caller holds the repository's lock."""
    post = find(session, repository_id, content.kind, key)
    if post is None:
        post = Post(repository_id=repository_id, kind=content.kind, key=key, version=0)
    else:
        post.version += 1
    post.content = content
    if post.due_at is None:
        leases.make_due(session, post)


def request_once(session: Session, repository_id: int, key: str, content: PostContent) -> None:
    """Only the first of its kind with this key is sent."""
    if find(session, repository_id, content.kind, key) is None:
        request(session, repository_id, key, content)


def note_unanswered(session: Session, post_id: int, first_look_s: float) -> None:
    """Needs no lease, since the write may be that of a worker who has lost it."""
    moment = now(session)
    times = {"unanswered_at": moment, "recheck_at": moment + timedelta(seconds=first_look_s)}
    session.execute(update(Post).filter_by(id=post_id).values(times))


def to_recheck(session: Session) -> list[Post]:
    query = select(Post).where(Post.recheck_at <= now(session), Post.due_at.is_(None))
    return list(session.scalars(query))


def recheck(session: Session, post_id: int, horizon_s: float) -> None:
    """At growing intervals, until the horizon. The caller holds the repository's lock."""
    post, moment = session.get_one(Post, post_id), now(session)
    if post.due_at is None and post.recheck_at and post.unanswered_at:
        waited = moment - post.unanswered_at
        post.recheck_at = moment + 3 * waited if waited.total_seconds() < horizon_s else None
        leases.make_due(session, post)


def due(session: Session) -> list[int]:
    # Somebody is watching for the answer to a command, so those go first.
    is_answer = Post.kind.in_([PostKind.REACTION, PostKind.REPLY])
    return leases.due_ids(session, Post, is_answer) or leases.due_ids(session, Post)


def update_report(session: Session, job: Job) -> None:
    if job.kind is JobKind.PULL_REQUEST and job.pr is not None:
        request(session, job.repository_id, str(job.pr), ReportPost(pr=job.pr))


def update_check(session: Session, job: Job) -> None:
    # By commit, not by job: GitHub shows whichever was written last, so the jobs must share a row.
    if job.kind is not JobKind.PUSH:
        check = CheckPost(sha=job.head_sha, custom=job.custom)
        request(session, job.repository_id, check.key, check)


def update_shown_checks(session: Session, repository_id: int, sha: str) -> None:
    """For when a commit's checks stand for other jobs than before."""
    for check in (CheckPost(sha=sha, custom=custom) for custom in (False, True)):
        if find(session, repository_id, check.kind, check.key):
            request(session, repository_id, check.key, check)


def reply(session: Session, repository_id: int, pr: int, key: str, body: str) -> None:
    request_once(session, repository_id, key, ReplyPost(pr=pr, body=body))
