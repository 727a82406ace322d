"""The outbox: what is yet to be written to GitHub. jobs/posts/ sends it."""

from datetime import timedelta
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from phasewatch.store.database import now
from phasewatch.store.models import Job, JobKind, Post, PostKind
from phasewatch.store.queue import leases, outbox


def find(session: Session, repository_id: int, kind: PostKind, key: str) -> Post | None:
    return session.scalar(select(Post).filter_by(repository_id=repository_id, kind=kind, key=key))


def request(session: Session, repository_id: int, kind: PostKind, key: str, **content: Any) -> None:
    """Have it sent, or sent again. The caller holds the repository's lock."""
    post = find(session, repository_id, kind, key)
    if post is None:
        leases.make_due(
            session, Post(repository_id=repository_id, kind=kind, key=key, content=content)
        )
        return
    post.content = content
    post.version += 1
    if post.due_at is None:
        leases.make_due(session, post)


def doubt(session: Session, post_id: int, first_look_s: float) -> None:
    """Needs no lease, since the write may be that of a worker who has lost it."""
    moment = now(session)
    times = {"doubted_at": moment, "recheck_at": moment + timedelta(seconds=first_look_s)}
    session.execute(update(Post).filter_by(id=post_id).values(times))


def to_recheck(session: Session) -> list[Post]:
    query = select(Post).where(Post.recheck_at <= now(session), Post.due_at.is_(None))
    return list(session.scalars(query))


def recheck(session: Session, post_id: int, horizon_s: float) -> None:
    """At growing intervals, until the horizon. The caller holds the repository's lock."""
    post, moment = session.get_one(Post, post_id), now(session)
    if post.due_at is None and post.recheck_at and post.doubted_at:
        waited = moment - post.doubted_at
        post.recheck_at = moment + 3 * waited if waited.total_seconds() < horizon_s else None
        leases.make_due(session, post)


def due(session: Session) -> list[int]:
    # Somebody is watching for the answer to a command, so those go first.
    is_answer = Post.kind.in_([PostKind.REACTION, PostKind.REPLY])
    return leases.due_ids(session, Post, is_answer) or leases.due_ids(session, Post)


def update_report(session: Session, job: Job) -> None:
    if job.kind is JobKind.PULL_REQUEST:
        outbox.request(session, job.repository_id, PostKind.REPORT, str(job.pr), pr=job.pr)


def update_check(session: Session, job: Job) -> None:
    # By commit, not by job: GitHub shows whichever was written last, so the jobs must share a row.
    if job.kind is not JobKind.PUSH:
        key = job.head_sha + (" custom" if job.custom else "")
        outbox.request(
            session, job.repository_id, PostKind.CHECK, key, sha=job.head_sha, custom=job.custom
        )


def reply(session: Session, repository_id: int, pr: int, key: str, body: str) -> None:
    """Only the first reply with this key is sent."""
    if outbox.find(session, repository_id, PostKind.REPLY, key) is None:
        outbox.request(session, repository_id, PostKind.REPLY, key, pr=pr, body=body)
