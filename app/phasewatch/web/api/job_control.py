"""The routes that start and stop work. Each needs a token that may write."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path
from pydantic import BaseModel, ConfigDict, Field

from phasewatch.jobs.events import pull_requests
from phasewatch.jobs.queue import lifecycle
from phasewatch.jobs.service import Service
from phasewatch.store import repositories
from phasewatch.store.database import MAX_ID
from phasewatch.store.history.shifts import Range
from phasewatch.store.models import ACTIVE, Cause, Job, StoredRepository
from phasewatch.store.queue import leases
from phasewatch.web.api.jobs import JobSummary
from phasewatch.web.api.parameters import WHOLE, Body, FullSha
from phasewatch.web.dependencies import (
    JobDep,
    RepositoryDep,
    ServiceDep,
    SessionDep,
    Viewer,
    WriterDep,
)

router = APIRouter(tags=["jobs"])

Ref = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_./+-]{0,199}$", examples=["main"])]


class PullRequestToMeasure(Body):
    pr: Annotated[int, Field(ge=1, le=MAX_ID, examples=[1]), WHOLE]
    head_sha: FullSha | None = Field(None, description="Refuse unless this is still its head.")


class CommitToMeasure(Body):
    sha: FullSha = Field(description="A commit of the default branch.")


class Backfill(Body):
    first: Ref = Field(description="A commit or tag of the default branch.")
    last: Ref
    step: Annotated[
        int, Field(ge=1, le=10_000, description="Measure every so many commits."), WHOLE
    ] = 1


class BackfillStatus(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int = Field(examples=[1])
    first: str
    last: str
    created_at: datetime
    jobs_started: int | None = Field(description="Null until its commits are found.")
    error: str | None


def _may_run(service: Service, viewer: Viewer, repository: StoredRepository) -> str:
    asker = viewer.must_write(repository.full_name)
    if not (repository.github_id and repository.active and service.admits(repository)):
        raise HTTPException(409, "This server does not run this repository's code.")
    return asker


@router.post("/repos/{owner}/{name}/jobs", status_code=201)
def start_job(
    viewer: WriterDep,
    repository: RepositoryDep,
    service: ServiceDep,
    wanted: PullRequestToMeasure | CommitToMeasure,
) -> JobSummary:
    """Measures a pull request as `/perf` does, or a commit of the default branch."""
    asker = _may_run(service, viewer, repository)
    with service.changing(repository.id) as session:
        if isinstance(wanted, CommitToMeasure):
            job = lifecycle.start_history_job(session, repository, wanted.sha, asker)
        else:
            pull = repositories.pull_request(session, repository.id, wanted.pr)
            if pull is None or not pull.is_open:
                raise HTTPException(404, "pr: The server knows no such open pull request.")
            # Asking approves a fork's code, which must be the code that the caller looked at.
            if wanted.head_sha != pull.head_sha and (wanted.head_sha or pull.is_fork):
                raise HTTPException(409, "head_sha: It must be the pull request's current head.")
            job = pull_requests.start_job(session, pull, asker)
        return JobSummary.model_validate(job)


@router.post("/jobs/{job_id}/cancel")
def cancel_job(viewer: WriterDep, job: JobDep, service: ServiceDep) -> JobSummary:
    """Stops a job. One that is over stays as it is."""
    viewer.must_write(job.repository.full_name)
    with service.changing(job.repository_id) as session:
        current = session.get_one(Job, job.id)
        lifecycle.cancel(session, [current] if current.state in ACTIVE else [], Cause.ASKED)
        return JobSummary.model_validate(current)


@router.post("/repos/{owner}/{name}/backfills", status_code=202)
def start_backfill(
    viewer: WriterDep, repository: RepositoryDep, service: ServiceDep, wanted: Backfill
) -> BackfillStatus:
    """Measures the commits from `first` to `last` that are not measured yet, at low priority."""
    asker = _may_run(service, viewer, repository)
    with service.changing(repository.id) as session:
        asked = Range(repository_id=repository.id, requested_by=asker, **dict(wanted))
        leases.make_due(session, asked)
        return BackfillStatus.model_validate(asked)


@router.get("/repos/{owner}/{name}/backfills/{backfill_id}")
def get_backfill(
    repository: RepositoryDep,
    session: SessionDep,
    backfill_id: Annotated[int, Path(ge=1, le=MAX_ID, description="Its id.", examples=[1])],
) -> BackfillStatus:
    """How many jobs a backfill started, or why it could not."""
    asked = session.get(Range, backfill_id)
    if asked is None or asked.repository_id != repository.id:
        raise HTTPException(404, "There is no such backfill.")
    return BackfillStatus.model_validate(asked)
