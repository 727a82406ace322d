"""Many series at once: everything that a commit has, or the recent values of all totals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import Session

from phasewatch.core import results
from phasewatch.core.noise import COMMITS_LEARNED_FROM, judged_totals, with_learned_thresholds
from phasewatch.core.records import Number, grouped
from phasewatch.core.results import RevisionInfo, RevisionResult, SeriesKey
from phasewatch.core.seeds import is_beyond
from phasewatch.store.history import snapshots
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.measurements import (
    FIRST_POSITION,
    StoredSeries,
    StoredValue,
    find_series,
    produced_at,
)
from phasewatch.store.history.testbeds import TestbedLink
from phasewatch.store.models import Job, Part
from phasewatch.store.profiles import results_of_part

# The very newest may have failed to build.
_COMMITS_ASKED_FOR_CUTS = 3
_VALUE = func.coalesce(StoredValue.real, StoredValue.whole)
_DESCRIBED = [
    column for column in StoredSeries.__table__.c if column.name in results.Measurement.model_fields
]


class CommitValue(NamedTuple):
    position: int
    commit_id: int
    value: float


def position_before_last(session: Session, repository_id: int, commits: int | None) -> int:
    """Where the newest so many stored commits begin."""
    query = select(StoredCommit.position).where(
        StoredCommit.repository_id == repository_id, StoredCommit.position.is_not(None)
    )
    found = commits and session.scalar(
        query.order_by(StoredCommit.position.desc()).offset(commits).limit(1)
    )
    return found or FIRST_POSITION


def totals(session: Session, repository_id: int) -> list[StoredSeries]:
    return find_series(session, repository_id, phase=None)


def values_since(
    session: Session, repository_id: int, series_ids: Sequence[int], position: int
) -> dict[int, list[CommitValue]]:
    """By series, oldest first."""
    return _by_series(session, _values_query(repository_id, series_ids, position))


def values_before(
    session: Session, repository_id: int, series_ids: Sequence[int], position: int, limit: int
) -> dict[int, list[CommitValue]]:
    """The last so many of each series, oldest first. It reads all, so it is for sparse ones."""
    query = _values_query(repository_id, series_ids, FIRST_POSITION)
    found = _by_series(session, query.where(StoredCommit.position < position))
    return {id: values[-limit:] for id, values in found.items()}


def values_around(
    session: Session, repository_id: int, position: int, commits: int
) -> dict[int, list[CommitValue]]:
    """Of each total, at so many measured commits up to this position, and as many after it."""
    measured = select(StoredCommit.id).where(
        StoredCommit.repository_id == repository_id,
        exists().where(StoredValue.commit_id == StoredCommit.id),
    )
    at = StoredCommit.position
    sides = (
        measured.where(at <= position).order_by(at.desc()),
        measured.where(at > position).order_by(at),
    )
    ids = [id for side in sides for id in session.scalars(side.limit(commits))]
    query = (
        select(StoredValue.series_id, at, StoredCommit.id, _VALUE)
        .join(StoredSeries, StoredValue.series_id == StoredSeries.id)
        .join(StoredCommit, StoredValue.commit_id == StoredCommit.id)
        .where(StoredSeries.phase.is_(None), StoredValue.commit_id.in_(ids))
    )
    return _by_series(session, query.order_by(at))


def _by_series(
    session: Session, query: Select[int, int | None, int, Any]
) -> dict[int, list[CommitValue]]:
    found: dict[int, list[CommitValue]] = {}
    for series_id, at, commit_id, value in session.connection().execute(query).all():
        found.setdefault(series_id, []).append(CommitValue(at or 0, commit_id, value))
    return found


def with_runtime(
    session: Session, series: StoredSeries, position: int
) -> dict[int, results.Measurement]:
    """By commit, the values from `position` on that tell the runtime's work apart."""
    query = _values_query(series.repository_id, [series.id], position)
    columns = StoredCommit.id, _VALUE, StoredValue.samples, StoredValue.evidence
    rows = query.with_only_columns(*columns).where(StoredValue.evidence.is_not(None))
    fields = {column.name: getattr(series, column.name) for column in _DESCRIBED}
    return {
        commit_id: _measurement(fields | {"samples": samples or (value,)}, evidence)
        for commit_id, value, samples, evidence in session.connection().execute(rows)
        if evidence and "runtime" in evidence
    }


