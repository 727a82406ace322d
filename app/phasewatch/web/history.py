"""Routes for the default branch's history."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from phasewatch.core.results import Number, Subject
from phasewatch.store import history
from phasewatch.web.dependencies import STORABLE, RepositoryDep, SessionDep
from phasewatch.web.paging import Page, PagerDep

router = APIRouter(tags=["history"])

Name = Annotated[str | None, Query(pattern=STORABLE)]


class HistoryPoint(BaseModel):
    sha: str
    committed_at: datetime
    value: Number
    samples: list[Number]
    unit: str
    testbed: str


@router.get("/repos/{owner}/{name}/history")
def get_history(
    repository: RepositoryDep,
    session: SessionDep,
    pager: PagerDep,
    metric: Annotated[str, Query(pattern=STORABLE)],
    workload: Name = None,
    phase: Name = None,
    variant: Name = None,
    subject: Subject | None = None,
    testbed: Name = None,
) -> Page[HistoryPoint]:
    """One series over the default branch's commits, oldest first.

    Without a phase it is the total, and without a workload the compiler's own size or build time.
    """
    candidates = history.find_series(
        session, repository.id, metric=metric, workload=workload, phase=phase, variant=variant
    )
    subjects = {each.subject for each in candidates}
    subject = subject or next((each for each in Subject if each in subjects), None)
    series = {
        each.id: each
        for each in candidates
        if each.subject == subject and testbed in (None, each.testbed)
    }
    position, series_id = pager.after(2) or (0, 0)
    found = history.points(
        session, repository.id, list(series), after=(position, series_id), limit=pager.limit + 1
    )
    items = [
        HistoryPoint(
            sha=point.sha,
            committed_at=point.committed_at,
            value=point.value,
            samples=point.samples,
            unit=series[point.series_id].unit,
            testbed=series[point.series_id].testbed,
        )
        for point in pager.cut(found, lambda point: (point.position, point.series_id))
    ]
    return Page[HistoryPoint](items=items)
