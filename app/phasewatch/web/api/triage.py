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
from phasewatch.jobs.service import Service
from phasewatch.report.templating import render
from phasewatch.report.text_safety import printable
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


class TriagedShift(ShiftSummary):
    state: TriageState | None = Field(description="Null unless it is a regression.")


class FindingSummary(BaseModel):
    sha: str
    kind: ShiftKind
    title: str
    committed_at: datetime
    pull_request: int | None
    change: float | None = Field(description="That of its first shift.", examples=[0.102])
    state: TriageState | None = Field(description="`open` while any of its regressions is.")
    reason: str
    marked_by: str
    shifts: list[TriagedShift] = Field(description="The largest open regression comes first.")

    @classmethod
    def of(cls, finding: HistoryFinding) -> Self:
        status = finding.status or TriageStatus()
        return cls(
            **dict(CommitSummary.model_validate(finding.commit)),
            kind=finding.lead.kind,
            change=finding.lead.change,
            state=finding.status.state if finding.status else None,
            reason=status.reason,
            marked_by=status.by,
            shifts=[
                TriagedShift(
                    **dict(ShiftSummary.of(each.shift)),
                    state=each.status.state if each.status else None,
                )
                for each in finding.moved
            ],
        )


class Decision(Body):
    state: TriageState
    reason: str = Field(
        min_length=1, max_length=MAX_REASON_LENGTH, examples=["The new warning needs this pass."]
    )
    kind: ShiftKind = ShiftKind.STEP


class MetricChange(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    subject: Subject
    metric: str = Field(examples=["instructions"])
    better: Direction
    series: int
    change: float = Field(description="The geometric mean over its series.", examples=[0.012])


class SummaryOfPeriod(BaseModel):
    base: CommitSummary
    head: CommitSummary
    overall: list[MetricChange]
    left_out: int = Field(description="Series that `overall` cannot compare.")
    regressions: list[FindingSummary]
    improvements: list[FindingSummary]
    still_open: list[FindingSummary] = Field(description="Also those from before the period.")


@router.get("/repos/{owner}/{name}/regressions")
def list_regressions(
    repository: RepositoryDep,
    session: SessionDep,
    pager: PagerDep,
    state: Annotated[TriageState | None, Query(description="Only those in this state.")] = None,
) -> Page[FindingSummary]:
    """One for each commit, with all the series that it moved. The largest comes first."""
    found = triage.regressions(triage.findings(session, repository.id), state)
    seen, _ = pager.after() or (0, 0)
    page = pager.cut(list(enumerate(found, start=1))[seen:], lambda pair: pair[:1])
    return Page(items=[FindingSummary.of(each) for _, each in page])


@router.post("/repos/{owner}/{name}/regressions/{sha}/mark")
def mark_regression(
    viewer: WriterDep,
    repository: RepositoryDep,
    service: ServiceDep,
    sha: Annotated[str, Path(pattern=STORABLE, description="Its commit.", examples=["8fd73db"])],
    decision: Decision,
) -> FindingSummary:
    """Marks a commit's regressions as accepted, fixed or noise, or opens them again."""
    return mark(service, repository, sha, decision, viewer.must_write(repository.full_name))


def mark(
    service: Service, repository: StoredRepository, sha: str, decision: Decision, by: str
) -> FindingSummary:
    with service.changing(repository.id) as session:

        def find() -> HistoryFinding:
            every = triage.regressions(triage.findings(session, repository.id))
            of_kind = [each for each in every if each.lead.kind is decision.kind]
            found = [each for each in of_kind if each.commit.sha == sha]
            found = found or [each for each in of_kind if each.commit.sha.startswith(sha.lower())]
            if len(found) != 1:
                raise HTTPException(404, "sha: That is not the commit of one regression.")
            return found[0]

        triage.decide(session, find(), TriageStatus(decision.state, printable(decision.reason), by))
        session.expire_all()
        return FindingSummary.of(find())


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
        **{name: list(map(FindingSummary.of, getattr(summary, name))) for name in lists},
    )


def summary_of(
    session: Session, repository: StoredRepository, period: RangeChoice
) -> PeriodSummary | None:
    if not period.is_given:
        for newest in measured_commits(session, repository.id, limit=1):
            period = RangeChoice(since=newest.committed_at - _USUAL_PERIOD)
    first, last = period.positions(session, repository)
    # What a base itself changed is not part of it.
    return summarise(session, repository.id, first if period.base else first - 1, last)


def as_markdown(summary: PeriodSummary, addresses: Addresses) -> str:
    return render("summary.md.j2", summary=summary, addresses=addresses)