def phases_at(
    session: Session, total: StoredSeries, commit_ids: Sequence[int]
) -> list[dict[str, float]]:
    """For each of the commits, the values of that total's phases."""
    shared = "repository_id", "workload", "variant", "subject", "metric", "testbed"
    query = (
        select(StoredSeries.phase, StoredValue.commit_id, _VALUE)
        .filter_by(**{name: getattr(total, name) for name in shared})
        .join(StoredValue)
        .where(StoredValue.commit_id.in_(commit_ids))
    )
    rows = session.execute(query).all()
    return [{phase: value for phase, at, value in rows if phase and at == id} for id in commit_ids]


def recent_values(
    session: Session, repository_id: int, wanted: Sequence[results.Series], commits: int
) -> dict[SeriesKey, list[float]]:
    keys = {(each.key, each.testbed) for each in wanted}
    stored = totals(session, repository_id)
    series = {each.id: each.key for each in stored if (each.key, each.testbed) in keys}
    since = position_before_last(session, repository_id, commits)
    query = _values_query(repository_id, list(series), since)
    found: dict[int, list[float]] = {id: [] for id in series}
    rows = session.connection().execute(query.with_only_columns(StoredValue.series_id, _VALUE))
    for series_id, value in rows.all():
        found[series_id].append(value)
    return {series[id]: values for id, values in found.items()}


def _values_query(
    repository_id: int, series_ids: Sequence[int], position: int
) -> Select[int, int | None, int, Any]:
    query = (
        select(StoredValue.series_id, StoredCommit.position, StoredCommit.id, _VALUE)
        .join(StoredCommit, StoredValue.commit_id == StoredCommit.id)
        .where(StoredValue.series_id.in_(series_ids))
        .order_by(StoredCommit.position)
    )
    if position == FIRST_POSITION:
        # Given an index of the commits, SQLite would look for every series at every commit.
        return query.where(StoredCommit.position.is_not(None))
    return query.where(
        StoredCommit.repository_id == repository_id, StoredCommit.position >= position
    )


def stored_results(
    session: Session, commits: Sequence[StoredCommit], testbed: str | None = None
) -> list[RevisionResult]:
    """Of a series on several testbeds, the newest that all commits share, unless one is named."""
    values = StoredValue.commit_id, StoredValue.whole, StoredValue.real, StoredValue.samples
    query = select(*values, StoredValue.evidence, *_DESCRIBED).join(
        StoredSeries, StoredValue.series_id == StoredSeries.id
    )
    query = query.where(StoredValue.commit_id.in_([each.id for each in commits]))
    query = query.where(StoredSeries.testbed == testbed) if testbed else query
    names = [column.name for column in _DESCRIBED]
    by_commit: dict[int, list[results.Measurement]] = {each.id: [] for each in commits}
    rows = session.connection().execute(query.order_by(StoredSeries.id)).all()
    for commit_id, whole, real, samples, evidence, *described in rows:
        fields = dict(zip(names, described, strict=True))
        # Times that were taken days apart, and not in turns, are shown but never judged.
        if fields["unit"] == "seconds":
            fields["threshold"] = samples = None
        fields["samples"] = samples or (real if whole is None else whole,)
        by_commit[commit_id].append(_measurement(fields, evidence))
    testbeds = [{each.testbed for each in own} for own in by_commit.values()]
    if any(len(each) > 1 for each in testbeds):
        # A phase goes with its total.
        wholes = [{(m.key[:-1], m.testbed) for m in own} for own in by_commit.values()]
        shared = set.intersection(*wholes)
        for commit_id, own in by_commit.items():
            ranked = sorted(own, key=lambda m: ((m.key[:-1], m.testbed) in shared, not m.phase))
            chosen = {each.key[:-1]: each.testbed for each in ranked}
            by_commit[commit_id] = [each for each in own if chosen[each.key[:-1]] == each.testbed]
    return [
        RevisionResult(
            revision=RevisionInfo(sha=commit.sha),
            measurements=by_commit[commit.id],
            details=_details(session, commit) or _uploaded_details(commit, by_commit[commit.id]),
        )
        for commit in commits
    ]


