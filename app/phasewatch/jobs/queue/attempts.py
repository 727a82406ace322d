"""Does one row of work under a lease, and decides what each kind of failure means for it."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Generic, Self, TypeVar

from sqlalchemy.orm import Session

from phasewatch.core.errors import (
    CacheDamaged,
    Cancelled,
    DiskFull,
    GitHubUnavailable,
    GitUnavailable,
    MirrorDamaged,
    PhasewatchError,
)
from phasewatch.core.results import Failure
from phasewatch.frozen import frozen
from phasewatch.jobs.service import WORK_OF, Service
from phasewatch.store.database import UNAVAILABLE
from phasewatch.store.history.shifts import Range
from phasewatch.store.models import Job, Part
from phasewatch.store.queue import leases, outbox
from phasewatch.store.queue.leases import Lease, LeasedRow, LeaseLost

log = logging.getLogger(__name__)

_Owned = TypeVar("_Owned", Job, Part, Range)

# So that work goes on within a minute of an outage's end.
_MAX_DELAY_S = 30
# At the longest delay, nearly two days.
_MAX_RETRIES = 5000
_GROWING_DELAYS = 40
# A renewal is also how a holder learns of a cancellation.
_MAX_RENEWAL_INTERVAL_S = 1


class FetchFailed(PhasewatchError):
    """The server said no. That is worth a few more tries, since a new ref may be slow to show."""


class HeldLease(Generic[LeasedRow]):
    """Keeps a lease alive while its work runs."""

    def __init__(self, service: Service, lease: Lease[LeasedRow]) -> None:
        self.lease = lease
        # Gives columns to write along with each renewal, such as progress.
        self.news: Callable[[], dict[str, Any]] = dict
        self._service = service
        self._lost = threading.Event()
        self._done = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._keep_renewing, name="lease", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()

    def cancelled(self) -> bool:
        return self._lost.is_set() or self._service.stopping.is_set()

    def _keep_renewing(self) -> None:
        lease_s = self._service.settings.lease_s
        while not self._done.wait(min(_MAX_RENEWAL_INTERVAL_S, lease_s / 4)):
            try:
                with self._service.transaction() as session:
                    renewed = leases.renew(session, self.lease, lease_s, **self.news())
            except Exception as error:
                log.warning("Cannot renew a lease", extra={"error": first_line(error)})
                continue
            if not renewed:
                self._lost.set()
                return


@frozen
class Handler(Generic[LeasedRow]):
    model: type[LeasedRow]
    due: Callable[[Session], list[int]]
    # Both of these finish the row.
    run: Callable[[Service, HeldLease[LeasedRow]], None]
    give_up: Callable[[Service, Lease[LeasedRow], Failure], None]


def work_once(service: Service, handler: Handler[LeasedRow]) -> bool:
    """False if nothing was due."""
    with service.database.reading() as session:
        ids = handler.due(session)
    if not ids:
        return False
    with service.transaction() as session:
        lease = leases.claim(session, handler.model, ids, service.settings.lease_s)
    if lease is None:
        return False
    try:
        with HeldLease(service, lease) as holding:
            if conclude := _attempt(service, handler, holding):
                persist(service, conclude)
    except LeaseLost:
        log.info("Work was cancelled or taken over", extra=_about(lease))
    return True


def _attempt(
    service: Service, handler: Handler[LeasedRow], holding: HeldLease[LeasedRow]
) -> Callable[[], None] | None:
    """Returns what remains to be done with the row, if it did not run to its end."""
    lease, settings = holding.lease, service.settings
    give_up = partial(handler.give_up, service, lease)
    postpone = partial(_put_back, service, lease, leases.postpone)
    delay_s = min(settings.retry_s * 1.5 ** min(lease.retries, _GROWING_DELAYS), _MAX_DELAY_S)
    if lease.attempts > settings.max_attempts:
        log.error("Giving up on work that keeps killing its worker", extra=_about(lease))
        return partial(give_up, kills_workers(settings.max_attempts))
    try:
        handler.run(service, holding)
    except LeaseLost:
        raise
    except Cancelled:
        return partial(postpone, 0)
    except (GitHubUnavailable, *UNAVAILABLE) as error:
        log.warning("Work is put off", extra=_about(lease, error))
        if lease.retries >= _MAX_RETRIES:
            return partial(give_up, _failure("GitHub or the database stayed out of reach."))
        return partial(postpone, max(delay_s, getattr(error, "retry_after_s", 0)))
    except (GitUnavailable, DiskFull) as fault:
        level = logging.ERROR if isinstance(fault, DiskFull) else logging.WARNING
        cause = {"cause": str(fault.__cause__)} if fault.__cause__ else {}
        log.log(level, "Work is put off", extra=_about(lease, fault) | cause)
        if lease.retries >= _MAX_RETRIES:
            return partial(give_up, _failure(f"{fault} That lasted for days. `/perf` tries again."))
        return partial(_wait_out, service, lease, fault, delay_s)
    except (FetchFailed, MirrorDamaged, CacheDamaged) as error:
        # These use up attempts, which no outage does.
        log.warning("An attempt failed", extra=_about(lease, error))
        if lease.attempts >= settings.max_attempts:
            refused = Failure(step="fetch", message=str(error))
            return partial(
                give_up, refused if isinstance(error, FetchFailed) else _failure(str(error))
            )
        return partial(
            _put_back, service, lease, leases.release, 2 * settings.retry_s * lease.attempts
        )
    except PhasewatchError as error:
        log.error("Work failed", extra=_about(lease, error))
        return partial(give_up, _failure(str(error)))
    except Exception:
        log.exception("Unexpected error", extra=_about(lease))
        if lease.attempts >= settings.max_attempts:
            return partial(give_up, _failure("phasewatch failed. Its operator's log says why."))
        return partial(_put_back, service, lease, leases.release, delay_s)
    return None


@contextmanager
def changing_held(service: Service, lease: Lease[_Owned]) -> Iterator[tuple[Session, _Owned]]:
    """The leased row, in a transaction that may change its repository's jobs and posts."""
    with service.database.reading() as session:
        repository_id = session.get_one(lease.model, lease.id).repository_id
    with service.changing(repository_id) as session:
        yield session, leases.held(session, lease)


