"""Asks for something on GitHub to be brought up to date. posts/sender.py does it."""

from sqlalchemy.orm import Session

from phasewatch.store.models import Job, JobKind, PostKind
from phasewatch.store.queue import posts


def update_report(session: Session, job: Job) -> None:
    if job.kind is JobKind.PULL_REQUEST:
        posts.request(session, job.repository_id, PostKind.REPORT, str(job.pr), pr=job.pr)


def update_check(session: Session, job: Job) -> None:
    # By commit, not by job: GitHub shows whichever was written last, so the jobs must share a row.
    if job.kind is not JobKind.PUSH:
        key = job.head_sha + (" custom" if job.custom else "")
        posts.request(
            session, job.repository_id, PostKind.CHECK, key, sha=job.head_sha, custom=job.custom
        )


def reply(session: Session, repository_id: int, pr: int, key: str, body: str) -> None:
    """Only the first reply with this key is sent."""
    if posts.find(session, repository_id, PostKind.REPLY, key) is None:
        posts.request(session, repository_id, PostKind.REPLY, key, pr=pr, body=body)
