"""Routes for the catalogue of series, for one series over time, and for any two commits."""

import csv
import io
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Mapped, Session, undefer

from phasewatch.core.comparison import FUNCTIONS_KEPT, Comparison
from phasewatch.core.metrics import Direction
from phasewatch.core.records import Number
from phasewatch.core.results import RevisionResult, Subject
from phasewatch.jobs.history import comparing
from phasewatch.store.history import commit_names, measurements, snapshots
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.measurements import FIRST_POSITION, Point, StoredSeries
from phasewatch.store.models import Job, PullRequest, StoredRepository
from phasewatch.store.queue import jobs
from phasewatch.web.api import parameters
from phasewatch.web.dependencies import RepositoryDep, SessionDep

router = APIRouter(tags=["history"])

# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_COMMITS_FOUND = 50
_NAME_COLUMNS = ("workload", "variant", "metric", "phase")


class SeriesSummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    workload: str | None = Field(examples=["compile big.c"])
    variant: str | None
    subject: Subject
    metric: str = Field(examples=["instructions"])
    phase: str | None = Field(examples=["check"])
    phase_source: str | None
    suite: str | None
    testbed: str
    unit: str = Field(examples=["count"])
    threshold: float | None
    better: Direction = "lower"
    noise: float | None = Field(None, description="Its relative standard deviation among seeds.")


class HistoryPoint(BaseModel):
    sha: str
    committed_at: datetime
    value: Number = Field(examples=[1_173_865])
    samples: list[Number]
    unit: str = Field(examples=["count"])
    testbed: str


Period = tuple[datetime | None, datetime | None]
Keyed = tuple[tuple[int, int], HistoryPoint]


@router.get("/repos/{owner}/{name}/series")
def list_series(
    repository: RepositoryDep,
    session: SessionDep,
    pager: parameters.PagerDep,
    workload: parameters.WorkloadQuery = None,
    metric: parameters.MetricQuery = None,
    testbed: parameters.TestbedQuery = None,
) -> parameters.Page[SeriesSummary]:
    """Everything that has a history."""
    query = select(StoredSeries).where(parameters.named(workload, metric))
    query = query.filter_by(testbed=testbed) if testbed else query
    query = query.where(
        StoredSeries.repository_id == repository.id, StoredSeries.id > (pager.after() or (0,))[0]
    )
    found = session.scalars(query.order_by(StoredSeries.id).limit(pager.limit + 1)).all()
    page = pager.cut(found, lambda series: (series.id,))
    return parameters.Page(items=[SeriesSummary.model_validate(each) for each in page])


