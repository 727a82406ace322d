"""Stores history that was read from other tools' files."""

from collections.abc import Mapping, Sequence

from sqlalchemy.orm import Session

from phasewatch.imports.records import ImportedCommit, with_samples_joined
from phasewatch.report.text_safety import printable, shorten
from phasewatch.store.columns import utc_now
from phasewatch.store.history import measurements
from phasewatch.store.history.commits import (
    StoredCommit,
    add_commit,
    place_imported,
    sequence_of,
    stored_shas,
)


def store_imported(session: Session, repository_id: int, commits: Sequence[ImportedCommit]) -> int:
    """Returns how many commits were new. The caller holds the repository's lock."""
    commits = with_samples_joined(commits)
    known = stored_shas(session, repository_id)
    new: dict[str, StoredCommit] = {}
    now = utc_now()
    for each in commits:
        title = shorten(printable(each.title))
        commit = add_commit(session, repository_id, each.sha, each.committed_at or now, title)
        commit.follows = each.follows or commit.follows
        commit.push_size = each.push_size or commit.push_size
        measurements.add_measurements(session, commit, each.measurements)
        measurements.add_binaries(commit, each.binaries)
        if each.sha not in known:
            new[each.sha] = commit
    follows = {each.sha: each.follows for each in commits if each.follows in new}
    place_imported(session, repository_id, _in_order(list(new.values()), follows))
    return len(new)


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
