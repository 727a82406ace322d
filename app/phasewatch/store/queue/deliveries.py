"""Webhook deliveries, each kept once."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session, aliased

from phasewatch.store.database import upsert
from phasewatch.store.models import Delivery
from phasewatch.store.queue import leases


def record(
    session: Session,
    guid: str,
    event: str,
    *,
    stream: str | None = None,
    payload: str | None = None,
    outcome: str | None = None,
) -> bool:
    """False for a repeat. Without a payload, it counts as handled."""
    due_at = leases.AT_ONCE if payload else None
    new_id = session.scalar(
        upsert(session, Delivery)
        .values(
            guid=guid, event=event, stream=stream, payload=payload, outcome=outcome, due_at=due_at
        )
        .on_conflict_do_nothing(index_elements=["guid"])
        .returning(Delivery.id)
    )
    if new_id and payload:
        leases.newly_due(session).append(leases.Due(Delivery, new_id))
    return new_id is not None


def due(session: Session) -> list[int]:
    earlier = aliased(Delivery)
    must_wait = exists().where(
        earlier.stream == Delivery.stream, earlier.id < Delivery.id, earlier.due_at.is_not(None)
    )
    return leases.due_ids(session, Delivery, ~must_wait)


def finish(delivery: Delivery, outcome: str) -> None:
    leases.finish(delivery)
    delivery.payload, delivery.outcome = None, outcome


def known(session: Session, guids: Collection[str]) -> set[str]:
    return set(session.scalars(select(Delivery.guid).where(Delivery.guid.in_(guids))))


def forget(session: Session, before: datetime) -> None:
    session.execute(delete(Delivery).where(Delivery.created_at < before, Delivery.due_at.is_(None)))
