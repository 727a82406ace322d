"""Whether work is stuck, as opposed to waiting its turn behind a long build."""

from datetime import timedelta

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from phasewatch.store.database import now
from phasewatch.store.models import ACTIVE, Delivery, Job, Part


def is_stalled(session: Session, after_s: float) -> bool:
    moment = now(session)
    old = moment - timedelta(seconds=after_s)
    is_running = exists().where(Part.lease_token.is_not(None), Part.due_at > moment)
    signs = (
        # It is being put off, for the reason that its summary gives.
        exists().where(Job.state.in_(ACTIVE), Job.summary != "", Job.created_at < old),
        # No worker takes it.
        exists().where(Delivery.due_at <= moment, Delivery.created_at < old),
        exists().where(Job.due_at <= moment, Job.created_at < old)
        & ~exists().where(Job.lease_token.is_not(None), Job.due_at > moment),
        exists().where(Part.due_at <= moment, Part.created_at < old) & ~is_running,
    )
    return any(session.execute(select(*signs)).one())
