"""The stages in their order: native runs, counts, more seeds, the clock, growth, explanations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.records import grouped
from phasewatch_workers.measure.plan.cases import Case
from phasewatch_workers.measure.run.job import JobContext, Result, working
from phasewatch_workers.measure.run.own_code import watched
from phasewatch_workers.measure.run.recording import entries_of, failures_in
from phasewatch_workers.measure.run.requests import (
    Load,
    RunRequest,
    Stage,
    meanwhile,
    outcomes_of,
    together,
    value_of,
)
from phasewatch_workers.measure.run.runnable import Runnable, place
from phasewatch_workers.measure.run.scheduler import Scheduler
from phasewatch_workers.measure.run.stages import explanations
from phasewatch_workers.measure.run.stages.clock import hear_the_clock
from phasewatch_workers.measure.run.stages.discovery import counts_in_phases
from phasewatch_workers.measure.run.stages.iterations import with_iterations
from phasewatch_workers.measure.run.stages.more_seeds import more_seeds
from phasewatch_workers.measure.run.stages.native_runs import NativeRuns, judges_times, native_runs
from phasewatch_workers.measure.run.stages.repeated_work import unless_work_was_skipped
from phasewatch_workers.measure.run.stages.self_timing import unless_self_timed
from phasewatch_workers.measure.run.stages.traces import traces
from phasewatch_workers.measure.sides import Entry, SideBuild, failure_of

if TYPE_CHECKING:
    from phasewatch_workers.measure.run.changed_code import ChangedCode

# For a head start, before a native run has shown how long a case takes.
_ASSUMED_NATIVE_S = 30


def with_head_start(
    job: JobContext, scheduler: Scheduler, coming: Iterator[SideBuild]
) -> Iterator[SideBuild]:
    """Passes the builds on. While one is being made, the sides before it are counted."""
    placed, latest = list[Runnable](), list[SideBuild]()
    for _ in range(len(job.plan.builds) * len(job.sides)):
        placed += _place(job, next(iter(job.plan.batches), ()), latest)[0]
        building = value_of(RunRequest(partial(next, coming), load=Load.BUILD))
        head_start = _head_start(job, job.comparable(placed, least_sides=1), ())
        yield from (latest := [scheduler.run(meanwhile(building, head_start))])


def run_cases(
    job: JobContext, scheduler: Scheduler, builds: Sequence[SideBuild]
) -> Iterator[Entry]:
    earlier, changes = list[Result](), _changes_of(job)
    for batch in job.plan.batches:
        # Each case stood for one step of the progress, until its own runs would be known.
        job.bench.tracker.expect(-len(batch))
        placed, failures = _place(job, batch, builds)
        runnables = scheduler.run(with_iterations(job.comparable(placed)))
        yield from failures
        if not (results := _counts_first(job, scheduler, runnables)):
            head_start = _head_start(job, runnables, earlier)
            native = scheduler.run(meanwhile(native_runs(job, runnables), head_start))
            yield from failures_in(native)
            runnables = job.comparable(each.runnable for each in working(native, NativeRuns))
            results = [*scheduler.run(_counted_runs(job, runnables, earlier)), *native]
        results = scheduler.run(hear_the_clock(job, results, earlier))
        if any(case.workload.sizes for case in batch):
            from phasewatch_workers.measure.run.stages.growth import growth

            results += scheduler.run(growth(job, runnables, results))
        for change in changes:
            yield from scheduler.run(change.gather(runnables, results))
        scheduler.clear()
        explaining = RunRequest(partial(explanations.explain_moves, job, results, earlier))
        ending = changes if batch is job.plan.batches[-1] else []
        listing = [RunRequest(partial(change.entries, builds)) for change in ending]
        scheduler.run(outcomes_of(list[RunRequest[Any]]([explaining, *listing])))
        results += scheduler.run(value_of(explaining))
        yield from entries_of(job, runnables, results)
        for each in results:
            each.finish(job)
        earlier += [each for each in results if each.lasts]
        for run in listing:
            yield from scheduler.run(value_of(run))


def _changes_of(job: JobContext) -> list["ChangedCode"]:
    if not job.settings.purpose.compares:
        return []
    from phasewatch_workers.measure.run.changed_code import ChangedCode

    return [ChangedCode(job, side, change) for side, change in job.changes.items()]


def _counts_first(
    job: JobContext, scheduler: Scheduler, runnables: Sequence[Runnable]
) -> list[Result]:
    """In the user's own folder, only the first run is sure to do all the work.

    There are no results for any other case, or if a run fails. The usual order then says why.
    """
    if not (len(runnables) == 1 and runnables[0].users_folder):
        return []
    counted = scheduler.run(_counted_runs(job, runnables, ()))
    if any(isinstance(each, MeasurementError) for each in scheduler.outcomes.values()):
        scheduler.clear()
        return []
    results = [*counted, *scheduler.run(native_runs(job, runnables))]
    return scheduler.run(unless_work_was_skipped(runnables[0], results, scheduler.outcomes))


def _counted_runs(
    job: JobContext, runnables: Sequence[Runnable], earlier: Sequence[Result]
) -> Stage[list[Result]]:
    """All the runs that are wanted after the native ones, given the outcomes so far."""

    def count(part: Sequence[Runnable]) -> Stage[list[Result]]:
        first = yield from counts_in_phases(job, part, earlier)
        first = yield from unless_self_timed(job, first, earlier)
        return (yield from more_seeds(job, [*first, *explanations.choose(first, earlier)]))

    # No workload waits for another, unless one is derived from it or they vie for the last trees.
    heads = sum(not each.side.is_base for each in runnables)
    are_tied = job.plan.derived or 0 < explanations.trees_left(earlier) < heads
    parts = grouped(runnables, lambda each: None if are_tied else each.case.workload.name)
    return together([*map(count, parts.values()), *(traces(job, each) for each in runnables)])


def _head_start(
    job: JobContext, placed: Sequence[Runnable], earlier: Sequence[Result]
) -> Stage[object]:
    """There is none where a time is judged or kept, since that would have to wait for it."""
    is_timed = job.plan.build.build.is_timed or any(map(judges_times, job.plan.cases))
    early = [replace(each, native_s=_ASSUMED_NATIVE_S) for each in placed]
    if is_timed or not job.settings.purpose.compares:
        return together([])
    reading = (each.read_ahead() for each in _changes_of(job))
    return together([_counted_runs(job, early, earlier), *reading])


def _place(
    job: JobContext, cases: Sequence[Case], builds: Sequence[SideBuild]
) -> tuple[list[Runnable], list[Entry]]:
    """Each case on each side that is built for it, and the failures where it cannot run."""
    placed, failures = [], list[Entry]()
    for case, build in product(cases, builds):
        is_there = case.only_on is None or build.side.name in case.only_on
        if build.built and is_there and build.variant.name == case.variant.for_build.name:
            try:
                built = job.python_setup.built_for(case, build, build.built)
                placed.append(watched(place(job.bench, case, build.side, built, job.sources)))
            except PhasewatchError as error:
                failure = failure_of("workload", error, case.name, case.variant)
                failures.append((build.side, failure))
    return placed, failures
