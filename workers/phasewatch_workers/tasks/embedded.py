"""Runs the jobs in this process's own threads, with no broker."""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from phasewatch.jobs.service import Service, Work
from phasewatch_workers.tasks.runner import THREADS, Runner

# Enough to end a process tree and hand its part back.
_STOP_TIMEOUT_S = 5


class LocalQueue:
    def __init__(self) -> None:
        self._woken = {work: threading.Event() for work in Work}

    def wake(self, work: Work, row_id: int, label: str | None = None) -> None:
        self._woken[work].set()

    @contextmanager
    def working(self, service: Service, works: Collection[Work]) -> Iterator[None]:
        runner = Runner(service, works)
        threads = [
            threading.Thread(target=self._serve, args=(runner, work), name=work, daemon=True)
            for work in works
            for _ in range(THREADS[work])
        ]
        runner.start_housekeeping()
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            service.stopping.set()
            for woken in self._woken.values():
                woken.set()
            deadline = time.monotonic() + _STOP_TIMEOUT_S
            for thread in threads:
                thread.join(max(0, deadline - time.monotonic()))
            runner.leave()

    def _serve(self, runner: Runner, work: Work) -> None:
        """Woken by new work, or by the sweeper, which polls the tables."""
        woken = self._woken[work]
        stopping = runner.service.stopping
        while not stopping.is_set():
            woken.wait()
            woken.clear()
            runner.drain(work)
        # One of us may have cleared the call to stop before the others saw it.
        woken.set()
