"""Recurring work, done by whichever worker gets there first."""

from collections.abc import Callable
from datetime import datetime, timedelta

from phasewatch.core.results import Failure
from phasewatch.frozen import frozen
from phasewatch.jobs.events.missed import catch_up
from phasewatch.jobs.history.following import follow_history
from phasewatch.jobs.queue.attempts import Handler, HeldLease
from phasewatch.jobs.service import Service
from phasewatch.settings import Settings
from phasewatch.store.columns import utc_now
from phasewatch.store.models import Chore
from phasewatch.store.profiles import forget_profiles
from phasewatch.store.queue import deliveries, jobs, leases, measure_queue
from phasewatch.store.queue.leases import Lease

# GitHub can redeliver for 3 days, and Enterprise Server for 7.
_DELIVERIES_KEPT = timedelta(days=8)


@frozen
class _Routine:
    # Is told when its last complete run began.
    run: Callable[[Service, datetime], None]
    interval_s: Callable[[Settings], float]


def _tidy(service: Service, _last_time: datetime) -> None:
    with service.transaction() as session:
        deliveries.forget(session, before=utc_now() - _DELIVERIES_KEPT)
        jobs.forget_oldest(session, kept_characters=service.settings.log_limit)
        measure_queue.forget_workers(session, before=utc_now() - _DELIVERIES_KEPT)
        if days := service.settings.profile_days:
            forget_profiles(session, before=utc_now() - timedelta(days=days))


_ROUTINES = {
    "catch-up": _Routine(catch_up, lambda settings: settings.catch_up_s),
    "history": _Routine(follow_history, lambda settings: settings.sweep_s),
    "tidy": _Routine(_tidy, lambda _: 3600),
}


def schedule(service: Service) -> None:
    """For a web process's start: deliveries may have failed, and settings changed."""
    with service.transaction() as session:
        for name, routine in _ROUTINES.items():
            leases.schedule(session, name, routine.interval_s(service.settings))
        leases.bring_forward(session, "catch-up")
        leases.bring_forward(session, "tidy")


def _do(service: Service, holding: HeldLease[Chore]) -> None:
    started_at = utc_now()
    with service.database.reading() as session:
        chore = session.get_one(Chore, holding.lease.id)
    _ROUTINES[chore.name].run(service, chore.last_started_at)
    _schedule_next(service, holding.lease, started_at)


def _give_up(service: Service, lease: Lease[Chore], _failure: Failure) -> None:
    _schedule_next(service, lease, None)


def _schedule_next(service: Service, lease: Lease[Chore], started_at: datetime | None) -> None:
    with service.transaction() as session:
        chore = leases.held(session, lease)
        chore.last_started_at = started_at or chore.last_started_at
        chore.attempts = chore.retries = 0
        leases.release(session, chore, _ROUTINES[chore.name].interval_s(service.settings))


CHORES = Handler(
    Chore, lambda session: leases.due_ids(session, Chore, Chore.name.in_(_ROUTINES)), _do, _give_up
)
