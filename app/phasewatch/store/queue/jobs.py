"""Queries for jobs."""

from sqlalchemy import ColumnElement, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from phasewatch.core.records import grouped
from phasewatch.store.models import ACTIVE, Cause, Job, JobKind, JobState, Part
from phasewatch.store.queue import leases
from phasewatch.store.repositories import open_pull_requests

# These have a comparison, unless they measured one commit alone.
REPORTED = Job.state.in_([JobState.DONE, JobState.FAILED])
USUAL = ~Job.custom


def of_pull_request(number: int) -> ColumnElement[bool]:
    return (Job.kind == JobKind.PULL_REQUEST) & (Job.pr == number)


def newest_first(
    session: Session, repository_id: int, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[Job]:
    query = select(Job).where(Job.repository_id == repository_id, *conditions)
    return list(session.scalars(query.order_by(Job.id.desc()).limit(limit)))


def newest(session: Session, repository_id: int, *conditions: ColumnElement[bool]) -> Job | None:
    return next(iter(newest_first(session, repository_id, *conditions, limit=1)), None)


def active(session: Session, repository_id: int, *conditions: ColumnElement[bool]) -> list[Job]:
    return newest_first(session, repository_id, Job.state.in_(ACTIVE), *conditions)


def successor_of(session: Session, job: Job) -> Job | None:
    """The newest later job of the same pull request or merge group, with like options if any."""
    if job.kind is JobKind.PUSH:
        return None
    same = Job.pr == job.pr if job.kind is JobKind.PULL_REQUEST else Job.head_sha == job.head_sha
    later = newest_first(session, job.repository_id, Job.kind == job.kind, same, Job.id > job.id)
    alike = [each for each in later if each.options == job.options]
    return next(iter(alike or (later if job.cause is Cause.OUTDATED else ())), None)


def behind_check(session: Session, repository_id: int, sha: str, *, custom: bool) -> list[Job]:
    """The jobs that a commit's check stands for, newest first.

    They are the last of each open pull request with that head, and of a merge queue's group.
    Once all of those are gone, the results stay.
    """
    on_commit = Job.head_sha == sha, Job.custom == custom, Job.kind != JobKind.PUSH
    by_owner = grouped(newest_first(session, repository_id, *on_commit), lambda j: (j.kind, j.pr))
    last = [newest for newest, *_ in by_owner.values()]
    pulls = {each.number for each in open_pull_requests(session, repository_id, head_sha=sha)}
    live = [
        job
        for job in last
        if (job.pr in pulls if job.kind is JobKind.PULL_REQUEST else job.cause is not Cause.CLOSED)
    ]
    return live or [job for job in last if job.cause is None] or last[:1]


def due_for_planning(session: Session) -> list[int]:
    # Pushes are planned in turn, or an older view of the branch could reorder its history last.
    earlier = aliased(Job)
    must_wait = exists().where(
        Job.kind == JobKind.PUSH,
        earlier.kind == JobKind.PUSH,
        earlier.repository_id == Job.repository_id,
        earlier.id < Job.id,
        earlier.due_at.is_not(None),
    )
    return leases.due_ids(session, Job, ~must_wait)


def forget_oldest(session: Session, *, kept_characters: int) -> None:
    """Keeps the jobs' logs within a size. Their results stay."""
    newer = func.sum(func.length(Part.log)).over(order_by=Part.id.desc())
    sizes = select(Part.id, newer.label("characters")).where(Part.log != "").subquery()
    beyond = select(sizes.c.id).where(sizes.c.characters > kept_characters)
    session.execute(update(Part).where(Part.id.in_(beyond), Part.due_at.is_(None)).values(log=""))
