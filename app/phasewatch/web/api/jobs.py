"""Routes for jobs, and for their queue."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from phasewatch.core.comparison import Comparison
from phasewatch.jobs.queue import status
from phasewatch.store.database import MAX_ID
from phasewatch.store.models import Cause, Job, JobKind, JobState, Part
from phasewatch.store.queue import jobs, measure_queue
from phasewatch.web.api.parameters import Page, PagerDep, text
from phasewatch.web.api.repositories import visible_repositories
from phasewatch.web.dependencies import JobDep, RepositoryDep, SessionDep, Viewer, ViewerDep

router = APIRouter(tags=["jobs"])

_EXPIRED = "[This log has expired, to make room for newer ones.]"


class JobSummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int = Field(examples=[1])
    state: JobState
    kind: JobKind
    pr: int | None
    head_sha: str
    base_sha: str | None
    requested_by: str | None
    cause: Cause | None
    summary: str = Field(examples=["1 regression"])
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class JobDetails(JobSummary):
    comparison: Comparison | None


@router.get("/repos/{owner}/{name}/jobs")
def list_jobs(
    repository: RepositoryDep,
    session: SessionDep,
    pager: PagerDep,
    pr: Annotated[int | None, Query(ge=1, le=MAX_ID, description="A pull request.")] = None,
    sha: Annotated[str | None, text("The head commit, or the start of its sha.", "8fd73db")] = None,
    state: Annotated[JobState | None, Query(description="Only jobs in this state.")] = None,
) -> Page[JobSummary]:
    """A repository's jobs, newest first."""
    conditions = [Job.pr == pr] if pr else []
    if sha:
        conditions.append(Job.head_sha.startswith(sha.strip().lower(), autoescape=True))
    if state:
        conditions.append(Job.state == state)
    if after := pager.after():
        conditions.append(Job.id < after[0])
    found = jobs.newest_first(session, repository.id, *conditions, limit=pager.limit + 1)
    page = pager.cut(found, lambda job: (job.id,))
    return Page[JobSummary](items=[JobSummary.model_validate(job) for job in page])


@router.get("/jobs/{job_id}")
def get_job(job: JobDep) -> JobDetails:
    """One job. Its comparison is null until it is done, and for a commit measured alone."""
    return JobDetails.model_validate(job)


@router.get("/jobs/{job_id}/log", response_class=PlainTextResponse)
def get_log(job: JobDep) -> PlainTextResponse:
    """What the job and its builds have logged so far."""
    return PlainTextResponse(log_of(job), headers={"X-Content-Type-Options": "nosniff"})


def log_of(job: Job) -> str:
    def own(part: Part) -> str:
        # A part that got anywhere has logged something.
        got_somewhere = part.duration_s is not None or part.progress.get("done")
        return part.log or (_EXPIRED if got_somewhere and not part.due_at else "")

    return "\n\n".join(dict.fromkeys(filter(None, map(own, job.parts))))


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
    status: str = Field("", description="As the job's page says it.", examples=["Queued"])


def queue_items(
    session: Session, viewer: Viewer, start: int, count: int, lease_s: float = 30
) -> list[QueueItem]:
    queue = measure_queue.snapshot(session)
    readable = {each.id for each in visible_repositories(session, viewer)}
    entries = [each for each in (*queue.running, *queue.waiting) if each.repository_id in readable]
    unplanned = select(Job).where(Job.due_at.is_not(None), Job.repository_id.in_(readable))
    listed: list[measure_queue.QueuedPart | Job] = [
        *entries,
        *session.scalars(unplanned.order_by(Job.id).limit(start + count)),
    ]
    items = []
    for entry in listed[start : start + count]:
        job, about = entry, dict[str, Any](label=None, state="waiting")
        if isinstance(job, Job):
            about["since"] = job.created_at
        else:
            part, is_running = session.get_one(Part, job.part_id), entry in queue.running
            job, about["label"] = part.job, part.label
            about["since"] = (is_running and part.started_at) or part.created_at
            about |= {"state": "running", **part.progress} if is_running else {}
        items.append(
            QueueItem(
                job=job.id,
                repository=job.repository.full_name,
                kind=job.kind,
                pr=job.pr,
                head_sha=job.head_sha,
                status=status.describe(session, job, lease_s, queue),
                **about,
            )
        )
    return items


@router.get("/queue")
def list_queue(session: SessionDep, viewer: ViewerDep, pager: PagerDep) -> Page[QueueItem]:
    """What is running, then what waits, in the order in which it will be served."""
    start, _ = pager.after() or (0, 0)
    items = queue_items(session, viewer, start, pager.limit + 1, pager.service.settings.lease_s)
    numbered = list(enumerate(items, start + 1))
    return Page(items=[item for _, item in pager.cut(numbered, lambda pair: pair[:1])])
