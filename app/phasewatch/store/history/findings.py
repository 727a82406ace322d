"""Findings: the shifts that have one cause, under an id that lasts."""

import hashlib
from collections.abc import Collection, Sequence
from itertools import count
from typing import Any

from sqlalchemy import ColumnElement, ForeignKey, Index, UniqueConstraint, false, func, select
from sqlalchemy.orm import Mapped, Session, aliased, mapped_column, relationship, selectinload

from phasewatch.store.columns import Base, Id
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.marks import Mark, TriageState
from phasewatch.store.history.shifts import WITH_COMMITS, ShiftKind, StoredShift

_IDS_AT_ONCE = 5000


class StoredFinding(Base):
    """It is never deleted. Its state and size are stored, so that a list costs only its page."""

    __tablename__ = "findings"
    __table_args__ = (
        UniqueConstraint("repository_id", "key"),
        Index(None, "repository_id", "state", "size"),
        Index(None, "merged_into"),
    )

    id: Mapped[Id]
    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"))
    # The id that users see. Unlike a row's, it survives the move to another database.
    key: Mapped[str]
    kind: Mapped[ShiftKind]
    # The likeliest cause, or a drift's end.
    commit_id: Mapped[int] = mapped_column(ForeignKey("commits.id"), index=True)
    # These two are its leading shift's. Without a regression it has no state.
    state: Mapped[TriageState | None]
    size: Mapped[float] = mapped_column(default=0)
    # Whether any of its shifts is not withdrawn.
    stands: Mapped[bool] = mapped_column(default=True)
    # The key of the finding that took over its shifts, when they proved to have one cause.
    merged_into: Mapped[str | None]

    commit: Mapped[StoredCommit] = relationship()
    shifts: Mapped[list[StoredShift]] = relationship(order_by=StoredShift.id)
    marks: Mapped[list[Mark]] = relationship(order_by=Mark.marked_at)
    merged: Mapped[list["StoredFinding"]] = relationship(
        primaryjoin="and_(StoredFinding.key == remote(foreign(StoredFinding.merged_into)),"
        "StoredFinding.repository_id == remote(foreign(StoredFinding.repository_id)))",
        viewonly=True,
    )


_WHOLE = (
    selectinload(StoredFinding.commit),
    selectinload(StoredFinding.marks),
    selectinload(StoredFinding.merged),
    selectinload(StoredFinding.shifts).options(*WITH_COMMITS, selectinload(StoredShift.mark)),
)
LARGEST_FIRST = StoredFinding.size.desc(), StoredFinding.id.desc()
NEWEST_FIRST = StoredCommit.position.desc(), StoredFinding.id.desc()


def add(session: Session, first: StoredShift) -> StoredFinding:
    """The caller holds the repository's lock."""
    repository_id = first.series.repository_id
    name = f"{first.series.digest} {first.kind} {first.after.sha}"
    keys = (hashlib.sha256(f"{name} {n}".encode()).hexdigest()[:12] for n in count())
    key = next(each for each in keys if _with_key(session, repository_id, each) is None)
    finding = StoredFinding(
        repository_id=repository_id, key=key, kind=first.kind, commit=first.after, shifts=[]
    )
    session.add(finding)
    session.flush()
    return finding


def by_key(session: Session, repository_id: int, key: str) -> StoredFinding | None:
    """The key of one that was merged leads to the finding that it is now part of."""
    found = _with_key(session, repository_id, key)
    while found and found.merged_into:
        found = _with_key(session, repository_id, found.merged_into)
    return found if found and found.shifts else None


def _with_key(session: Session, repository_id: int, key: str) -> StoredFinding | None:
    return session.scalar(select(StoredFinding).filter_by(repository_id=repository_id, key=key))


def with_ids(session: Session, ids: Collection[int]) -> list[StoredFinding]:
    ordered, query = sorted(ids), select(StoredFinding).options(*_WHOLE).order_by(StoredFinding.id)
    batches = (ordered[at : at + _IDS_AT_ONCE] for at in range(0, len(ordered), _IDS_AT_ONCE))
    return [e for some in batches for e in session.scalars(query.where(StoredFinding.id.in_(some)))]


def listed(
    session: Session,
    repository_id: int,
    *conditions: ColumnElement[bool],
    order: Sequence[ColumnElement[Any]] = LARGEST_FIRST,
    skip: int = 0,
    limit: int | None = None,
) -> list[StoredFinding]:
    """Conditions may name StoredCommit, for the finding's commit."""
    query = select(StoredFinding).join(StoredFinding.commit).options(*_WHOLE)
    query = query.where(StoredFinding.repository_id == repository_id, *conditions)
    return list(session.scalars(query.order_by(*order).offset(skip).limit(limit)))


def may_lie_at(commit: StoredCommit) -> ColumnElement[bool]:
    before, last = aliased(StoredCommit), aliased(StoredCommit)
    spanning = (
        select(StoredShift.finding_id)
        .join(
            before, before.id == func.coalesce(StoredShift.surely_before_id, StoredShift.before_id)
        )
        .join(last, last.id == func.coalesce(StoredShift.surely_after_id, StoredShift.after_id))
        .where(last.repository_id == commit.repository_id)
        .where(before.position < (commit.position or 0), last.position >= (commit.position or 0))
    )
    return StoredFinding.id.in_(spanning) if commit.position else false()


def how_many(session: Session, repository_id: int, *conditions: ColumnElement[bool]) -> int:
    query = select(func.count()).select_from(StoredFinding).join(StoredFinding.commit)
    return (
        session.scalar(query.where(StoredFinding.repository_id == repository_id, *conditions)) or 0
    )


def counts(session: Session, repository_id: int) -> tuple[dict[TriageState, int], int]:
    """How many are in each state, and how many stand, with those that are no regression."""
    columns = StoredFinding.state, StoredFinding.stands
    query = select(*columns, func.count()).filter_by(repository_id=repository_id)
    rows = session.execute(query.group_by(*columns)).all()
    by_state = {each: sum(n for state, _, n in rows if state is each) for each in TriageState}
    return by_state, sum(n for _, stands, n in rows if stands)
