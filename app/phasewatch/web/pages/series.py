"""The page of one series over time, stacked by phase."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import HTMLResponse
from sqlalchemy.orm import Session

from phasewatch.core.metrics import metric_named
from phasewatch.core.records import Number, grouped
from phasewatch.core.verdicts import relative_change
from phasewatch.report.text_safety import printable, shorten
from phasewatch.store.history import measurements, shifts
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.measurements import Point, StoredSeries
from phasewatch.store.history.shifts import StoredShift
from phasewatch.web.api.parameters import PhaseQuery, SeriesChoiceDep
from phasewatch.web.dependencies import RepositoryDep, SessionDep
from phasewatch.web.pages.rendering import page

router = APIRouter()

_LAYERS = 7
_PHASES_LISTED = 200
_TABLE_ROWS = 100


@router.get("/repos/{owner}/{name}/series")
def show_series(
    request: Request,
    repository: RepositoryDep,
    session: SessionDep,
    choice: SeriesChoiceDep,
    phase: PhaseQuery = None,
    last: Annotated[int, Query(ge=2, le=10_000)] = 200,
    stacked: bool = True,
) -> HTMLResponse:
    family = {each.id: each for each in choice.find(session, repository)}
    lines = [each for each in family.values() if each.phase == (phase or None)]
    if not lines:
        raise HTTPException(404, "There is no such series.")
    line_ids = [each.id for each in lines]
    newest = measurements.points(session, repository.id, line_ids, limit=last, newest_first=True)
    # One point a commit: where it has several testbeds, the newest one's.
    points = list({each.position: each for each in reversed(newest)}.values())
    latest = _phase_points(session, repository.id, family, points[-1:])
    ranked = [name for name, _ in Counter({n: v[-1] or 0 for n, v in latest.items()}).most_common()]
    layers = {}
    if stacked and not phase and metric_named(choice.metric).adds_up:
        drawn = [None, *ranked[:_LAYERS]]
        shown = {id: each for id, each in family.items() if (each.phase or None) in drawn}
        layers = _layers(_phase_points(session, repository.id, shown, points), ranked, points)
    found = shifts.newest_first(
        session, repository.id, StoredShift.series_id.in_(line_ids), limit=200
    )
    chart = {
        "unit": lines[0].unit,
        "name": shorten(printable(phase or "total"), 40),
        "values": [each.value for each in points],
        "layers": [[shorten(printable(name), 40), values] for name, values in layers.items()],
        "commits": [[p.sha, p.committed_at.date().isoformat(), p.title] for p in points],
        "shifts": [each.after.sha for each in found if each.kind == "step"],
    }
    changes = [None, *(relative_change(a.value, b.value) for a, b in pairwise(points))]
    return page(
        request,
        "series",
        repository=repository,
        series=lines[0],
        query={**vars(choice), "phase": phase or None, "last": last, "stacked": int(stacked)},
        phases=ranked[:_PHASES_LISTED],
        testbeds=sorted({each.testbed for each in lines}),
        chart=chart,
        rows=list(zip(points, changes, strict=False))[::-1][:_TABLE_ROWS],
        shifts=found,
    )


def _phase_points(
    session: Session, repository_id: int, family: dict[int, StoredSeries], points: Sequence[Point]
) -> dict[str, list[Number | None]]:
    """Each phase's value at each of `points`, on that point's testbed."""
    if not points:
        return {}
    ids = [id for id, each in family.items() if each.phase]
    found = measurements.points(
        session, repository_id, ids, StoredCommit.position >= points[0].position
    )
    by_phase = grouped(found, lambda each: family[each.series_id].phase or "")
    places = [(each.position, family[each.series_id].testbed) for each in points]
    return {
        name: [values.get(place) for place in places]
        for name, own in by_phase.items()
        for values in [{(p.position, family[p.series_id].testbed): p.value for p in own}]
    }


def _layers(
    phases: dict[str, list[Number | None]], ranked: Sequence[str], points: Sequence[Point]
) -> dict[str, list[Number]]:
    """The largest phases, and one layer for all that the total has beyond them."""
    layers = {name: [value or 0 for value in phases[name]] for name in ranked if name in phases}
    if len(ranked) > _LAYERS:
        drawn = map(sum, zip(*layers.values(), strict=True))
        rest = [max(0, point.value - below) for point, below in zip(points, drawn, strict=True)]
        layers[f"{len(ranked) - _LAYERS:,} more"] = rest
    return layers
