"""The page that finds series, and lays them over each other as percentages."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from phasewatch.report.labels import series_label
from phasewatch.report.terminal import plain_line
from phasewatch.store.history import snapshots
from phasewatch.store.history.measurements import StoredSeries
from phasewatch.web.api.parameters import RangeChoiceDep
from phasewatch.web.dependencies import RepositoryDep, SessionDep
from phasewatch.web.pages import charts
from phasewatch.web.pages.rendering import PageNumber, Slice, page

router = APIRouter()

# As many as chart.js has colours.
MAX_LINES = 8
_OFFERED = 50


def matching(series: Iterable[StoredSeries], text: str) -> list[StoredSeries]:
    """Those whose names have every word, as they are stored or as a page shows them."""

    def names(each: StoredSeries) -> str:
        whose = "" if each.workload else "the compiler itself"
        shown = plain_line(series_label(snapshots.as_measurement(each, [0])))
        return " ".join(
            filter(None, (*each.key, each.suite, each.testbed, whose, shown))
        ).casefold()

    words = text.casefold().split()
    named = ((each, names(each) if words else "") for each in series)
    return [each for each, own in named if all(word in own for word in words)]


@router.get("/repos/{owner}/{name}/overlay")
def show_overlay(
    request: Request,
    repository: RepositoryDep,
    session: SessionDep,
    period: RangeChoiceDep,
    series: Annotated[list[int] | None, Query(max_length=100)] = None,
    q: str = "",
    last: charts.LastCommits = charts.USUAL_COMMITS,
    series_page: PageNumber = 1,
) -> HTMLResponse:
    totals = {each.id: each for each in snapshots.totals(session, repository.id)}
    chosen = [totals[id] for id in dict.fromkeys(series or ()) if id in totals][:MAX_LINES]
    testbeds = Counter(each.key for each in totals.values())

    def label(each: StoredSeries) -> str:
        name = plain_line(series_label(snapshots.as_measurement(each, [0])))
        return f"{name} on {each.testbed}" if testbeds[each.key] > 1 else name

    last = charts.MAX_COMMITS if period.is_given else last
    points = charts.points_in(session, repository, [each.id for each in chosen], period, last)
    commits = charts.by_commit(points)
    lines = [(label(s), _in_percent(charts.values_of(points, s.id, commits))) for s in chosen]
    offered = [each for each in matching(totals.values(), q) if each not in chosen]
    return page(
        request,
        "overlay",
        repository=repository,
        chosen=chosen,
        is_full=len(chosen) == MAX_LINES,
        offered=Slice.of(offered, "series_page", series_page, _OFFERED),
        label=label,
        last=last,
        chart=charts.chart_data("percent", commits, lines),
    )


def _in_percent(values: charts.Values) -> charts.Values:
    """Of the first in the range that is not zero."""
    first = next(filter(None, values), None)
    return [
        None if each is None or not first else 100 * (each - first) / abs(first) for each in values
    ]
