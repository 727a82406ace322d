"""Does the work that is due, once woken. Celery and the embedded default share this."""

import logging
import os
import socket
import threading
from collections.abc import Collection
from dataclasses import replace
from typing import Any
from uuid import uuid4

from phasewatch.core.errors import PassingFault, PhasewatchError, system_fault_text
from phasewatch.jobs.chores import CHORES
from phasewatch.jobs.events.dispatch import DELIVERIES
from phasewatch.jobs.posts.sender import POSTS
from phasewatch.jobs.queue import sweeper
from phasewatch.jobs.queue.attempts import Handler, first_line, work_once
from phasewatch.jobs.service import WORK_OF, Service, Work
from phasewatch.store.database import UNAVAILABLE
from phasewatch.store.queue import measure_queue
from phasewatch_workers.measure.files.disk import make_room, noticing_a_full_disk
from phasewatch_workers.tasks.measure_part import machine_for, parts_handler
from phasewatch_workers.tasks.plan_job import PLANS
from phasewatch_workers.tasks.plan_range import RANGES

log = logging.getLogger(__name__)

# How many of each run at once in a process. Each kind has threads of its own, so a slow clone
# cannot hold up a reply. Timings need the machine to themselves, hence one measurement.
THREADS = dict.fromkeys(Work, 1) | {Work.DELIVERY: 3, Work.POST: 3, Work.PLAN: 4}
CONTROL = frozenset(Work) - {Work.MEASURE}


class Runner:
    def __init__(self, service: Service, works: Collection[Work]) -> None:
        self.service = service
        self.works = works
        # Containers can share both a host name and a process id.
        self.name = f"{socket.gethostname()}-{os.getpid()}-{uuid4().hex[:4]}"
        handlers: list[Handler[Any]] = [DELIVERIES, POSTS, PLANS, RANGES, CHORES]
        handlers.append(parts_handler(service, self.name))
        self._handlers: dict[Work, Handler[Any]] = {
            WORK_OF[each.model]: replace(each, run=noticing_a_full_disk()(each.run))
            for each in handlers
        }
        self._slots = {work: threading.Semaphore(count) for work, count in THREADS.items()}
        self._woken = {work: threading.Event() for work in Work}

    def drain(self, work: Work) -> None:
        """Returns at once if enough threads are at it. One of them will look again."""
        woken, slots = self._woken[work], self._slots[work]
        woken.set()
        while woken.is_set() and slots.acquire(blocking=False):
            woken.clear()
            try:
                while not self.service.stopping.is_set():
                    if not work_once(self.service, self._handlers[work]):
                        break
            except Exception as error:
                _log_failure(error)
            finally:
                slots.release()

    def start_housekeeping(self) -> None:
        threading.Thread(target=self._keep_house, name="sweeper", daemon=True).start()
        if Work.MEASURE in self.works:
            threading.Thread(target=self._check_machine, name="check", daemon=True).start()

    def leave(self) -> None:
        try:
            with self.service.transaction() as session:
                measure_queue.retire_worker(session, self.name, self.service.settings.lease_s)
        except UNAVAILABLE as error:
            _log_failure(error)

    def _keep_house(self) -> None:
        settings = self.service.settings
        while not self.service.stopping.is_set():
            try:
                # First, since the database may be on this disk too.
                if settings.home.is_dir():
                    make_room(settings.home)
                if Work.MEASURE in self.works:
                    with self.service.transaction() as session:
                        measure_queue.announce_worker(session, self.name, settings.worker_labels)
                if Work.DELIVERY in self.works:
                    sweeper.sweep(self.service)
                if settings.heartbeat_file:
                    settings.heartbeat_file.touch()
            except Exception as error:
                _log_failure(error)
            self.service.stopping.wait(min(settings.sweep_s, settings.lease_s / 2))

    def _check_machine(self) -> None:
        """Tells the operator now what would otherwise fail the first job."""
        if not self.service.settings.sandbox:
            log.warning("The sandbox is off: a pull request's code runs with this process's rights")
        try:
            machine_for(self.service)
        except (PassingFault, PhasewatchError) as error:
            log.error("This machine cannot measure", extra={"error": str(error)})
        except Exception as error:
            _log_failure(error)


def _log_failure(error: Exception) -> None:
    if isinstance(error, UNAVAILABLE):
        log.warning("The database is unavailable", extra={"error": first_line(error)})
    elif isinstance(error, OSError):
        log.error("This machine has a fault", extra={"error": system_fault_text(error)})
    else:
        log.error("Unexpected error", exc_info=error)
