"""What routes ask FastAPI for."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request
from sqlalchemy.orm import Session

from phasewatch.jobs.service import Service
from phasewatch.store import repositories
from phasewatch.store.database import MAX_ID
from phasewatch.store.models import Job, Repository

# Postgres cannot hold NUL.
STORABLE = r"^[^\x00]*$"


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]


def _session(service: ServiceDep) -> Iterator[Session]:
    with service.database.reading() as session:
        yield session


SessionDep = Annotated[Session, Depends(_session)]


@dataclass(frozen=True)
class Viewer:
    """Whoever makes the request."""

    def may_read(self, repository: Repository) -> bool:
        return not repository.private


async def _viewer() -> Viewer:
    return Viewer()


ViewerDep = Annotated[Viewer, Depends(_viewer)]


def _repository(
    owner: Annotated[str, Path(pattern=STORABLE)],
    name: Annotated[str, Path(pattern=STORABLE)],
    session: SessionDep,
    viewer: ViewerDep,
) -> Repository:
    repository = repositories.by_name(session, f"{owner}/{name}")
    # The same answer for both, since even a private repository's existence is private.
    if repository is None or not viewer.may_read(repository):
        raise HTTPException(404, "There is no such repository.")
    return repository


RepositoryDep = Annotated[Repository, Depends(_repository)]


def _job(job_id: int, session: SessionDep, viewer: ViewerDep) -> Job:
    job = session.get(Job, job_id) if 0 < job_id <= MAX_ID else None
    if job is None or not viewer.may_read(job.repository):
        raise HTTPException(404, "There is no such job.")
    return job


JobDep = Annotated[Job, Depends(_job)]
