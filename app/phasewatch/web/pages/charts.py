"""What the pages with a chart share: the points of a range, and the data that chart.js draws."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from fastapi import Query
from sqlalchemy.orm import Session

from phasewatch.core.records import Number
from phasewatch.report.text_safety import printable, shorten
from phasewatch.store.history import measurements
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.measurements import Point
from phasewatch.store.models import StoredRepository
from phasewatch.web.api.parameters import RangeChoice

MAX_COMMITS = 10_000
USUAL_COMMITS = 200
_NAME_LENGTH = 60

LastCommits = Annotated[int, Query(ge=2, le=MAX_COMMITS)]
Values = Sequence[Number | None]


def points_in(
    session: Session,
    repository: StoredRepository,
    series_ids: Sequence[int],
    period: RangeChoice,
    last: int | None,
) -> list[Point]:
    """Oldest first, of the `last` commits in the range that have any."""
    inside = StoredCommit.position.between(*period.positions(session, repository))
    limit = last and last * len(series_ids)
    found = measurements.points(
        session, repository.id, series_ids, inside, limit=limit, newest_first=True
    )
    kept = set(list(dict.fromkeys(each.position for each in found))[:last])
    return [each for each in reversed(found) if each.position in kept]


def by_commit(points: Sequence[Point]) -> list[Point]:
    return list({each.position: each for each in points}.values())


def values_of(points: Sequence[Point], series_id: int, commits: Sequence[Point]) -> Values:
    own = {each.position: each.value for each in points if each.series_id == series_id}
    return [own.get(each.position) for each in commits]


def chart_data(
    unit: str,
    commits: Sequence[Point],
    lines: Sequence[tuple[str, Values]],
    layers: Mapping[str, Values] | None = None,
    shifts: Sequence[str] = (),
) -> dict[str, Any]:
    def named(pairs: Sequence[tuple[str, Values]]) -> list[tuple[str, Values]]:
        return [(shorten(printable(name), _NAME_LENGTH), values) for name, values in pairs]

    return {
        "unit": unit,
        "commits": [
            [each.sha, each.committed_at.date().isoformat(), each.title] for each in commits
        ],
        "lines": named(lines),
        "layers": named(list((layers or {}).items())),
        "shifts": shifts,
    }
