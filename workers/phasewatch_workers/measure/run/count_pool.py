"""Counted runs, side by side on all cores, and never the same one twice."""

import os
from collections.abc import Callable
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from pydantic import TypeAdapter

from phasewatch.core.errors import MeasurementError
from phasewatch.core.metrics import Probe
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.phases.sums import Traced
from phasewatch_workers.measure.run.counted_runs import Counted, count, request_for
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.run.traced_runs import CountingTimers, counts_wanted

Result = TypeVar("Result")


@dataclass(frozen=True)
class Pending:
    """Each future gives its result, and whether that came from the cache."""

    counted: Future[tuple[Counted, bool]] | None
    traced: Future[tuple[list[Traced], bool]] | None


class Counting:
    def __init__(self, pool: Executor, *, fresh: bool, is_one_off: bool) -> None:
        """The numbers of a one-off are neither judged nor kept as history."""
        self._pool = pool
        self._is_one_off = is_one_off
        self._fresh = fresh
        self._started: dict[str, Future[Any]] = {}

    def start(self, runnable: Runnable, side: str, native_s: float | None) -> Pending:
        counter, timers = runnable.bench.machine.counter, runnable.timers
        if counter is None or not runnable.wanted(Probe.COUNTER):
            return Pending(None, None)
        title = f"{runnable.case.title} ({side})"
        metrics = counts_wanted(runnable)
        # At native speed, a second run for the total alone would be half of the cost.
        with_totals = bool(metrics) and self._is_one_off and counter.abilities.native_speed
        counted = None
        if not with_totals:
            run, request = partial(count, runnable, counter, native_s), request_for(runnable)
            counted = self._submit(runnable, f"Counting {title}", request, Counted, run)
        if not (timers and metrics):
            return Pending(counted, None)

        def trace() -> list[Traced]:
            # In a folder of the user's own, two runs at once would write the same files.
            if counted and os.path.isabs(runnable.setting.cwd):
                wait([counted])
            return CountingTimers(runnable, timers, counter, native_s, with_totals).trace(metrics)

        case = runnable.case
        asked = metrics, case.workload.metrics, runnable.phases.allocators, case.repeatable
        traced = self._submit(runnable, f"Tracing {title}", asked, list[Traced], trace)
        return Pending(counted, traced)

    def again(
        self, runnable: Runnable, side: str, native_s: float | None
    ) -> Future[tuple[Counted, bool]]:
        seed, counter = runnable.seed, runnable.bench.machine.counter
        assert counter, "only what was counted is counted again"

        def run() -> Counted:
            try:
                return count(runnable, counter, native_s)
            except MeasurementError as error:
                raise MeasurementError(f"{error} That was with seed {seed}.", error.log) from error

        # Where the config turns seeds off, the request alone is the same for every draw.
        step = f"Confirming {runnable.case.title} ({side}) with seed {seed}"
        return self._submit(runnable, step, (request_for(runnable), seed), Counted, run)

    def for_calls(self, runnable: Runnable, native_s: float | None) -> Future[tuple[Counted, bool]]:
        """A run of its own, with no phases, from whose tree they are then cut."""
        bare = runnable.phases.model_copy(update={"functions": {}})
        runnable = replace(runnable, phases=bare, records_calls=True)
        counter = runnable.bench.machine.counter
        assert counter, "phases are discovered only where there is a counter"
        step, run = (
            f"Finding the phases of {runnable.case.title}",
            partial(count, runnable, counter, native_s),
        )
        return self._submit(runnable, step, request_for(runnable), Counted, run)

    def _submit(
        self,
        runnable: Runnable,
        step: str,
        request: object,
        kind: type[Result],
        run: Callable[[], Result],
    ) -> Future[tuple[Result, bool]]:
        bench = runnable.bench
        built = bench.machine.counter and bench.machine.counter.directory.name
        key = runnable.digest and cache_key(runnable.digest, built, runnable.commands, request)

        def run_logged() -> Result:
            bench.tracker.log(step)
            return run()

        def run_unless_cached() -> tuple[Result, bool]:
            with bench.tracker.step(step):
                if key is None:
                    return run_logged(), False
                adapter = TypeAdapter(kind)
                text, cached = bench.cache.text(
                    "counts", key, lambda: adapter.dump_json(run_logged(), round_trip=True).decode()
                )
                return adapter.validate_json(text), cached

        if key in self._started and not self._fresh:
            return self._started[key]
        bench.tracker.expect(1)
        future = self._pool.submit(run_unless_cached)
        if key:
            self._started[key] = future
        return future
