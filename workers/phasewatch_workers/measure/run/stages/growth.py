"""Counting a workload at each of its `sizes`, to see whether anything outgrows them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.calls.growth import Curves, Growth
from phasewatch.core.errors import MeasurementError
from phasewatch.core.growth.changes import highest_exponent
from phasewatch.core.growth.culprits import GROWING_METRICS, SizedRun, culprits, worst_first
from phasewatch.core.growth.exponents import exponent
from phasewatch.core.metrics import GROWTH
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.results import CheckResult, Subject
from phasewatch_workers.measure.engines.interface import Counts
from phasewatch_workers.measure.explain import hot_loops
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.run.counted_runs import Counted, count, request_for
from phasewatch_workers.measure.run.job import FailedCase, Finding, JobContext, Result, working
from phasewatch_workers.measure.run.requests import (
    RunRequest,
    Stage,
    counted_run,
    outcomes_of,
    together,
    value_of,
)
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.run.stages.first_counts import Samples

# From the smallest size to the largest. With less, the sizes hardly reach the compiler.
_LEAST_RISE = 1.01


def growth(
    job: JobContext, runnables: Sequence[Runnable], results: Sequence[Result]
) -> Stage[list[Result]]:
    failed = {each.runnable.where for each in results if isinstance(each, FailedCase)}
    # These have the discovered phases.
    counted = (each.runnable for each in working(results, Samples))
    latest = {e.where: e for e in (*runnables, *counted) if e.subject is Subject.COMPILER}
    sized = [e for e in latest.values() if e.case.workload.sizes and e.where not in failed]
    return together(map(_at_each_size, job.comparable(sized) if job.bench.machine.engine else ()))


def _at_each_size(runnable: Runnable) -> Stage[list[Result]]:
    sizes, counts = runnable.case.workload.sizes, []
    runs = [_run_at(size, runnable) for size in sizes]
    for size, done in zip(sizes, (yield from outcomes_of(runs)), strict=True):
        if isinstance(done, MeasurementError):
            error = MeasurementError(f"{done} That was at the size {size:,}.", done.log)
            return [FailedCase(runnable, runnable.failure(error))]
        counts.append(done.value.counts)
    fitting = RunRequest(lambda: [*_findings(runnable, counts)], owner=(*runs, runnable.where))
    return [Result(runnable, found=(yield from value_of(fitting)))]


def _run_at(size: int, runnable: Runnable) -> RunRequest[Counted]:
    is_built = isinstance(runnable.side.revision, Commit)
    sized = replace(
        runnable,
        metrics=GROWING_METRICS,
        setting=runnable.setting.adding(values={"n": str(size)}),
        # A JIT makes the larger sizes cheaper, and so hides a blow-up.
        is_interpreted=True,
        records_calls=runnable.sees_functions,
        lines_path=runnable.bench.path("src") if is_built else "/",
    )
    step, asked = f"Counting {runnable.title} at {size:,}", (request_for(sized), size)
    return counted_run(step, sized, asked, Counted, partial(count, sized))


def _findings(runnable: Runnable, counts: Sequence[Counts]) -> Iterator[Finding]:
    workload = runnable.case.workload
    if counts[-1].total.instructions < _LEAST_RISE * counts[0].total.instructions:
        yield NoteKind.SIZES_CHANGE_NOTHING.note()
        return
    *_, small, middle, large = workload.sizes
    sizes, runs = (small, middle, large), list(map(_as_run, counts))
    totals = {
        metric: [run.totals[metric] for run in runs]
        for metric in GROWING_METRICS
        if all(metric in run.totals for run in runs)
    }
    found = [each for metric in totals for each in culprits(sizes, runs[-3:], metric)]
    functions = [each.growth for each in found]
    if calls := counts[-1].calls:
        place = partial(hot_loops.placed, runnable.bench, runnable.setting, runnable.side.revision)
        try:
            functions = place(calls, found)
        except MeasurementError as error:
            yield NoteKind.NO_LINES.note(cause=error)
    phases = (name for name in counts[-1].phases if all(name in each.phases for each in counts))
    curves = Curves(
        sizes=list(workload.sizes),
        totals=totals,
        exponents={
            # One table's leap shows in the heap, but is lost among a whole run's instructions.
            name: round(exponent(sizes, (c[-3], c[-2], c[-1]), may_leap=name != "instructions"), 2)
            for name, c in totals.items()
        },
        phases={name: [each.phases[name].instructions for each in counts] for name in phases},
    )
    yield {"growth": sorted(functions, key=worst_first), "curves": curves}
    yield runnable.measurement(GROWTH, [highest_exponent(functions)])
    if workload.max_growth is not None:
        yield _check(runnable, functions, workload.max_growth)


def _as_run(counts: Counts) -> SizedRun:
    totals = {name: each for name, each in counts.total.by_metric().items() if each is not None}
    if counts.calls:
        return SizedRun(totals, counts.calls.graph, hot_loops.pieces_of(counts.calls))
    names, own = list(counts.functions), {"instructions": list(counts.functions.values())}
    return SizedRun(totals, CallGraph(names=names, bare=names, files=[""] * len(names), own=own))


def _check(runnable: Runnable, functions: Sequence[Growth], limit: float) -> CheckResult:
    over = [each for each in functions if each.matters and each.exponent > limit]
    return CheckResult(
        name=f"{runnable.case.name} grows no faster than n^{limit:g}",
        variant=runnable.case.variant.name,
        passed=not over,
        log="\n".join(
            f"{each.function}: {each.metric} go with n^{each.exponent:.2f}" for each in over
        ),
    )
