"""The pages that show a full report: a job's, and that of any two commits."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from sqlalchemy.orm import Session

from phasewatch.core.comparison import Comparison, workload_changes
from phasewatch.jobs.history.comparing import compare_sides
from phasewatch.jobs.posts.contents import acceptance_of, chosen_options, provenance_of
from phasewatch.jobs.queue import status
from phasewatch.jobs.service import Service
from phasewatch.report.document import Document, Limits
from phasewatch.report.formats import FULL, WHOLE
from phasewatch.report.layout.comparison import comparison_document
from phasewatch.report.layout.profile import profile_document
from phasewatch.report.trees.merged import profiles_by_case
from phasewatch.store import repositories
from phasewatch.store.history import measurements, snapshots
from phasewatch.store.models import ACTIVE, Job
from phasewatch.store.profiles import have_expired, results_of_part
from phasewatch.store.queue import jobs
from phasewatch.web.api.history import measured_sides
from phasewatch.web.api.jobs import log_of
from phasewatch.web.api.parameters import ShaQuery, TestbedQuery, named_commit, text
from phasewatch.web.dependencies import JobDep, RepositoryDep, ServiceDep, SessionDep
from phasewatch.web.pages.rendering import COMMITS_OFFERED, page

router = APIRouter()


@router.get("/jobs/{job_id}")
def show_job(
    request: Request, job: JobDep, session: SessionDep, service: ServiceDep, whole: bool = False
) -> HTMLResponse:
    return page(
        request,
        "job",
        job=job,
        repository=job.repository,
        pull=repositories.pull_request(session, job.repository_id, job.pr),
        is_active=job.state in ACTIVE,
        status_line=status.describe(session, job, service.settings.lease_s),
        documents=_documents(service, session, job, WHOLE if whole else FULL),
        acceptance=acceptance_of(session, job),
        whole=whole,
        chosen=chosen_options(job),
        log=log_of(job),
        successor=jobs.successor_of(session, job),
        profiles_expired=have_expired(session, job, service.settings.profile_days),
    )


def _documents(service: Service, session: Session, job: Job, limits: Limits) -> list[Document]:
    results = [results_of_part(session, part) for part in job.parts if part.result]
    if job.comparison is None:
        return [profile_document(each[0], limits) for each in results if len(each) == 1]
    comparison: Comparison = job.comparison
    # The stored comparison has only the functions that changed most, but it does not expire.
    whole = [each for base, head in results for each in workload_changes(base, head)]
    if any(each.functions for each in whole):
        comparison = comparison.model_copy(update={"workloads": whole})
    document = comparison_document(
        comparison,
        limits,
        on_pull_request=job.pr is not None,
        provenance=provenance_of(service, job.repository, job.options),
        trees={case: sides for each in results for case, sides in profiles_by_case(each).items()},
    )
    return [document]


@router.get("/repos/{owner}/{name}/compare")
def show_comparison(
    request: Request,
    repository: RepositoryDep,
    session: SessionDep,
    head: ShaQuery,
    base: Annotated[str, text("By default, the commit before that has its series.", "")] = "",
    testbed: TestbedQuery = None,
    whole: bool = False,
) -> HTMLResponse:
    offered = measurements.measured_commits(session, repository.id, limit=COMMITS_OFFERED)
    show = partial(page, request, repository=repository, commits=offered)
    after = named_commit(session, repository, "head", head)
    before = named_commit(session, repository, "base", base) if base.strip() else None
    before = before or measurements.commit_before(session, after, testbed)
    limits, cautions = WHOLE if whole else FULL, []
    if before:
        sides = measured_sides(session, [before, after], testbed)
        found = compare_sides(session, [before, after], sides, None)
        document, cautions = comparison_document(found.comparison, limits), found.cautions
    else:
        [alone] = snapshots.stored_results(session, [after], testbed)
        document = profile_document(alone, limits)
    return show(
        "compare",
        base=before,
        head=after,
        document=document,
        cautions=cautions,
        testbeds=measurements.testbeds_of(session, after),
        whole=whole,
    )
