"""Stores history that was read from other tools' files."""

from collections.abc import Mapping, Sequence

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from phasewatch.imports.former_names import as_imported_now
from phasewatch.imports.records import ImportedCommit, with_samples_joined
from phasewatch.report.text_safety import printable, shorten
from phasewatch.store import repositories
from phasewatch.store.columns import utc_now
from phasewatch.store.history import measurements
from phasewatch.store.history.commits import (
    StoredCommit,
    add_commit,
    place_imported,
    sequence_of,
    stored_shas,
)
from phasewatch.store.history.marks import Mark
from phasewatch.store.history.measurements import StoredSeries, StoredValue
from phasewatch.store.history.shifts import StoredShift
from phasewatch.store.history.snapshots import as_measurement

_IMPORTED_TESTBEDS = ("dmd", "github-action-benchmark ", "lnt ")


def store_imported(
    session: Session, full_name: str, commits: Sequence[ImportedCommit], *, private: bool
) -> tuple[int, int]:
    """Returns the repository's id and how many commits were new to it."""
    repository = repositories.named_or_new(session, full_name, private=private)
    adopt_former_series(session, repository.id)
    commits = with_samples_joined(commits)
    known = stored_shas(session, repository.id)
    new: dict[str, StoredCommit] = {}
    now = utc_now()
    for each in commits:
        title = shorten(printable(each.title))
        commit = add_commit(session, repository.id, each.sha, each.committed_at or now, title)
        commit.follows = each.follows or commit.follows
        commit.push_size = each.push_size or commit.push_size
        measurements.add_measurements(session, commit, each.measurements)
        if each.sha not in known:
            new[each.sha] = commit
    follows = {each.sha: each.follows for each in commits if each.follows in new}
    place_imported(session, repository.id, _in_order(list(new.values()), follows))
    return repository.id, len(new)


def adopt_former_series(session: Session, repository_id: int) -> bool:
    """Moves what an earlier release imported to today's series. Whether there was any."""
    is_imported = or_(*(StoredSeries.testbed.startswith(each) for each in _IMPORTED_TESTBEDS))
    query = select(StoredSeries).where(StoredSeries.repository_id == repository_id, is_imported)
    has_moved = False
    for series in session.scalars(query).all():
        now = as_imported_now(as_measurement(series, [1]))[0]
        series.better = now.better
        if now.key == series.key:
            continue
        values = select(StoredValue, StoredCommit).join(StoredCommit)
        for value, commit in session.execute(
            values.where(StoredValue.series_id == series.id)
        ).all():
            samples = value.samples or [(value.whole or 0) if value.real is None else value.real]
            renamed = as_imported_now(as_measurement(series, samples))
            measurements.add_measurements(session, commit, renamed)
        for table in (Mark, StoredShift, StoredValue):
            session.execute(delete(table).filter_by(series_id=series.id))
        session.delete(series)
        has_moved = True
    return has_moved


def _in_order(commits: list[StoredCommit], follows: Mapping[str, str | None]) -> list[StoredCommit]:
    """By date, except that none comes before the commit that it follows. Clocks can be wrong."""
    ordered: list[StoredCommit] = []
    waiting: dict[str | None, list[StoredCommit]] = {}
    placed: set[str | None] = {None}
    for commit in sorted(commits, key=sequence_of):
        if follows.get(commit.sha) not in placed:
            waiting.setdefault(follows[commit.sha], []).append(commit)
            continue
        ready = [commit]
        for each in ready:
            placed.add(each.sha)
            ready += waiting.pop(each.sha, [])
        ordered += ready
    # What still waits does so in a circle.
    return ordered + [each for circle in waiting.values() for each in circle]
