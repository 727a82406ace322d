"""Many series at once: everything that a commit has, or the recent values of all totals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Row, Select, func, select
from sqlalchemy.orm import Session

from phasewatch.core import results
from phasewatch.core.results import RevisionInfo, RevisionResult, SeriesKey
from phasewatch.store.history import FIRST_POSITION, Commit, Measurement, Series
from phasewatch.store.models import Job

_VALUE = func.coalesce(Measurement.real, Measurement.whole)
_DESCRIBED = [
    column for column in Series.__table__.c if column.name in results.Measurement.model_fields
]


class Value(NamedTuple):
    position: int
    commit_id: int
    value: float


def position_before_last(session: Session, repository_id: int, commits: int | None) -> int:
    """Where the newest so many stored commits begin."""
    query = select(Commit.position).where(
        Commit.repository_id == repository_id, Commit.position.is_not(None)
    )
    found = commits and session.scalar(
        query.order_by(Commit.position.desc()).offset(commits).limit(1)
    )
    return found or FIRST_POSITION


def totals(session: Session, repository_id: int) -> list[Series]:
    return list(session.scalars(select(Series).filter_by(repository_id=repository_id, phase=None)))


def values_since(
    session: Session, repository_id: int, series_ids: Sequence[int], position: int
) -> dict[int, list[Value]]:
    """By series, oldest first."""
    rows = session.connection().execute(
        select(Measurement.series_id, Commit.position, Commit.id, _VALUE)
        .join(Commit, Measurement.commit_id == Commit.id)
        .where(
            Commit.repository_id == repository_id,
            Commit.position >= position,
            Measurement.series_id.in_(series_ids),
        )
        .order_by(Commit.position)
    )
    found: dict[int, list[Value]] = {}
    for series_id, at, commit_id, value in rows:
        found.setdefault(series_id, []).append(Value(at or 0, commit_id, value))
    return found


def recent_values(
    session: Session, repository_id: int, wanted: Sequence[results.Series], commits: int
) -> dict[SeriesKey, list[float]]:
    keys = {(each.key, each.testbed) for each in wanted}
    series = {
        each.id: each.key
        for each in totals(session, repository_id)
        if (each.key, each.testbed) in keys
    }
    since = position_before_last(session, repository_id, commits)
    found = values_since(session, repository_id, list(series), since)
    return {series[id]: [each.value for each in values] for id, values in found.items()}


def measurements_query(commit_ids: Sequence[int]) -> Select[Any]:
    values = Measurement.commit_id, Measurement.whole, Measurement.real, Measurement.samples
    query = select(*_DESCRIBED, *values).join(Measurement, Measurement.series_id == Series.id)
    return query.where(Measurement.commit_id.in_(commit_ids)).order_by(Series.id)


def stored_results(
    session: Session, commits: Sequence[Commit], *, with_details: bool
) -> list[RevisionResult]:
    """Where a series was measured on several testbeds, one that all the commits share wins."""
    rows = session.connection().execute(measurements_query([each.id for each in commits])).all()
    by_commit = {each.id: [row for row in rows if row.commit_id == each.id] for each in commits}
    shared = set.intersection(*({row.testbed for row in own} for own in by_commit.values()))
    stored = []
    for commit in commits:
        own = sorted(by_commit[commit.id], key=lambda row: row.testbed in shared)
        job = session.get(Job, commit.job_id) if commit.job_id and with_details else None
        measured = [part.result.revisions[-1] for part in job.parts if part.result] if job else []
        stored.append(
            RevisionResult(
                revision=RevisionInfo(sha=commit.sha),
                measurements=list({each.key: each for each in map(_measurement, own)}.values()),
                details=[each for result in measured for each in result.details],
            )
        )
    return stored


def _measurement(row: Row[Any]) -> results.Measurement:
    fields = row._asdict()
    value = row.real if row.whole is None else row.whole
    # Times that were taken days apart, and not in turns, are shown but never judged.
    if row.unit == "seconds":
        fields |= {"threshold": None, "samples": None}
    return results.Measurement.model_validate(fields | {"samples": fields["samples"] or [value]})
