"""What follows when a repository's history changes: analysis, then bisection, then alerts."""

import logging
import random
import time
from datetime import datetime, timedelta

from sqlalchemy import select, update

from phasewatch.jobs.history import alerts, analysis, bisection
from phasewatch.jobs.queue.attempts import first_line
from phasewatch.jobs.service import Service
from phasewatch.store.columns import utc_now
from phasewatch.store.database import UNAVAILABLE
from phasewatch.store.history import snapshots
from phasewatch.store.history.shifts import Range
from phasewatch.store.models import StoredRepository

log = logging.getLogger(__name__)

_RANGES_TAKE_AT_MOST = timedelta(days=14)
# After a failure, in units of the shortest delay between retries.
_PAUSE = 30
# By repository, so that a failing analysis fills neither the log nor the machine.
_paused_until: dict[int, float] = {}


def follow_history(service: Service, _last_time: datetime) -> None:
    """Takes each repository whose history changed one step on. One's failure stops no other."""
    with service.database.reading() as session:
        query = select(StoredRepository).where(StoredRepository.history_changes > 0)
        changed = list(session.scalars(query))
    # In a fixed order, one whose analysis kills the worker would keep the rest from their turns.
    random.shuffle(changed)
    for repository in changed:
        if time.monotonic() < _paused_until.get(repository.id, 0):
            continue
        try:
            _follow(service, repository)
        except Exception as error:
            _paused_until[repository.id] = time.monotonic() + _PAUSE * service.settings.retry_s
            about = {"repository": repository.full_name, "error": first_line(error)}
            is_a_bug = not isinstance(error, UNAVAILABLE)
            log.warning("The analysis of history is put off", extra=about, exc_info=is_a_bug)


def _follow(service: Service, repository: StoredRepository) -> None:
    analysis.analyse(service.database, repository.id, _reach(service, repository))
    with service.changing(repository.id) as session:
        # Changes made meanwhile stay counted, and the shifts may not reflect them yet.
        left = StoredRepository.history_changes - repository.history_changes
        ours = update(StoredRepository).where(StoredRepository.id == repository.id)
        done = {"whole_history_due": False} if repository.whole_history_due else {}
        ours = ours.values(history_changes=left, **done)
        if session.scalar(ours.returning(StoredRepository.history_changes)):
            return
        if repository.active and service.admits(repository):
            bisection.take_a_step(session, repository)
        alerts.request_alerts(session, repository.id)


def _reach(service: Service, repository: StoredRepository) -> int | None:
    """How many of the newest commits to analyse. None is all, for a range that lies before them."""
    if repository.whole_history_due:
        return None
    with service.database.reading() as session:
        recent = snapshots.position_before_last(session, repository.id, analysis.RECENT_COMMITS)
        older = select(Range.id).where(
            Range.repository_id == repository.id,
            Range.first_position < recent,
            Range.created_at > utc_now() - _RANGES_TAKE_AT_MOST,
        )
        return None if session.scalar(older.limit(1)) else analysis.RECENT_COMMITS
