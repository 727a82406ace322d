"""The route for the shifts found in history."""

from datetime import datetime
from typing import Annotated, Self

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from sqlalchemy import tuple_

from phasewatch.core.verdicts import Verdict
from phasewatch.store.history import shifts
from phasewatch.store.history.shifts import AFTER, Coincidence, ShiftKind, StoredShift
from phasewatch.web.api import parameters
from phasewatch.web.api.history import SeriesSummary
from phasewatch.web.api.parameters import CommitPagerDep, Page
from phasewatch.web.dependencies import RepositoryDep, SessionDep

router = APIRouter(tags=["history"])


class ShiftSummary(BaseModel):
    series: SeriesSummary
    kind: ShiftKind
    sha: str = Field(description="The first measured commit at the new level, or a drift's end.")
    title: str
    committed_at: datetime
    before_sha: str = Field(description="The last one at the old level, or a drift's start.")
    commits_between: int = Field(description="How many unmeasured ones, at least.", examples=[0])
    blamed: bool = Field(False, description="Whether `sha` itself is known to have made the step.")
    surely_before_sha: str | None = Field(
        None, description="If noise leaves its place open: it lies after this commit."
    )
    surely_after_sha: str | None = Field(None, description="And no later than this one.")
    before: float
    after: float
    change: float | None = Field(examples=[0.102])
    coincides_with: Coincidence | None
    verdict: Verdict = Field(
        Verdict.INCONCLUSIVE, description="`inconclusive` if it coincides with something."
    )

    @classmethod
    def of(cls, shift: StoredShift) -> Self:
        return cls(
            series=SeriesSummary.model_validate(shift.series),
            kind=shift.kind,
            sha=shift.after.sha,
            title=shift.after.title,
            committed_at=shift.after.committed_at,
            before_sha=shift.before.sha,
            commits_between=shift.commits_between,
            surely_before_sha=shift.surely_before.sha if shift.surely_before else None,
            surely_after_sha=shift.surely_after.sha if shift.surely_after else None,
            before=shift.before_value,
            after=shift.after_value,
            change=shift.change,
            coincides_with=shift.coincides_with,
            blamed=shift.is_blamed,
            verdict=shift.verdict,
        )


@router.get("/repos/{owner}/{name}/shifts")
def list_shifts(
    repository: RepositoryDep,
    session: SessionDep,
    pager: CommitPagerDep,
    workload: parameters.WorkloadQuery = None,
    metric: parameters.MetricQuery = None,
    kind: Annotated[ShiftKind | None, Query(description="Only steps, or only drift.")] = None,
) -> Page[ShiftSummary]:
    """The lasting changes of the totals, newest first."""
    conditions = [parameters.named(workload, metric), *([StoredShift.kind == kind] if kind else [])]
    if after := pager.after():
        conditions.append(tuple_(AFTER.position, shifts.PLACE_IN_COMMIT) < after)
    found = shifts.newest_first(session, repository.id, *conditions, limit=pager.limit + 1)
    page = pager.cut(found, lambda each: (each.after.position or 0, each.place_in_commit))
    return Page(items=[ShiftSummary.of(each) for each in page])
