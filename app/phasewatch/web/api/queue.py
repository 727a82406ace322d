"""The route for what is being measured, and what waits."""

from datetime import datetime
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from phasewatch.store.models import JobKind, Part
from phasewatch.store.queue import measure_queue
from phasewatch.web.api.paging import Page, PagerDep
from phasewatch.web.api.repositories import visible_repositories
from phasewatch.web.dependencies import SessionDep, Viewer, ViewerDep

router = APIRouter(tags=["jobs"])


class QueueItem(BaseModel):
    """A job, or one part of a job that was split."""

    job: int = Field(examples=[1])
    repository: str = Field(examples=["example/minic"])
    kind: JobKind
    pr: int | None
    head_sha: str
    state: Literal["running", "waiting"]
    label: str | None
    since: datetime
    step: str | None = Field(None, examples=["Counting compile big.c (head)"])
    done: int | None = None
    total: int | None = None


def queue_items(session: Session, viewer: Viewer, start: int, count: int) -> list[QueueItem]:
    queue = measure_queue.snapshot(session)
    readable = {each.id for each in visible_repositories(session, viewer)}
    entries = [each for each in (*queue.running, *queue.waiting) if each.repository_id in readable]
    items = []
    for entry in entries[start : start + count]:
        part, is_running = session.get_one(Part, entry.part_id), entry in queue.running
        items.append(
            QueueItem(
                job=part.job_id,
                repository=part.job.repository.full_name,
                kind=part.job.kind,
                pr=part.job.pr,
                head_sha=part.job.head_sha,
                state="running" if is_running else "waiting",
                label=part.label,
                since=(is_running and part.started_at) or part.created_at,
                **(part.progress if is_running else {}),
            )
        )
    return items


@router.get("/queue")
def list_queue(session: SessionDep, viewer: ViewerDep, pager: PagerDep) -> Page[QueueItem]:
    """What is running, then what waits, in the order in which it will be served."""
    start, _ = pager.after() or (0, 0)
    numbered = list(enumerate(queue_items(session, viewer, start, pager.limit + 1), start + 1))
    return Page(items=[item for _, item in pager.cut(numbered, lambda pair: pair[:1])])
