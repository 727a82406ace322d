"""The parts that wait to be measured, and the workers that measure them."""

from collections import Counter
from datetime import datetime, timedelta
from statistics import median

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from phasewatch.frozen import frozen
from phasewatch.store.database import now, upsert
from phasewatch.store.models import Job, Part, StoredRepository, Worker
from phasewatch.store.queue.leases import AT_ONCE

_RECENT_PARTS = 10


@frozen
class QueuedPart:
    part_id: int
    job_id: int
    repository_id: int
    label: str | None
    priority: int
    attempts: int
    created_at: datetime
    started_at: datetime | None


@frozen
class Snapshot:
    at: datetime
    running: list[QueuedPart]
    # In the order in which they will be served.
    waiting: list[QueuedPart]


def snapshot(session: Session) -> Snapshot:
    moment = now(session)
    rows = session.execute(
        select(Part, Job.repository_id, StoredRepository.last_served_at)
        .join(Part.job)
        .join(Job.repository)
        .where(Part.due_at.is_not(None))
        .order_by(Part.id)
    )
    running: list[QueuedPart] = []
    waiting: list[QueuedPart] = []
    last_served = {}
    for part, repository_id, served_at in rows:
        state = part.label, part.priority, part.attempts, part.created_at, part.started_at
        entry = QueuedPart(part.id, part.job_id, repository_id, *state)
        is_held = part.lease_token and part.due_at and part.due_at > moment
        (running if is_held else waiting).append(entry)
        last_served[repository_id] = served_at or AT_ONCE

    # Repositories take turns, and each part that one has running counts as a turn.
    turns = Counter((entry.repository_id, entry.priority) for entry in running)
    places = {}
    for entry in waiting:
        turns[entry.repository_id, entry.priority] += 1
        turn = turns[entry.repository_id, entry.priority]
        places[entry] = (entry.priority, turn, last_served[entry.repository_id], entry.part_id)
    return Snapshot(moment, running, sorted(waiting, key=places.__getitem__))


def usual_duration_s(session: Session, repository_id: int) -> float | None:
    query = select(Part.duration_s).join(Part.job)
    query = query.where(Job.repository_id == repository_id, Part.duration_s.is_not(None))
    recent = session.scalars(query.order_by(Part.id.desc()).limit(_RECENT_PARTS))
    durations = [each for each in recent if each is not None]
    return median(durations) if durations else None


def announce_worker(session: Session, name: str, labels: tuple[str, ...]) -> None:
    seen = {"labels": list(labels), "seen_at": now(session)}
    row = upsert(session, Worker).values(name=name, **seen)
    session.execute(row.on_conflict_do_update(index_elements=["name"], set_=seen))


def workers_seen(session: Session, within_s: float) -> list[Worker]:
    since = now(session) - timedelta(seconds=within_s)
    return list(session.scalars(select(Worker).where(Worker.seen_at >= since)))


def forget_workers(session: Session, before: datetime) -> None:
    session.execute(delete(Worker).where(Worker.seen_at < before))


def retire_worker(session: Session, name: str, lease_s: float) -> None:
    """It counts as offline at once, but its labels were still on offer until now."""
    seen_at = now(session) - timedelta(seconds=lease_s)
    session.execute(update(Worker).where(Worker.name == name).values(seen_at=seen_at))
