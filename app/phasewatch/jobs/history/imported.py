"""Stores history that was read from other tools' files."""

from collections.abc import Mapping, Sequence

from sqlalchemy.orm import Session

from phasewatch.imports.records import ImportedCommit
from phasewatch.report.text_safety import printable, shorten
from phasewatch.store import repositories
from phasewatch.store.history import measurements
from phasewatch.store.history.commits import (
    StoredCommit,
    add_commit,
    place_imported,
    sequence_of,
    stored_shas,
)


def store_imported(
    session: Session, full_name: str, commits: Sequence[ImportedCommit], *, private: bool
) -> tuple[int, int]:
    """Returns the repository's id and how many commits were new to it."""
    repository = repositories.named_or_new(session, full_name, private=private)
    known = stored_shas(session, repository.id)
    new: dict[str, StoredCommit] = {}
    for each in commits:
        title = shorten(printable(each.title))
        commit = add_commit(session, repository.id, each.sha, each.committed_at, title)
        measurements.add_measurements(session, commit, each.measurements)
        if each.sha not in known:
            new[each.sha] = commit
    follows = {each.sha: each.follows for each in commits if each.follows in new}
    place_imported(session, repository.id, _in_order(list(new.values()), follows))
    return repository.id, len(new)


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
