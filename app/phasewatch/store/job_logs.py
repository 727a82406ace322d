"""Keeps the jobs' logs within a size."""

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from phasewatch.store.models import Part


def forget_oldest(session: Session, *, kept_characters: int) -> None:
    """Their results stay."""
    newer = func.sum(func.length(Part.log)).over(order_by=Part.id.desc())
    sizes = select(Part.id, newer.label("characters")).where(Part.log != "").subquery()
    beyond = select(sizes.c.id).where(sizes.c.characters > kept_characters)
    session.execute(update(Part).where(Part.id.in_(beyond), Part.due_at.is_(None)).values(log=""))
