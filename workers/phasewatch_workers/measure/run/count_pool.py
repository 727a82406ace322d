"""Counted runs, side by side on all cores, and never the same one twice."""

import os
from collections.abc import Callable
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from pydantic import TypeAdapter

from phasewatch.core.config.toolchains import Toolchain
from phasewatch.core.errors import MeasurementError
from phasewatch.core.metrics import Probe
from phasewatch.report.call_notes import CallNote
from phasewatch_workers.measure.engines.interface import Counts
from phasewatch_workers.measure.engines.simulator import SIMULATED
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.phases.sums import Traced
from phasewatch_workers.measure.run.counted_runs import Counted, count, request_for
from phasewatch_workers.measure.run.head_start import HeadStart
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.run.tracing.traced_runs import (
    CountingTimers,
    counts_wanted,
    trace_times,
)

Result = TypeVar("Result")
# About three seconds at native speed.
_LONG_RUN_INSTRUCTIONS = 10**10


@dataclass(frozen=True)
class Pending:
    """Each future gives its result, and whether that came from the cache."""

    counted: Future[tuple[Counted, bool]] | None
    traced: Future[tuple[list[Traced], bool]] | None


class Counting:
    def __init__(
        self,
        pool: Executor,
        *,
        fresh: bool,
        is_one_off: bool,
        spares_long_runs: bool = False,
        head_start: HeadStart | None = None,
        is_early: bool = False,
    ) -> None:
        """The numbers of a one-off are neither judged nor kept as history.

        Runs that are early go to `head_start`, and the others take over what began there.
        """
        self._pool = pool
        self._is_one_off = is_one_off
        self._fresh = fresh
        self._spares_long_runs = spares_long_runs
        self._head_start, self._is_early = head_start, is_early
        self._started: dict[str, Future[Any]] = {}

    def start(self, runnable: Runnable, side: str, native_s: float | None) -> Pending:
        counter, timers = runnable.bench.machine.engine, runnable.timers
        if counter is None or not runnable.wanted(Probe.COUNTER):
            return Pending(None, None)
        title = f"{runnable.case.title} ({side})"
        metrics = counts_wanted(runnable)
        can_do_with_one = self._is_one_off and SIMULATED.isdisjoint(runnable.metrics)
        # At native speed, a second run for the total alone would be half of the cost.
        with_totals = bool(metrics) and can_do_with_one and counter.abilities.native_speed
        run, request = partial(count, runnable, counter, native_s), request_for(runnable)
        submit_counted = partial(self._submit, runnable, f"Counting {title}", request, Counted)
        if not (timers and metrics):
            return Pending(submit_counted(run), None)
        case = runnable.case
        asked = metrics, case.workload.metrics, runnable.phases.allocators, case.repeatable
        submit_traced = partial(self._submit, runnable, f"Tracing {title}", asked, list[Traced])
        counting_timers = CountingTimers(runnable, timers, counter, native_s, with_totals)
        is_spared = self._spares_long_runs and can_do_with_one and case.workload.profile
        if is_spared and counter.abilities.logs_readings:
            first: list[Counts] = []
            traced = submit_traced(
                partial(replace(counting_timers, keep=first.append).trace, metrics)
            )
            return Pending(
                self._pool.submit(_unless_long, traced, first, runnable, title, run), traced
            )
        counted = None if with_totals else submit_counted(run)

        def trace() -> list[Traced]:
            if counted and shares_a_folder(runnable):
                wait([counted])
            return counting_timers.trace(metrics)

        return Pending(counted, submit_traced(trace))

    def time_phases(
        self, runnable: Runnable, timers: Toolchain
    ) -> Future[tuple[list[Traced], bool]]:
        return self._pool.submit(lambda: ([trace_times(runnable, timers, alone=False)], False))

    def again(
        self, runnable: Runnable, side: str, native_s: float | None
    ) -> Future[tuple[Counted, bool]]:
        seed, counter = runnable.seed, runnable.bench.machine.engine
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
        metrics = [name for name in runnable.metrics if name not in SIMULATED]
        runnable = replace(runnable, phases=bare, records_calls=True, metrics=metrics)
        counter = runnable.bench.machine.engine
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
        built = bench.machine.engine and bench.machine.engine.directory.name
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

        def submit() -> Future[tuple[Result, bool]]:
            bench.tracker.expect(1)
            return self._pool.submit(run_unless_cached)

        def run_early() -> tuple[Result, bool]:
            bench.tracker.expect(1)
            return run_unless_cached()

        early, name = self._head_start, (step if self._fresh else None, key)
        if early and self._is_early:
            future = early.start(name, run_early)
        else:
            taken_over = early.take_over(name, lambda: submit().result()) if early else None
            future = taken_over or submit()
        if key:
            self._started[key] = future
        return future


def shares_a_folder(runnable: Runnable) -> bool:
    """In a folder of the user's own, two runs at once would write the same files."""
    return os.path.isabs(runnable.setting.cwd)


def _unless_long(
    traced: Future[Any],
    first: list[Counts],
    runnable: Runnable,
    title: str,
    run: Callable[[], Counted],
) -> tuple[Counted, bool]:
    """An untraced run that records its calls would be more than half of a profile's cost."""
    wait([traced])
    if first and first[0].total.instructions > _LONG_RUN_INSTRUCTIONS:
        warnings = [*first[0].warnings, CallNote.LONG_PROFILE.note()]
        return Counted(replace(first[0], warnings=warnings), None, was_traced=True), False
    tracker = runnable.bench.tracker
    tracker.expect(1)
    with tracker.step(f"Counting {title}"):
        tracker.log(f"Counting {title}")
        return run(), False
