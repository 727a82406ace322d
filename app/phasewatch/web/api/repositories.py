"""Routes for repositories."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from phasewatch.store import repositories
from phasewatch.store.models import StoredRepository
from phasewatch.web.api.parameters import Page, PagerDep
from phasewatch.web.dependencies import RepositoryDep, SessionDep, Viewer, ViewerDep

router = APIRouter(tags=["repositories"])


class RepositorySummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    full_name: str = Field(examples=["example/minic"])
    private: bool
    default_branch: str = Field(examples=["main"])


def visible_repositories(session: Session, viewer: Viewer) -> list[StoredRepository]:
    return list(filter(viewer.may_read, repositories.every(session)))


@router.get("/repos")
def list_repositories(
    session: SessionDep, viewer: ViewerDep, pager: PagerDep
) -> Page[RepositorySummary]:
    """The public repositories, and the private ones that the token covers."""
    # The cursor counts visible ones, since a gap between ids would betray a private one.
    seen, _ = pager.after() or (0, 0)
    numbered = list(enumerate(visible_repositories(session, viewer), start=1))[seen:]
    page = pager.cut(numbered, lambda pair: pair[:1])
    return Page(items=[RepositorySummary.model_validate(each) for _, each in page])


@router.get("/repos/{owner}/{name}")
def get_repository(repository: RepositoryDep) -> RepositorySummary:
    """One repository."""
    return RepositorySummary.model_validate(repository)
