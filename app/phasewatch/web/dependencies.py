"""What routes ask FastAPI for."""

from collections.abc import Iterator
from typing import Annotated
from urllib.parse import quote

from fastapi import Depends, HTTPException, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy.orm import Session

from phasewatch.frozen import frozen
from phasewatch.jobs.service import Service
from phasewatch.store import repositories, tokens
from phasewatch.store.database import MAX_ID
from phasewatch.store.models import Job, StoredRepository
from phasewatch.store.tokens import Token

# Postgres cannot hold NUL.
STORABLE = r"^[^\x00]*$"
# Of a name in an upload, and so of a parameter that looks for one.
MAX_TEXT_LENGTH = 10_000
UNKNOWN_TOKEN = "The token is unknown, or was revoked."
TOKEN_COOKIE = "phasewatch_token"
_BEARER = HTTPBearer(auto_error=False, description="From `phasewatch token create`.")

Owner = Annotated[str, Path(pattern=STORABLE, description="Its owner.", examples=["example"])]
RepositoryPath = Annotated[
    str, Path(pattern=STORABLE, description="The repository.", examples=["minic"])
]


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]


def _session(service: ServiceDep) -> Iterator[Session]:
    with service.database.reading() as session:
        yield session


SessionDep = Annotated[Session, Depends(_session)]


@frozen
class Viewer:
    """Whoever makes the request."""

    token: Token | None = None

    def may_read(self, repository: StoredRepository) -> bool:
        return not repository.private or bool(
            self.token and self.token.covers(repository.full_name)
        )

    def must_write(self, full_name: str) -> str:
        """Who to put down as having asked."""
        if not (self.token and self.token.can_write and self.token.covers(full_name)):
            raise HTTPException(403, "This token may not change this repository.")
        return f"token {self.token.name}"


def _unauthorised(detail: str) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def _viewer(
    request: Request,
    session: SessionDep,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)],
) -> Viewer:
    if bearer:
        token = tokens.find(session, bearer.credentials)
        if token is None:
            raise _unauthorised(UNKNOWN_TOKEN)
        return Viewer(token)
    # The cookie only ever reads, so another site cannot make a browser change anything.
    secret = request.cookies.get(TOKEN_COOKIE) if request.method == "GET" else None
    return Viewer(tokens.find(session, secret) if secret else None)


ViewerDep = Annotated[Viewer, Depends(_viewer)]


def _writer(viewer: ViewerDep) -> Viewer:
    if viewer.token is None:
        raise _unauthorised("This needs a token, as `Authorization: Bearer TOKEN`.")
    return viewer


# Asks for the token before anything is looked up.
WriterDep = Annotated[Viewer, Depends(_writer)]


def _repository(
    request: Request, owner: Owner, name: RepositoryPath, session: SessionDep, viewer: ViewerDep
) -> StoredRepository:
    asked = f"{owner}/{name}"
    found = repositories.by_name(session, asked)
    repository = found or repositories.by_former_name(session, asked)
    # The same answer for both, since even a private repository's existence is private.
    if repository is None or not viewer.may_read(repository):
        raise HTTPException(404, "There is no such repository.")
    if found is None:
        path = request.scope["path"].replace(f"/repos/{asked}", f"/repos/{repository.full_name}", 1)
        moved = quote(path) + (f"?{request.url.query}" if request.url.query else "")
        # Not for good, since another repository may yet take the old name.
        raise HTTPException(307, f"It is now called {repository.full_name}.", {"Location": moved})
    return repository


RepositoryDep = Annotated[StoredRepository, Depends(_repository)]


def _job(
    job_id: Annotated[int, Path(description="The job's id.", examples=[1])],
    session: SessionDep,
    viewer: ViewerDep,
) -> Job:
    job = session.get(Job, job_id) if 0 < job_id <= MAX_ID else None
    if job is None or not viewer.may_read(job.repository):
        raise HTTPException(404, "There is no such job.")
    return job


JobDep = Annotated[Job, Depends(_job)]