@router.get(
    "/repos/{owner}/{name}/history",
    response_model=parameters.Page[HistoryPoint],
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
def get_history(
    repository: RepositoryDep,
    session: SessionDep,
    pager: parameters.CommitPagerDep,
    choice: parameters.SeriesChoiceDep,
    phase: parameters.PhaseQuery = None,
    branch: Annotated[
        str | None, parameters.text("Another branch gives the pushes to its pull requests.", "main")
    ] = None,
    since: Annotated[
        parameters.Moment | None, Query(description="Commits from this time on.")
    ] = None,
    until: Annotated[
        parameters.Moment | None, Query(description="Commits before this time.")
    ] = None,
    format: Annotated[
        Literal["json", "csv"] | None, Query(description="`Accept: text/csv` also asks for CSV.")
    ] = None,
) -> Response:
    """One series over the default branch's commits, oldest first.

    Without a phase it is the total, and without a workload the compiler's own size or build time.
    """
    period = since, until
    if branch in (None, repository.default_branch):
        found = _on_default_branch(session, repository, choice, phase, period, pager)
    else:
        found = _on_pull_requests(session, repository, choice, phase, period, pager, branch)
    points = [point for _, point in pager.cut(found, lambda keyed: keyed[0])]
    accepts_csv = pager.request.headers.get("accept", "").startswith("text/csv")
    if format == "csv" or (accepts_csv and format is None):
        names = choice.workload, choice.variant, choice.metric, phase
        return Response(
            as_csv(names, points), headers=pager.response.headers, media_type="text/csv"
        )
    # Written here, since FastAPI would check each point again, in another thread.
    content = parameters.Page[HistoryPoint](items=points).model_dump_json()
    return Response(content, headers=pager.response.headers, media_type="application/json")


def _on_default_branch(
    session: Session,
    repository: StoredRepository,
    choice: parameters.SeriesChoice,
    phase: str | None,
    period: Period,
    pager: parameters.Pager,
) -> list[Keyed]:
    series = {each.id: each for each in choice.find(session, repository, phase=phase)}
    points = measurements.points(
        session,
        repository.id,
        list(series),
        *_during(StoredCommit.committed_at, period),
        after=pager.after() or (FIRST_POSITION, 0),
        limit=pager.limit + 1,
    )
    return [
        ((each.position, each.series_id), history_point(each, series[each.series_id]))
        for each in points
    ]


def history_point(point: Point, series: StoredSeries) -> HistoryPoint:
    about = {"unit": series.unit, "testbed": series.testbed}
    return HistoryPoint.model_validate(vars(point) | about)


def _on_pull_requests(
    session: Session,
    repository: StoredRepository,
    choice: parameters.SeriesChoice,
    phase: str | None,
    period: Period,
    pager: parameters.Pager,
    branch: str | None,
) -> list[Keyed]:
    """Each push is dated by its job, since its commit is not stored."""
    ours = {"repository_id": repository.id, "head_branch": branch, "is_fork": False}
    query = select(Job).where(
        Job.repository_id == repository.id,
        Job.pr.in_(select(PullRequest.number).filter_by(**ours)),
        Job.id > (pager.after() or (0,))[0],
        *(jobs.REPORTED, jobs.USUAL, *_during(Job.created_at, period)),
    )
    wanted = choice.workload, choice.variant, choice.metric, phase
    found: list[Keyed] = []
    for job in session.scalars(query.options(undefer(Job.comparison)).order_by(Job.id)):
        rows = {
            row.subject: row
            for row in (job.comparison.rows if job.comparison else ())
            if (row.workload, row.variant, row.metric, row.phase) == wanted
            and choice.testbed in (None, row.testbed)
        }
        if (subject := choice.subject_among(set(rows))) in rows:
            row = rows[subject]
            about = {"sha": job.head_sha, "committed_at": job.created_at, "samples": [row.head]}
            point = HistoryPoint.model_validate({**dict(row), **about, "value": row.head})
            found.append(((job.id, 0), point))
    return found


def _during(column: Mapped[datetime], period: Period) -> list[ColumnElement[bool]]:
    since, until = period
    return [*([column >= since] if since else []), *([column < until] if until else [])]


def as_csv(names: Sequence[str | None], points: Sequence[HistoryPoint]) -> str:
    def as_text(cell: str | None) -> str:
        return f"'{cell}" if cell and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell or ""

    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(["sha", "committed_at", "value", "unit", "testbed", *_NAME_COLUMNS])
    for each in points:
        texts = map(as_text, (each.unit, each.testbed, *names))
        writer.writerow([as_text(each.sha), each.committed_at.isoformat(), each.value, *texts])
    return output.getvalue()


@router.get("/repos/{owner}/{name}/compare", response_model=Comparison)
def compare_commits(
    repository: RepositoryDep,
    session: SessionDep,
    base: parameters.ShaQuery,
    head: parameters.ShaQuery,
    testbed: parameters.TestbedQuery = None,
) -> Response:
    """Any two measured commits, as the JSON of `phasewatch compare`. Times are not judged."""
    commits = [
        parameters.named_commit(session, repository, *pair)
        for pair in (("base", base), ("head", head))
    ]
    comparison = compare_stored(session, repository, commits, FUNCTIONS_KEPT, testbed)
    return Response(comparison.model_dump_json(), media_type="application/json")


def compare_stored(
    session: Session,
    repository: StoredRepository,
    commits: list[StoredCommit],
    functions_kept: int | None,
    testbed: str | None = None,
) -> Comparison:
    sides = measured_sides(session, commits, testbed)
    found = comparing.compare_sides(session, commits, sides, functions_kept)
    return found.comparison.model_copy(update={"notes": [*found.cautions, *found.comparison.notes]})


def measured_sides(
    session: Session, commits: list[StoredCommit], testbed: str | None
) -> list[RevisionResult]:
    stored = snapshots.stored_results(session, commits, testbed)
    for parameter, result in zip(("base", "head"), stored, strict=True):
        if not result.measurements:
            where = " on that testbed" if testbed else ""
            raise HTTPException(404, f"{parameter}: That commit has no measurements{where}.")
    return stored


class CommitSummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    sha: str
    title: str = Field(examples=["Warn about unused variables"])
    committed_at: datetime
    pull_request: int | None


@router.get("/repos/{owner}/{name}/commits")
def find_commits(
    repository: RepositoryDep,
    session: SessionDep,
    q: Annotated[str, parameters.text("A sha's start, a tag, `#PR`, or words.", "parser")] = "",
) -> parameters.Page[CommitSummary]:
    """The newest 50 measured commits that fit."""
    found = commit_names.search(session, repository.id, q.strip(), _COMMITS_FOUND)
    return parameters.Page(items=[CommitSummary.model_validate(each) for each in found])
