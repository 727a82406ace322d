"""Phases from a compiler's own timers: counts when the counter answers its clock, else times."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from phasewatch.core.config.toolchains import Toolchain
from phasewatch.core.errors import MeasurementError
from phasewatch.core.metrics import DEFAULT_METRICS, METRICS, Probe
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.results import OTHER_PHASE
from phasewatch.frozen import frozen
from phasewatch_workers.measure.engines.interface import Clock, CountRequest, Counts, Engine
from phasewatch_workers.measure.phases.model import FORMATS_WITH_TIMELINE, NS_PER_UNIT
from phasewatch_workers.measure.phases.sums import Traced, as_printed, summed
from phasewatch_workers.measure.run.counted_runs import request_for, run_counted
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.run.tracing.timers import read_reports, tracing

_COUNTS = ("instructions", "allocations", "allocated-bytes", "peak-heap")


@frozen
class Trace:
    by_metric: list[Traced]
    # The counts of the whole run, if `with_functions` was asked for.
    counts: Counts | None = None


def counts_wanted(runnable: Runnable) -> list[str]:
    """The metrics to split by the compiler's timers, if those can be made to count."""
    if not runnable.timers or runnable.phases.functions or why_only_times(runnable):
        return []
    return [metric for metric in _COUNTS if metric in runnable.wanted(Probe.COUNTER)]


def why_only_times(runnable: Runnable) -> str | None:
    counter, timers = runnable.bench.machine.engine, runnable.timers
    if runnable.phases.counted is False:
        return "`phases.counted` is false"
    if timers and not timers.counted:
        return f"the timers of `{timers.name}` give no counts that repeat"
    if not counter or counter.abilities.timer_formats == ():
        return "phasewatch's counter is unavailable here"
    if timers and not counter.abilities.answers(timers):
        return f"the native counter cannot answer the timers of `{timers.name}`"
    return None


def trace_times(runnable: Runnable, timers: Toolchain, *, alone: bool) -> Trace:
    with runnable.bench.cpu(alone=alone), runnable.prepared() as workdir:
        argvs, envs = tracing(runnable, workdir, timers, "wall")
        io = runnable.case.io(runnable.subject)
        streams = [
            workdir.run("With its timers on, the workload", argv, env=env, io=io)[1]
            for argv, env in zip(argvs, envs, strict=True)
        ]
        workdir.reclaim()
        return Trace([as_printed("wall", read_reports(workdir, timers, streams), NS_PER_UNIT["s"])])


@frozen
class CountingTimers:
    runnable: Runnable
    timers: Toolchain
    counter: Engine
    metrics: Sequence[str]
    # There is no untraced run, so the totals come from these.
    with_totals: bool = False
    # The counts are to have all that an untraced run's would, but for the calls.
    with_functions: bool = False

    def trace(self) -> Trace:
        """One run gives every metric if the report has a timeline. Otherwise each takes a run."""
        metrics = self.metrics
        if not self.counter.abilities.logs_readings:
            asked = [clock for clock in get_args(Clock) if clock in metrics]
            return Trace([self._run(clock, [clock])[1][clock] for clock in asked])
        counts, found = self._run("instructions", metrics)
        totals = _splittable(counts)
        # Without an allocator there is nothing more to split, as the untraced run will say.
        missing = [m for m in metrics if m not in found and totals[m] is not None]
        clocks: list[Clock] = ["allocations"]
        # Bytes rank phases much as allocations do, so only a request for them is worth a run.
        if tuple(self.runnable.case.workload.metrics) != DEFAULT_METRICS:
            clocks.append("allocated-bytes")
        for clock in clocks:
            if clock in missing and totals[clock]:
                found |= self._run(clock, [clock])[1]
        if "peak-heap" in missing:
            found["peak-heap"] = Traced("peak-heap", warnings=[NoteKind.NO_PEAKS_BY_PHASE.note()])
        by_metric = [found[metric] for metric in metrics if metric in found]
        return Trace(by_metric, counts if self.with_functions else None)

    def _run(self, clock: Clock, metrics: Sequence[str]) -> tuple[Counts, dict[str, Traced]]:
        runnable, timers = self.runnable, self.timers
        request = CountRequest(
            clock=clock,
            ns_per_count=timers.ns_per_count,
            allocators=runnable.phases.allocators,
            heap="peak-heap" in metrics,
            seed=request_for(runnable).seed,
            cores=runnable.case.cores,
            readings=clock == "instructions"
            and self.counter.abilities.logs_readings
            and timers.format in (None, *FORMATS_WITH_TIMELINE),
        )
        if self.with_functions:
            plain = request_for(runnable)
            request = replace(request, functions=plain.functions, pages=plain.pages)
        with runnable.bench.cpu(), runnable.prepared() as workdir:
            argvs, envs = tracing(runnable, workdir, timers, clock)
            counts, streams = run_counted(runnable, workdir, self.counter, request, argvs, envs)
            timings = read_reports(workdir, timers, streams)
            shares = None
            if request.readings:
                # These load NumPy, which a run without timers should not wait for.
                from phasewatch_workers.measure.engines.counter.readings import read_readings
                from phasewatch_workers.measure.phases.alignment import shares_by_metric

                shares = shares_by_metric(timings, read_readings(workdir.folder / "reports"))
        totals = _splittable(counts)
        if shares:
            known = [metric for metric in metrics if totals[metric] is not None]
            found = {metric: summed(metric, shares[metric], timings) for metric in known}
        elif any(timing.mixed_clocks for timing in timings):
            raise MeasurementError(
                "The compiler's report mixes real time with counts. Set `phases.counted = false`."
            )
        else:
            found = {clock: as_printed(clock, timings, timers.ns_per_count)}
            found[clock].warnings += counts.warnings
        for metric, traced in found.items():
            if METRICS[metric].adds_up:
                _add_the_rest(traced, totals[metric] or 0)
            if self.with_totals:
                traced.total = totals[metric]
                traced.warnings.append(NoteKind.TRACED_TOTAL.note())
        return counts, found


def _splittable(counts: Counts) -> dict[str, int | None]:
    """The clock follows an allocator's calls, not the bytes of a heap that is only read."""
    totals = counts.total.by_metric()
    return totals | {"allocated-bytes": None} if totals["allocations"] is None else totals


def _add_the_rest(traced: Traced, total: int) -> None:
    """Gives `other` what no timer covers: start-up, other processes, and writing the report."""
    covered = sum(traced.phases.values())
    traced.add(OTHER_PHASE, max(0, total - covered))
    if covered > total * 1.01:
        traced.warnings.append(NoteKind.PHASES_OVERLAP.note(metric=traced.metric))
