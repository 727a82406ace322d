"""The route that compares two stored commits."""

from fastapi import APIRouter, HTTPException, Response
from sqlalchemy.orm import Session

from phasewatch.core.comparison import FUNCTIONS_KEPT, Comparison, compare
from phasewatch.jobs.thresholds import with_thresholds
from phasewatch.store.history import snapshots
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.models import StoredRepository
from phasewatch.web.api.parameters import ShaQuery, named_commit
from phasewatch.web.dependencies import RepositoryDep, SessionDep

router = APIRouter(tags=["history"])


@router.get("/repos/{owner}/{name}/compare", response_model=Comparison)
def compare_commits(
    repository: RepositoryDep, session: SessionDep, base: ShaQuery, head: ShaQuery
) -> Response:
    """Any two measured commits, as the JSON of `phasewatch compare`. Times are not judged."""
    commits = [
        named_commit(session, repository, *pair) for pair in (("base", base), ("head", head))
    ]
    comparison = compare_stored(session, repository, commits, FUNCTIONS_KEPT)
    return Response(comparison.model_dump_json(), media_type="application/json")


def compare_stored(
    session: Session,
    repository: StoredRepository,
    commits: list[StoredCommit],
    functions_kept: int | None,
) -> Comparison:
    stored = snapshots.stored_results(session, commits)
    for parameter, result in zip(("base", "head"), stored, strict=True):
        if not result.measurements:
            raise HTTPException(404, f"{parameter}: That commit has no measurements.")
    return compare(*with_thresholds(session, repository.id, stored), functions_kept=functions_kept)
