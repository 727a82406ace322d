"""Routes for regressions, for marking them, and for the summary of a period."""

from datetime import datetime, timedelta
from typing import Annotated, Literal, Self

from fastapi import APIRouter, HTTPException, Path, Query, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from phasewatch.core.metrics import Direction
from phasewatch.core.results import Subject
from phasewatch.jobs.history import triage
from phasewatch.jobs.history.links import Addresses
from phasewatch.jobs.history.summary import PeriodSummary, summarise
from phasewatch.jobs.history.triage import HistoryFinding, TriageStatus
from phasewatch.report.templating import render
from phasewatch.report.text_safety import printable
from phasewatch.store.history import findings
from phasewatch.store.history.dates import believable_date
from phasewatch.store.history.findings import StoredFinding
from phasewatch.store.history.marks import TriageState
from phasewatch.store.history.measurements import measured_commits
from phasewatch.store.history.shifts import ShiftKind
from phasewatch.store.models import StoredRepository
from phasewatch.web.api.history import CommitSummary
from phasewatch.web.api.parameters import Body, Page, PagerDep, RangeChoice, RangeChoiceDep
from phasewatch.web.api.shifts import ShiftSummary
from phasewatch.web.dependencies import STORABLE, RepositoryDep, ServiceDep, SessionDep, WriterDep

router = APIRouter(tags=["triage"])

MAX_REASON_LENGTH = 500
_USUAL_PERIOD = timedelta(days=7)

FindingId = Annotated[str, Path(pattern=STORABLE, description="Its id.", examples=["4f0c9a1be27d"])]


class TriagedShift(ShiftSummary):
    state: TriageState | None = Field(description="Null unless it is a regression.")


class MarkSummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    state: TriageState
    reason: str
    marked_by: str
    marked_at: datetime


class FindingSummary(BaseModel):
    id: str = Field(description="It stays, also if `sha` moves.", examples=["4f0c9a1be27d"])
    sha: str = Field(description="The likeliest cause, or a drift's end.")
    blamed: bool = Field(description="Whether `sha` itself is known to be the cause.")
    before_sha: str = Field(description="The cause lies after this commit.")
    last_sha: str = Field(description="And no later than this one.")
    kind: ShiftKind
    title: str
    committed_at: datetime
    pull_request: int | None
    change: float | None = Field(description="That of its first shift.", examples=[0.102])
    state: TriageState | None = Field(description="`open` while any of its regressions is.")
    reason: str
    marked_by: str
    marks: list[MarkSummary] = Field(description="All that were ever made, oldest first.")
    shifts: list[TriagedShift] = Field(description="The largest open regression comes first.")

    @classmethod
    def of(cls, finding: HistoryFinding) -> Self:
        status = finding.status or TriageStatus()
        return cls(
            **dict(CommitSummary.model_validate(finding.commit)),
            id=finding.stored.key,
            blamed=finding.is_blamed,
            before_sha=finding.suspects.before.sha,
            last_sha=finding.suspects.last.sha,
            marks=[MarkSummary.model_validate(each) for each in finding.marks],
            kind=finding.lead.kind,
            change=finding.lead.change,
            state=finding.status.state if finding.status else None,
            reason=status.reason,
            marked_by=status.by,
            shifts=[
                TriagedShift(**dict(ShiftSummary.of(each)), state=each.state)
                for each in finding.shifts
            ],
        )


class Decision(Body):
    state: Literal["open", "accepted", "fixed", "noise"]
    reason: str = Field(
        min_length=1, max_length=MAX_REASON_LENGTH, examples=["The new warning needs this pass."]
    )


class DecisionAtCommit(Decision):
    kind: ShiftKind = ShiftKind.STEP