def stored_value(session: Session, series: StoredSeries, commit_id: int) -> results.Measurement:
    value = session.get_one(StoredValue, (series.id, commit_id))
    fields = {column.name: getattr(series, column.name) for column in _DESCRIBED}
    fields["samples"] = value.samples or (value.real if value.whole is None else value.whole,)
    return _measurement(fields, value.evidence)


def as_measurement(series: StoredSeries, samples: Sequence[Number]) -> results.Measurement:
    fields = {column.name: getattr(series, column.name) for column in _DESCRIBED}
    return _measurement(fields | {"samples": samples}, None)


def _measurement(of_series: dict[str, Any], evidence: dict[str, Any] | None) -> results.Measurement:
    """A count whose own noise is unknown is not exact in a series that is known to be noisy."""
    fields = of_series | (evidence or {})
    if fields["noise"] is not None and fields["phase"] is None:
        fields["repeats"] = not is_beyond(fields["noise"], fields["threshold"])
    if fields["repeats"] and "noise" not in (evidence or ()):
        fields["noise"] = None
    return results.Measurement.model_validate(fields)


def known_noise(session: Session, repository_id: int) -> dict[tuple[SeriesKey, str], float]:
    """By series, and by each id that a worker may know its testbed by."""
    links = session.scalars(select(TestbedLink).filter_by(repository_id=repository_id))
    linked = grouped(links, lambda link: link.continues)
    return {
        (series.key, testbed): series.noise
        for series in totals(session, repository_id)
        if series.noise is not None
        for testbed in (series.testbed, *(link.id for link in linked.get(series.testbed, ())))
    }


def known_cuts(
    session: Session, repository_id: int
) -> dict[tuple[str, str | None], dict[str, list[str]]]:
    """The discovered phases of the newest measured commits, by workload and variant."""
    newest = (
        select(StoredCommit.job_id)
        .filter_by(repository_id=repository_id)
        .where(StoredCommit.job_id.is_not(None), StoredCommit.position.is_not(None))
        .order_by(StoredCommit.position.desc())
    )
    cuts: dict[tuple[str, str | None], dict[str, list[str]]] = {}
    for job_id in reversed(session.scalars(newest.limit(_COMMITS_ASKED_FOR_CUTS)).all()):
        for result in filter(None, session.scalars(select(Part.result).filter_by(job_id=job_id))):
            details = (each for revision in result.revisions for each in revision.details)
            cuts |= {(d.workload, d.variant): d.discovered for d in details if d.discovered}
    return cuts


def _details(session: Session, commit: StoredCommit) -> list[results.WorkloadDetails]:
    parts = session.get_one(Job, commit.job_id).parts if commit.job_id else []
    measured = [result for part in parts for result in results_of_part(session, part)]
    return [each for result in measured for each in result.details]


def _uploaded_details(
    commit: StoredCommit, own: Sequence[results.Measurement]
) -> list[results.WorkloadDetails]:
    cases = dict.fromkeys((each.workload, each.variant) for each in own)
    return [
        results.WorkloadDetails(workload=workload, variant=variant, produced=produced)
        for workload, variant in cases
        if workload and (produced := produced_at(commit, workload, variant))
    ]


def with_thresholds(
    session: Session, repository_id: int, sides: Sequence[RevisionResult], parts: int = 1
) -> tuple[RevisionResult, RevisionResult]:
    """A base and a head with the thresholds that history taught. Their job has so many `parts`."""
    base, head = sides
    judged = judged_totals(base)
    history = snapshots.recent_values(session, repository_id, judged, COMMITS_LEARNED_FROM)
    return with_learned_thresholds(base, history, rows=parts * len(judged)), head
