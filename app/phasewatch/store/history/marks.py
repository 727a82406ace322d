"""What people have decided about regressions. Shifts are found anew, so marks are kept apart."""

from collections.abc import Iterable
from enum import StrEnum

from sqlalchemy import ForeignKey, UniqueConstraint, select
from sqlalchemy.orm import Mapped, Session, joinedload, mapped_column, relationship

from phasewatch.store.columns import Base, CreatedAt, Id, utc_now
from phasewatch.store.database import upsert
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.measurements import StoredSeries
from phasewatch.store.history.shifts import ShiftKind, StoredShift


class TriageState(StrEnum):
    OPEN = "open"
    ACCEPTED = "accepted"
    FIXED = "fixed"
    NOISE = "noise"


class Mark(Base):
    """On one series' shift, as that was when it was marked."""

    __tablename__ = "marks"
    __table_args__ = (UniqueConstraint("series_id", "after_id", "kind"),)

    id: Mapped[Id]
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"))
    kind: Mapped[ShiftKind]
    before_id: Mapped[int] = mapped_column(ForeignKey("commits.id"))
    after_id: Mapped[int] = mapped_column(ForeignKey("commits.id"))
    difference: Mapped[float]
    state: Mapped[TriageState]
    reason: Mapped[str]
    marked_by: Mapped[str]
    marked_at: Mapped[CreatedAt]

    before: Mapped[StoredCommit] = relationship(foreign_keys=[before_id])
    after: Mapped[StoredCommit] = relationship(foreign_keys=[after_id])


def marks_of(session: Session, repository_id: int) -> list[Mark]:
    """Newest first."""
    query = select(Mark).join(StoredSeries).where(StoredSeries.repository_id == repository_id)
    query = query.options(joinedload(Mark.before), joinedload(Mark.after))
    return list(session.scalars(query.order_by(Mark.marked_at.desc())))


def mark(
    session: Session, shifts: Iterable[StoredShift], state: TriageState, reason: str, by: str
) -> None:
    for shift in shifts:
        key = {"series_id": shift.series_id, "after_id": shift.after_id, "kind": shift.kind}
        said = {"state": state, "reason": reason, "marked_by": by, "marked_at": utc_now()}
        rest = said | {"before_id": shift.before_id, "difference": shift.difference}
        row = upsert(session, Mark).values(**key, **rest)
        session.execute(row.on_conflict_do_update(index_elements=list(key), set_=rest))
