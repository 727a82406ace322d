"""Counted runs that begin while another side is still being built, or run natively."""

import os
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from phasewatch.core.errors import Cancelled, PassingFault, PhasewatchError

Result = TypeVar("Result")
_LOWEST_PRIORITY = 19
# Those that wait for a run do no work of their own.
_WAITERS = 64


class TooLate(Exception):
    """The usual runs take it from here."""


class HeadStart:
    """It takes only cores that the build leaves idle. Whatever fails here is tried again later."""

    def __init__(self, cores: int) -> None:
        # On Linux a priority is a thread's own, and passes to the commands that it starts.
        self._pool = ThreadPoolExecutor(cores, initializer=os.nice, initargs=(_LOWEST_PRIORITY,))
        self._planner, self._waiters = ThreadPoolExecutor(1), ThreadPoolExecutor(_WAITERS)
        self._plans: list[Future[None]] = []
        self._runs: dict[Hashable, Future[Any]] = {}

    def plan(self, start_runs: Callable[[], None]) -> None:
        """`start_runs` may wait for one run before it starts the next."""
        self._plans.append(self._planner.submit(start_runs))

    def start(self, name: Hashable, run: Callable[[], Result]) -> Future[Result]:
        try:
            self._runs[name] = future = self._pool.submit(run)
        except RuntimeError as error:
            raise TooLate from error
        return future

    def stop_starting(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    @property
    def is_running(self) -> bool:
        work = [*self._plans, *self._runs.values()]
        return not all(each.done() for each in work)

    def take_over(self, name: Hashable, retry: Callable[[], Result]) -> Future[Result] | None:
        """None if no such run began."""
        if (run := self._runs.get(name)) is None or run.cancelled():
            return None
        return self._waiters.submit(lambda: retry() if run.exception() else run.result())

    def close(self) -> None:
        for pool in (self._pool, self._planner, self._waiters):
            pool.shutdown(cancel_futures=True)
        for plan in self._plans:
            with suppress(TooLate, CancelledError, Cancelled, PassingFault, PhasewatchError):
                plan.result()
