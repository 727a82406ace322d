"""The schedule of recurring work."""

from datetime import timedelta

from sqlalchemy import update
from sqlalchemy.orm import Session

from phasewatch.store.database import now, upsert
from phasewatch.store.models import Chore
from phasewatch.store.queue.leases import AT_ONCE, Due, newly_due


def schedule(session: Session, name: str, first_in_s: float) -> None:
    """Does nothing if it is on the schedule."""
    due_at = now(session) + timedelta(seconds=first_in_s)
    row = upsert(session, Chore).values(name=name, due_at=due_at)
    session.execute(row.on_conflict_do_nothing(index_elements=["name"]))


def bring_forward(session: Session, name: str) -> None:
    idle = update(Chore).where(Chore.name == name, Chore.lease_token.is_(None))
    if chore_id := session.scalar(idle.values(due_at=AT_ONCE).returning(Chore.id)):
        newly_due(session).append(Due(Chore, chore_id))