class MetricChange(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    subject: Subject
    metric: str = Field(examples=["instructions"])
    better: Direction
    of_build: bool = Field(description="Whether it is the compiler's own build time or size.")
    series: int
    change: float = Field(description="The geometric mean over its series.", examples=[0.012])
    unconfirmed: int = Field(description="Noisy series whose level rests on one value that jumped.")


class SummaryOfPeriod(BaseModel):
    base: CommitSummary
    head: CommitSummary
    overall: list[MetricChange]
    left_out: int = Field(description="Series that `overall` cannot compare.")
    regressions: list[FindingSummary]
    improvements: list[FindingSummary]
    still_open: list[FindingSummary] = Field(description="Also the 20 largest from before it.")
    open_from_before: int = Field(description="How many are open from before it, in all.")


@router.get("/repos/{owner}/{name}/regressions")
def list_regressions(
    repository: RepositoryDep,
    session: SessionDep,
    pager: PagerDep,
    state: Annotated[
        TriageState | None, Query(description="By default, all but the withdrawn.")
    ] = None,
) -> Page[FindingSummary]:
    """One for each cause, with all the series that it moved. The largest comes first."""
    seen, _ = pager.after() or (0, 0)
    wanted = StoredFinding.state == state if state else StoredFinding.state != TriageState.WITHDRAWN
    found = findings.listed(session, repository.id, wanted, skip=seen, limit=pager.limit + 1)
    page = pager.cut(list(enumerate(found, start=seen + 1)), lambda pair: pair[:1])
    return Page(items=[FindingSummary.of(HistoryFinding.of(each)) for _, each in page])


@router.get("/repos/{owner}/{name}/findings/{id}")
def get_finding(repository: RepositoryDep, session: SessionDep, id: FindingId) -> FindingSummary:
    """If it proved to be part of another finding, that one."""
    return FindingSummary.of(HistoryFinding.of(finding_with(session, repository, id)))


@router.post("/repos/{owner}/{name}/findings/{id}/mark")
def mark_finding(
    viewer: WriterDep,
    repository: RepositoryDep,
    service: ServiceDep,
    id: FindingId,
    decision: Decision,
) -> FindingSummary:
    """Marks its regressions as accepted, fixed or noise, or opens them again."""
    by = viewer.must_write(repository.full_name)
    with service.changing(repository.id) as session:
        return mark(session, finding_with(session, repository, id), decision, by)


@router.post("/repos/{owner}/{name}/regressions/{sha}/mark")
def mark_regression(
    viewer: WriterDep,
    repository: RepositoryDep,
    service: ServiceDep,
    sha: Annotated[
        str,
        Path(pattern=STORABLE, description="A commit that it may lie at.", examples=["8fd73db"]),
    ],
    decision: DecisionAtCommit,
) -> FindingSummary:
    """The same, for the regression at a commit."""
    by = viewer.must_write(repository.full_name)
    with service.changing(repository.id) as session:
        if (found := triage.regression_at(session, repository.id, sha, decision.kind)) is None:
            raise HTTPException(404, "sha: That is not the commit of one regression. Use its id.")
        return mark(session, found, decision, by)


def finding_with(session: Session, repository: StoredRepository, id: str) -> StoredFinding:
    if (found := findings.by_key(session, repository.id, printable(id))) is None:
        raise HTTPException(404, "There is no such finding.")
    return found


def mark(session: Session, finding: StoredFinding, decision: Decision, by: str) -> FindingSummary:
    if finding.state is None:
        raise HTTPException(409, "That finding is no regression, so it cannot be marked.")
    status = TriageStatus(TriageState(decision.state), printable(decision.reason), by)
    triage.decide(session, finding, status)
    return FindingSummary.of(HistoryFinding.of(finding))


@router.get(
    "/repos/{owner}/{name}/summary",
    response_model=SummaryOfPeriod,
    responses={200: {"content": {"text/markdown": {"schema": {"type": "string"}}}}},
)
def get_summary(
    repository: RepositoryDep,
    session: SessionDep,
    service: ServiceDep,
    period: RangeChoiceDep,
    format: Annotated[
        Literal["json", "markdown"], Query(description="Markdown to paste.")
    ] = "json",
) -> Response | SummaryOfPeriod:
    """What changed in a range, by default the week up to the newest measured commit."""
    if (summary := summary_of(session, repository, period)) is None:
        raise HTTPException(404, "No commit in that range was measured.")
    if format == "markdown":
        text = as_markdown(summary, Addresses(service, repository))
        return PlainTextResponse(text, media_type="text/markdown")
    lists = ("regressions", "improvements", "still_open")
    return SummaryOfPeriod(
        base=CommitSummary.model_validate(summary.base),
        head=CommitSummary.model_validate(summary.head),
        overall=[MetricChange.model_validate(each) for each in summary.overall],
        left_out=summary.left_out,
        open_from_before=summary.count_from_before,
        **{name: list(map(FindingSummary.of, getattr(summary, name))) for name in lists},
    )


def summary_of(
    session: Session, repository: StoredRepository, period: RangeChoice
) -> PeriodSummary | None:
    if not period.is_given:
        for newest in measured_commits(session, repository.id, limit=1):
            period = RangeChoice(since=believable_date(session, newest) - _USUAL_PERIOD)
    first, last = period.positions(session, repository)
    # What a base itself changed is not part of it.
    return summarise(session, repository.id, first if period.base else first - 1, last)


def as_markdown(summary: PeriodSummary, addresses: Addresses) -> str:
    return render("summary.md.j2", summary=summary, addresses=addresses)
