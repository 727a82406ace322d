"""The pages that list things: repositories, one repository, the queue and the metrics."""

from functools import partial
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from phasewatch.core.metrics import METRICS
from phasewatch.core.records import grouped
from phasewatch.jobs.history.links import Addresses
from phasewatch.jobs.history.triage import HistoryFinding
from phasewatch.store.history import findings, measurements, snapshots
from phasewatch.store.history.findings import StoredFinding
from phasewatch.store.history.marks import TriageState
from phasewatch.store.queue import jobs
from phasewatch.web.api.jobs import queue_items
from phasewatch.web.api.repositories import visible_repositories
from phasewatch.web.dependencies import RepositoryDep, SessionDep, ViewerDep
from phasewatch.web.pages.overlay import matching
from phasewatch.web.pages.rendering import COMMITS_OFFERED, PageNumber, Slice, page

router = APIRouter()

_FINDINGS_SHOWN = 10
_WORKLOADS_SHOWN = 20
_JOBS_SHOWN = 15
_QUEUE_SHOWN = 50


@router.get("/")
def show_repositories(request: Request, session: SessionDep, viewer: ViewerDep) -> HTMLResponse:
    return page(request, "repositories", repositories=visible_repositories(session, viewer))


@router.get("/repos/{owner}/{name}")
def show_repository(
    request: Request,
    repository: RepositoryDep,
    session: SessionDep,
    show: TriageState | Literal["all"] = TriageState.OPEN,
    q: str = "",
    shifts_page: PageNumber = 1,
    series_page: PageNumber = 1,
    jobs_page: PageNumber = 1,
) -> HTMLResponse:
    by_state, standing = findings.counts(session, repository.id)
    found = findings.listed(
        session,
        repository.id,
        StoredFinding.stands.is_(True) if show == "all" else StoredFinding.state == show,
        order=findings.NEWEST_FIRST if show == "all" else findings.LARGEST_FIRST,
        skip=(shifts_page - 1) * _FINDINGS_SHOWN,
        limit=_FINDINGS_SHOWN + 1,
    )
    entries = [HistoryFinding.of(each) for each in found[:_FINDINGS_SHOWN]]
    shown = Slice(entries, "shifts_page", shifts_page, len(found) > _FINDINGS_SHOWN)
    totals = {each.key: each for each in matching(snapshots.totals(session, repository.id), q)}
    workloads = grouped(totals.values(), lambda each: (each.workload, each.variant))
    newest = jobs.newest_first(session, repository.id, limit=jobs_page * _JOBS_SHOWN + 1)
    return page(
        request,
        "repository",
        repository=repository,
        show=show,
        counts={str(state): count for state, count in by_state.items()} | {"all": standing},
        findings=shown,
        guilty_call=partial(Addresses(request.app.state.service, repository).guilty_call, session),
        workloads=Slice.of(list(workloads.items()), "series_page", series_page, _WORKLOADS_SHOWN),
        commits=measurements.measured_commits(session, repository.id, limit=COMMITS_OFFERED),
        jobs=Slice.of(newest, "jobs_page", jobs_page, _JOBS_SHOWN),
    )


@router.get("/queue")
def show_queue(
    request: Request, session: SessionDep, viewer: ViewerDep, queue_page: PageNumber = 1
) -> HTMLResponse:
    start, lease_s = (queue_page - 1) * _QUEUE_SHOWN, request.app.state.service.settings.lease_s
    items = queue_items(session, viewer, start, _QUEUE_SHOWN + 1, lease_s)
    shown = Slice(items[:_QUEUE_SHOWN], "queue_page", queue_page, len(items) > _QUEUE_SHOWN)
    return page(request, "queue", queue=shown)


@router.get("/about")
def show_about(request: Request) -> HTMLResponse:
    return page(request, "about", metrics=METRICS.values())
