"""Puts commits that come without git into history's order."""

from collections.abc import Sequence
from heapq import merge

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from phasewatch.store.history import Commit


def place_imported(session: Session, repository_id: int, new: Sequence[Commit]) -> None:
    """Imported commits stand before all that git has placed, until a push shows where they belong.

    `new` is in its own order, which is kept. It is merged with earlier imports by date.
    """
    query = select(Commit).where(Commit.repository_id == repository_id, Commit.position < 0)
    earlier = list(session.scalars(query.order_by(Commit.position)))
    merged = list(merge(earlier, new, key=sequence_of))
    for position, commit in enumerate(merged, start=-len(merged)):
        commit.position = position


def sequence_of(commit: Commit) -> float:
    # LNT names a revision by its number.
    is_number = commit.sha.isdecimal() and len(commit.sha) < 12
    return int(commit.sha) if is_number else commit.committed_at.timestamp()


def place_uploaded(session: Session, commit: Commit, position: int) -> None:
    """Another commit in the same place means a force push, which also took its successors."""
    ours = Commit.repository_id == commit.repository_id
    rival = select(Commit.id).where(ours, Commit.position == position, Commit.id != commit.id)
    if session.scalar(rival.limit(1)):
        session.execute(
            update(Commit).where(ours, Commit.position >= position).values(position=None)
        )
    commit.position = position
