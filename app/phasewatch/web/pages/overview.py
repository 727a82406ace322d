"""The pages that list things: repositories, one repository, the queue and the metrics."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from phasewatch.core.metrics import METRICS
from phasewatch.core.records import grouped
from phasewatch.store.history import measurements, shifts, snapshots
from phasewatch.store.queue import jobs
from phasewatch.web.api.jobs import queue_items
from phasewatch.web.api.repositories import visible_repositories
from phasewatch.web.dependencies import RepositoryDep, SessionDep, ViewerDep
from phasewatch.web.pages.rendering import COMMITS_OFFERED, page

router = APIRouter()

_SHIFTS_SHOWN = 30
_JOBS_SHOWN = 15
_QUEUE_SHOWN = 200


@router.get("/")
def show_repositories(request: Request, session: SessionDep, viewer: ViewerDep) -> HTMLResponse:
    return page(request, "repositories", repositories=visible_repositories(session, viewer))


@router.get("/repos/{owner}/{name}")
def show_repository(
    request: Request, repository: RepositoryDep, session: SessionDep
) -> HTMLResponse:
    totals = {each.key: each for each in snapshots.totals(session, repository.id)}
    return page(
        request,
        "repository",
        repository=repository,
        shifts=shifts.newest_first(session, repository.id, limit=_SHIFTS_SHOWN),
        workloads=grouped(totals.values(), lambda each: (each.workload, each.variant)),
        commits=measurements.measured_commits(session, repository.id, limit=COMMITS_OFFERED),
        jobs=jobs.newest_first(session, repository.id, limit=_JOBS_SHOWN),
    )


@router.get("/queue")
def show_queue(request: Request, session: SessionDep, viewer: ViewerDep) -> HTMLResponse:
    return page(request, "queue", items=queue_items(session, viewer, 0, _QUEUE_SHOWN))


@router.get("/about")
def show_about(request: Request) -> HTMLResponse:
    return page(request, "about", metrics=METRICS.values())
