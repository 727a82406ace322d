"""The page of one series over time, stacked by phase."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from phasewatch.core.metrics import metric_named
from phasewatch.core.records import Number
from phasewatch.store.history import measurements, shifts
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.measurements import Point, StoredSeries, StoredValue
from phasewatch.store.history.shifts import AFTER, StoredShift
from phasewatch.web.api.history import as_csv, history_point
from phasewatch.web.api.parameters import (
    LAST_POSITION,
    PhaseQuery,
    RangeChoice,
    RangeChoiceDep,
    SeriesChoiceDep,
    text,
)
from phasewatch.web.dependencies import RepositoryDep, SessionDep
from phasewatch.web.pages import charts
from phasewatch.web.pages.rendering import PageNumber, Slice, page

router = APIRouter()

_LAYERS = 7
_TABLE_ROWS = 50
_EVERYTHING = RangeChoice()


@router.get("/repos/{owner}/{name}/series")
def show_series(
    request: Request,
    repository: RepositoryDep,
    session: SessionDep,
    choice: SeriesChoiceDep,
    phase: PhaseQuery = None,
    last: charts.LastCommits = charts.USUAL_COMMITS,
    stacked: bool = True,
    period: Annotated[RangeChoice, Depends()] = _EVERYTHING,
    values_page: PageNumber = 1,
    around: Annotated[str | None, text("A commit to have in view.", "8fd73db")] = None,
) -> HTMLResponse:
    family = choice.find(session, repository)
    own = {each.id: each for each in family if each.phase == (phase or None)}
    if not own:
        raise HTTPException(404, "There is no such series.")
    last = charts.MAX_COMMITS if period.is_given else last
    points = charts.points_in(session, repository, list(own), period, last)
    if around and not period.is_given and all(each.sha != around for each in points):
        until = charts.points_in(
            session, repository, list(own), RangeChoice(head=around), last // 2
        )
        after = (until[-1].position + 1, 0) if until else (LAST_POSITION, 0)
        points = until + measurements.points(
            session, repository.id, list(own), after=after, limit=last // 2
        )
    commits = charts.by_commit(points)
    drawn = [own[id] for id in dict.fromkeys(each.series_id for each in points)]
    parts = [e for e in family if e.phase and e.testbed in {each.testbed for each in drawn}]
    ranked = _ranked(session, parts, commits)
    can_stack = len(drawn) == 1 and not phase and metric_named(choice.metric).adds_up
    lines = [
        (s.testbed if drawn[1:] else phase or "total", charts.values_of(points, s.id, commits))
        for s in drawn
    ]
    ends = (commits[0].position, commits[-1].position) if commits else (0, 0)
    in_view = StoredShift.series_id.in_(own), AFTER.position.between(*ends)
    found = shifts.newest_first(session, repository.id, *in_view)
    layers = _layers(session, ranked, commits) if stacked and can_stack else None
    steps = [each.after.sha for each in found if each.kind == "step"]
    series = next(iter(own.values()))
    return page(
        request,
        "series",
        repository=repository,
        series=series,
        last=last,
        stacked=stacked,
        can_stack=can_stack,
        phases=list(dict.fromkeys(each.phase for each in ranked)),
        testbeds={id: each.testbed for id, each in own.items()},
        is_mixed=len(drawn) > 1,
        chart=charts.chart_data(series.unit, commits, lines, layers, steps),
        rows=Slice.of(_with_previous(points)[::-1], "values_page", values_page, _TABLE_ROWS),
        shifts=found,
    )


@router.get("/repos/{owner}/{name}/series.csv")
def download_series(
    repository: RepositoryDep,
    session: SessionDep,
    choice: SeriesChoiceDep,
    period: RangeChoiceDep,
    phase: PhaseQuery = None,
) -> Response:
    own = {each.id: each for each in choice.find(session, repository, phase=phase or None)}
    points = charts.points_in(session, repository, list(own), period, None)
    rows = [history_point(each, own[each.series_id]) for each in points]
    content = as_csv((choice.workload, choice.variant, choice.metric, phase), rows)
    return Response(content, headers={"Cache-Control": "no-store"}, media_type="text/csv")


def _with_previous(points: Sequence[Point]) -> list[tuple[Point, Point | None]]:
    """The one before it on the same testbed."""
    previous: dict[int, Point] = {}
    pairs = []
    for point in points:
        pairs.append((point, previous.get(point.series_id)))
        previous[point.series_id] = point
    return pairs


def _ranked(
    session: Session, phases: Sequence[StoredSeries], commits: Sequence[Point]
) -> list[StoredSeries]:
    """By their largest value anywhere in view, so that one which was renamed stays."""
    if not (phases and commits):
        return []
    by_id = {each.id: each for each in phases}
    largest = func.max(func.coalesce(StoredValue.real, StoredValue.whole))
    query = (
        select(StoredValue.series_id)
        .join(StoredCommit)
        .where(StoredValue.series_id.in_(by_id))
        .where(StoredCommit.position.between(commits[0].position, commits[-1].position))
        .group_by(StoredValue.series_id)
    )
    return [
        by_id[id] for id in session.scalars(query.order_by(largest.desc(), StoredValue.series_id))
    ]


def _layers(
    session: Session, ranked: Sequence[StoredSeries], commits: Sequence[Point]
) -> dict[str, list[Number]]:
    """The largest phases, and one layer for all that the total has beyond them."""
    if not ranked:
        return {}
    inside = StoredCommit.position.between(commits[0].position, commits[-1].position)
    ids = [each.id for each in ranked[:_LAYERS]]
    points = measurements.points(session, ranked[0].repository_id, ids, inside)
    layers = {
        each.phase or "": [value or 0 for value in charts.values_of(points, each.id, commits)]
        for each in ranked[:_LAYERS]
    }
    if len(ranked) > _LAYERS:
        drawn = map(sum, zip(*layers.values(), strict=True))
        rest = [max(0, point.value - below) for point, below in zip(commits, drawn, strict=True)]
        layers[f"{len(ranked) - _LAYERS:,} more"] = rest
    return layers