def persist(service: Service, write: Callable[[], None]) -> None:
    """Wait out a restart of the database, rather than lose what was done."""
    deadline = time.monotonic() + 4 * service.settings.lease_s
    while True:
        try:
            return write()
        except UNAVAILABLE:
            if time.monotonic() > deadline or service.stopping.wait(service.settings.retry_s):
                raise


def kills_workers(attempts: int) -> Failure:
    return _failure(
        f"The worker died {attempts} times while it ran this job, so the job was given up. "
        "It may need more memory than the machine has. `/perf` tries again."
    )


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def _failure(message: str) -> Failure:
    return Failure(step="service", message=message)


def _put_back(
    service: Service, lease: Lease[Any], how: Callable[..., None], delay_s: float
) -> None:
    with service.transaction() as session:
        how(session, leases.held(session, lease), delay_s)


def _wait_out(service: Service, lease: Lease[Any], fault: Exception, delay_s: float) -> None:
    """The check, the job's page and `/perf status` say what it waits for."""
    with changing_held(service, lease) as (session, row):
        job = row.job if isinstance(row, Part) else row
        if isinstance(job, Job):
            note_wait(session, job, str(fault))
        leases.postpone(session, row, delay_s)


def note_wait(session: Session, job: Job, why: str) -> None:
    """For an active job. With no reason, it waits no more."""
    if job.summary != why:
        job.summary = why
        outbox.update_check(session, job)


def _about(lease: Lease[Any], error: Exception | None = None) -> dict[str, Any]:
    about = {"work": WORK_OF[lease.model], "id": lease.id, "attempt": lease.attempts}
    return about | {"error": first_line(error)} if error else about
