"""What people have decided about regressions."""

from enum import StrEnum

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from phasewatch.store.columns import Base, CreatedAt, Id


class TriageState(StrEnum):
    OPEN = "open"
    ACCEPTED = "accepted"
    FIXED = "fixed"
    NOISE = "noise"
    # No person's decision: later commits showed that there is no such regression.
    WITHDRAWN = "withdrawn"


class Mark(Base):
    """One decision about a finding. A later one overrules it, and both are kept."""

    __tablename__ = "marks"

    id: Mapped[Id]
    finding_id: Mapped[int] = mapped_column(ForeignKey("findings.id"), index=True)
    # The finding's largest regression at the time, as a share.
    size: Mapped[float]
    state: Mapped[TriageState]
    reason: Mapped[str]
    marked_by: Mapped[str]
    marked_at: Mapped[CreatedAt]
