"""Hands each row of work to one worker at a time.

Claiming a row moves its `due_at` one lease into the future, and the holder keeps moving it. If the
holder dies, the row simply falls due again. Every later write checks the lease's token, so a
holder that was only slow cannot overwrite its successor's work.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, Generic, TypeVar
from uuid import uuid4

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from phasewatch.frozen import frozen
from phasewatch.store.columns import Leased
from phasewatch.store.database import now, upsert
from phasewatch.store.models import Chore

# Due by any machine's clock.
AT_ONCE = datetime(2000, 1, 1, tzinfo=UTC)

LeasedRow = TypeVar("LeasedRow", bound=Leased)


class LeaseLost(Exception):
    """The work was cancelled, or has gone to another worker."""


@frozen
class Lease(Generic[LeasedRow]):
    model: type[LeasedRow]
    id: int
    token: str
    attempts: int
    retries: int

    @property
    def is_repeat(self) -> bool:
        """An earlier try may have had effects that it could not record."""
        return self.attempts > 1 or self.retries > 0


@frozen
class Due:
    """A row for which a worker should be woken."""

    model: type[Leased]
    id: int
    label: str | None = None


def make_due(session: Session, row: Leased, label: str | None = None) -> None:
    row.due_at, row.lease_token, row.attempts, row.retries = AT_ONCE, None, 0, 0
    session.add(row)
    session.flush()
    newly_due(session).append(Due(type(row), row.id, label))


def newly_due(session: Session) -> list[Due]:
    """What this transaction made due."""
    due: list[Due] = session.info.setdefault("due", [])
    return due


def due_ids(session: Session, model: type[Leased], *conditions: ColumnElement[bool]) -> list[int]:
    """The first few. More than one, since other workers are claiming too.

    New rows go before those that were put off, which could otherwise take every turn.
    """
    query = select(model.id).where(model.due_at <= now(session), *conditions)
    return list(session.scalars(query.order_by(model.due_at, model.id).limit(8)))


def claim(
    session: Session, model: type[LeasedRow], ids: Iterable[int], lease_s: float
) -> Lease[LeasedRow] | None:
    """Take the first of these rows that is still due."""
    for row_id in ids:
        moment, token = now(session), uuid4().hex
        free = select(model.id).where(model.id == row_id, model.due_at <= moment)
        if session.scalar(free.with_for_update(skip_locked=True, key_share=True)) is None:
            continue
        until = moment + timedelta(seconds=lease_s)
        attempts, retries = session.execute(
            update(model)
            .where(model.id == row_id)
            .values(due_at=until, lease_token=token, attempts=model.attempts + 1)
            .returning(model.attempts, model.retries)
        ).one()
        return Lease(model, row_id, token, attempts, retries)
    return None


def held(session: Session, lease: Lease[LeasedRow]) -> LeasedRow:
    """The row, locked until the transaction ends."""
    row = session.get(
        lease.model, lease.id, with_for_update={"key_share": True}, populate_existing=True
    )
    if row is None or row.lease_token != lease.token:
        raise LeaseLost
    return row


def renew(session: Session, lease: Lease[Any], lease_s: float, **columns: Any) -> bool:
    model = lease.model
    renewal = update(model).where(model.id == lease.id, model.lease_token == lease.token)
    renewal = renewal.values(due_at=now(session) + timedelta(seconds=lease_s), **columns)
    return session.scalar(renewal.returning(model.id)) is not None


def finish(row: Leased) -> None:
    """Nothing is left to do. A worker that still holds the row loses it."""
    row.due_at = row.lease_token = None


def release(session: Session, row: Leased, delay_s: float) -> None:
    row.due_at, row.lease_token = now(session) + timedelta(seconds=delay_s), None


def postpone(session: Session, row: Leased, delay_s: float) -> None:
    """Give the row back without blaming it."""
    release(session, row, delay_s)
    row.attempts -= 1
    row.retries += 1


def schedule(session: Session, name: str, first_in_s: float) -> None:
    """A chore is recurring work. Nothing happens if it is on the schedule already."""
    due_at = now(session) + timedelta(seconds=first_in_s)
    row = upsert(session, Chore).values(name=name, due_at=due_at)
    session.execute(row.on_conflict_do_nothing(index_elements=["name"]))


def bring_forward(session: Session, name: str) -> None:
    idle = update(Chore).where(Chore.name == name, Chore.lease_token.is_(None))
    if chore_id := session.scalar(idle.values(due_at=AT_ONCE).returning(Chore.id)):
        newly_due(session).append(Due(Chore, chore_id))
