"""The outbox: what is yet to be written to GitHub. jobs/posts/ sends it."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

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
