"""Running one case with the compiler's own timers on, for its phases."""

from collections.abc import Iterator, Sequence
from functools import partial

from phasewatch.core.errors import MeasurementError
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.results import PhaseSource
from phasewatch.frozen import frozen
from phasewatch_workers.measure.engines.simulator import SIMULATED
from phasewatch_workers.measure.run.job import Finding, JobContext, Result
from phasewatch_workers.measure.run.requests import (
    Done,
    Load,
    RunRequest,
    Stage,
    counted_run,
    outcomes_of,
)
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.run.tracing import traced_runs
from phasewatch_workers.measure.run.tracing.traced_runs import CountingTimers, Trace


@frozen(eq=False)
class Traces(Result):
    outcomes: Sequence[Done[Trace] | MeasurementError]

    def findings(self) -> Iterator[Finding]:
        yield from self.found
        for done in self.outcomes:
            if isinstance(done, MeasurementError):
                # The totals stand even if the phases fail.
                yield self.runnable.failure(done)
                continue
            for traced in done.value.by_metric:
                measurement = partial(
                    self.runnable.measurement, traced.metric, cached=done.was_cached
                )
                if traced.total is not None:
                    yield measurement([traced.total])
                source: PhaseSource = "timers" if traced.metric == "wall" else "trace"
                for name, value in traced.phases.items():
                    yield measurement([value], phase=(name, source), runs=traced.runs.get(name, ()))
                yield from traced.warnings


def traces(job: JobContext, runnable: Runnable) -> Stage[list[Result]]:
    if not runnable.timers:
        return []
    counting, notes, runs = counting_timers(job, runnable), [], []
    has_times, has_counts = "wall" in runnable.metrics, counting or runnable.phases.functions
    if not has_counts and (cause := traced_runs.why_only_times(runnable)):
        notes = [(NoteKind.PHASES_ARE_TIMES if has_times else NoteKind.NO_PHASES).note(cause=cause)]
    # Times per phase are noisy: they are for a profile, or for phases that cannot be counted.
    if has_times and (not has_counts or runnable.case.workload.profile or runnable.phases.times):
        load = Load.TIMED if has_counts and not job.joins_history else Load.ALONE
        perform = partial(
            traced_runs.trace_times, runnable, runnable.timers, alone=load is Load.ALONE
        )
        runs = [
            RunRequest(
                perform, f"Timing the phases of {runnable.title}", load, runnable.users_folder
            )
        ]
    outcomes = yield from outcomes_of([*runs, trace_run(counting)] if counting else runs)
    return [Traces(runnable, outcomes, found=notes)]


def counting_timers(job: JobContext, runnable: Runnable) -> CountingTimers | None:
    """None unless the compiler's timers can be made to count."""
    engine, metrics = job.bench.machine.engine, traced_runs.counts_wanted(runnable)
    if not (engine and runnable.timers and metrics):
        return None
    can_do_with_one = job.is_one_off and SIMULATED.isdisjoint(runnable.metrics)
    is_spared = job.settings.call_trees == "unless-long" and runnable.case.workload.profile
    # At native speed, a second run for the total alone would be half of the cost.
    with_totals = can_do_with_one and engine.abilities.native_speed
    with_functions = can_do_with_one and is_spared and engine.abilities.logs_readings
    return CountingTimers(runnable, runnable.timers, engine, metrics, with_totals, with_functions)


def trace_run(timers: CountingTimers) -> RunRequest[Trace]:
    runnable, case = timers.runnable, timers.runnable.case
    asked = timers.metrics, case.workload.metrics, runnable.phases.allocators, case.repeatable
    request = *asked, timers.with_totals, timers.with_functions
    return counted_run(f"Tracing {runnable.title}", runnable, request, Trace, timers.trace)
