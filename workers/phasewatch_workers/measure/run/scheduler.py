"""Carries out the runs that stages want: on all cores, through the cache, and each only once."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from queue import SimpleQueue
from threading import Thread, current_thread
from typing import Any, cast

from phasewatch.core.errors import MeasurementError
from phasewatch.core.records import adapter
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.host.workbench import Tracker
from phasewatch_workers.measure.run.requests import Done, Load, Outcomes, RunRequest, Stage, Value

_LOWEST_PRIORITY = 19


class Scheduler:
    """Stages and all decisions stay in the caller's thread.

    Each run gets a new thread, since one that has lowered its priority cannot raise it again.
    """

    def __init__(self, cores: int, cache: Cache, tracker: Tracker) -> None:
        self._cores, self._cache, self._tracker = cores, cache, tracker
        # Every run that was wanted, with its place in the queue.
        self._places: dict[RunRequest[Any], int] = {}
        self._running: dict[RunRequest[Any], Thread] = {}
        self._stopped: set[Thread] = set()
        self._ended: SimpleQueue[tuple[RunRequest[Any], Done[Any] | BaseException]] = SimpleQueue()
        self._outcomes: dict[RunRequest[Any], Done[Any] | MeasurementError] = {}
        self._failed_early: set[RunRequest[Any]] = set()

    def run(self, stage: Stage[Value]) -> Value:
        try:
            wanted = next(stage)
            while True:
                if self._outcomes.keys().isdisjoint(wanted):
                    self._start_what_fits(wanted)
                    self._wait_for_one()
                wanted = stage.send(self._outcomes)
        except StopIteration as end:
            return cast(Value, end.value)

    @property
    def outcomes(self) -> Outcomes:
        """In the order in which the runs ended."""
        return dict(self._outcomes)

    def has_stopped(self) -> bool:
        """Whether the run that asks is no longer wanted, and should raise Cancelled."""
        return current_thread() in self._stopped

    def clear(self) -> None:
        """Stops what is still running, and forgets the outcomes, whose call trees are large."""
        self._stopped.update(self._running.values())
        for thread in self._running.values():
            thread.join()
        self._places, self._running, self._outcomes = {}, {}, {}
        self._stopped, self._failed_early, self._ended = set(), set(), SimpleQueue()

    def _start_what_fits(self, wanted: Sequence[RunRequest[Any]]) -> None:
        self._stopped.update(self._running[run] for run in self._running.keys() - wanted)
        for run in (each for each in wanted if each not in self._places):
            self._places[run] = len(self._places)
            self._tracker.expect(bool(run.step))
        # One that needs the machine goes first, since cores idle while it waits for them.
        for run in sorted(
            wanted, key=lambda r: (r.is_early, r.load != Load.ALONE, self._places[r])
        ):
            if run in self._running or (run.is_early and run in self._failed_early):
                continue
            loads = [each.load for each in self._running]
            if len(loads) >= self._cores or (loads and Load.ALONE in (run.load, *loads)):
                return
            if not (run.folder and any(each.folder == run.folder for each in self._running)):
                thread = Thread(target=self._work, args=(run, Load.BUILD in loads), name="run")
                thread.start()
                self._running[run] = thread

    def _wait_for_one(self) -> None:
        run, ending = self._ended.get()
        self._running.pop(run).join()
        if run.is_early and not isinstance(ending, Done):
            # Its time limit was a guess. Once it is needed, it gets another try.
            self._failed_early.add(run)
        elif isinstance(ending, Done | MeasurementError):
            self._outcomes[run] = ending
        else:
            raise ending

    def _work(self, run: RunRequest[Any], is_beside_a_build: bool) -> None:
        ending: Done[Any] | BaseException
        try:
            if is_beside_a_build:
                # On Linux a priority is a thread's own, and passes to the commands that it starts.
                os.nice(_LOWEST_PRIORITY)
            step = self._tracker.step(run.step or "", is_aside=is_beside_a_build)
            with step if run.step else nullcontext():
                ending = self._unless_cached(run)
        except BaseException as error:
            ending = error
        self._ended.put((run, ending))

    def _unless_cached(self, run: RunRequest[Value]) -> Done[Value]:
        def perform() -> Value:
            if run.step and run.load is Load.COUNT:
                self._tracker.log(run.step)
            return run.perform()

        if not (run.key and run.result_type):
            return Done(perform())
        stored = adapter(run.result_type)
        text, was_cached = self._cache.text(
            "counts", run.key, lambda: stored.dump_json(perform(), round_trip=True).decode()
        )
        return Done(stored.validate_json(text), was_cached)
