"""The summary of a period, one finding, and the form that marks a regression."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import ValidationError

from phasewatch.jobs.history.links import Addresses
from phasewatch.jobs.history.triage import HistoryFinding
from phasewatch.store import repositories
from phasewatch.store.history.measurements import measured_commits
from phasewatch.web.api.parameters import RangeChoiceDep
from phasewatch.web.api.triage import (
    MAX_REASON_LENGTH,
    Decision,
    FindingId,
    as_markdown,
    finding_with,
    mark,
    summary_of,
)
from phasewatch.web.dependencies import (
    Owner,
    RepositoryDep,
    RepositoryPath,
    ServiceDep,
    SessionDep,
    Viewer,
)
from phasewatch.web.pages.login import Form, redirect, sender_of
from phasewatch.web.pages.rendering import COMMITS_OFFERED, page

router = APIRouter()


@router.get("/repos/{owner}/{name}/summary")
def show_summary(
    request: Request,
    repository: RepositoryDep,
    session: SessionDep,
    service: ServiceDep,
    period: RangeChoiceDep,
) -> HTMLResponse:
    summary, addresses = summary_of(session, repository, period), Addresses(service, repository)
    return page(
        request,
        "summary",
        repository=repository,
        summary=summary,
        markdown=summary and as_markdown(summary, addresses),
        guilty_call=partial(addresses.guilty_call, session),
        commits=measured_commits(session, repository.id, limit=COMMITS_OFFERED),
    )


@router.get("/repos/{owner}/{name}/findings/{id}")
def show_finding(
    request: Request,
    repository: RepositoryDep,
    session: SessionDep,
    service: ServiceDep,
    id: FindingId,
) -> HTMLResponse:
    return page(
        request,
        "finding",
        repository=repository,
        finding=HistoryFinding.of(finding_with(session, repository, id)),
        guilty_call=partial(Addresses(service, repository).guilty_call, session),
    )


@router.post("/repos/{owner}/{name}/marks")
def mark_from_a_page(
    request: Request,
    owner: Owner,
    name: RepositoryPath,
    sender: Annotated[Viewer, Depends(sender_of)],
    form: Form,
    session: SessionDep,
    service: ServiceDep,
) -> Response:
    by = sender.must_write(f"{owner}/{name}")
    if (repository := repositories.by_name(session, f"{owner}/{name}")) is None:
        raise HTTPException(404, "There is no such repository.")
    try:
        decision = Decision.model_validate(
            {e: form.get(e, "").strip() for e in Decision.model_fields}
        )
    except ValidationError:
        why = f"Give a state, and a reason of at most {MAX_REASON_LENGTH} characters."
        raise HTTPException(422, why) from None
    with service.changing(repository.id) as writing:
        mark(writing, finding_with(writing, repository, form.get("finding", "")), decision, by)
    return redirect(request, form.get("next", "/"))
