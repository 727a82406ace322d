"""Timing a case at native speed, with the sides taking turns."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import partial
from itertools import count
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch.core.metrics import Probe, is_noisy, metric_named
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import Number
from phasewatch.core.results import Measurement, Objection, Subject
from phasewatch.core.verdicts import MIN_SAMPLES, Verdict, judge
from phasewatch.frozen import frozen
from phasewatch_workers.measure.files.trees import remove_tree
from phasewatch_workers.measure.host.machine import CORES
from phasewatch_workers.measure.plan.cases import Case
from phasewatch_workers.measure.purpose import Purpose
from phasewatch_workers.measure.run.job import (
    FailedCase,
    Finding,
    JobContext,
    Result,
    by_case,
    working,
)
from phasewatch_workers.measure.run.outputs import (
    kept_output,
    measure_output,
    output_bytes,
    output_digest,
)
from phasewatch_workers.measure.run.printed import produced
from phasewatch_workers.measure.run.requests import Load, RunRequest, Stage, value_of
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.sandbox.process import Usage

_ROUNDS = 3
_MAX_ROUNDS = 40
# Where times only inform, a long workload is not worth running again.
_INFORMING_BUDGET_S = 20
# The same where somebody waits for the counts, in seconds that the workload itself ran.
_HURRIED_BUDGET_S = 1
_JUDGING_BUDGET_S = 600
# The second digest tells whether the output repeats.
_OUTPUTS_COMPARED = 2


@frozen(eq=False)
class NativeRuns(Result):
    """One side's runs of a compiler, or of the program that it made."""

    samples: Mapping[str, Sequence[Number]] = field(default_factory=dict)
    output_digests: tuple[str | None, ...] = ()
    # The first run's `output`, kept if it is small enough to be shown as a diff.
    output: Path | None = None
    # The first run's {out}, kept if there is a program to run.
    product: Path | None = None
    # By time, on a head.
    objections: Mapping[str, Objection] = field(default_factory=dict)

    def measurements(self) -> Iterator[Measurement]:
        for metric in self.runnable.wanted(Probe.NATIVE_RUN):
            if metric in self.samples:
                measured = self.runnable.measurement(metric, self.samples[metric])
                yield measured.model_copy(update={"objection": self.objections.get(metric)})

    def findings(self) -> Iterator[Finding]:
        yield from (*self.measurements(), *self.found)
        if self.runnable.native_output:
            yield {"output_digest": self.runnable.native_output}
        elif any(self.output_digests):
            yield NoteKind.OUTPUT_VARIES.note()

    def finish(self, job: JobContext) -> None:
        for folder in filter(None, [self.product, self.output and self.output.parent]):
            remove_tree(folder)

    def without(self, metrics: Collection[str]) -> "NativeRuns":
        return replace(self, samples={n: s for n, s in self.samples.items() if n not in metrics})

    def with_another_run(self) -> "NativeRuns":
        runnable, runs, digests = self.runnable, self, self.output_digests
        with runnable.prepared() as workdir:
            argvs, io = runnable.argvs(workdir), runnable.case.io(runnable.subject)
            io = replace(io, tree="summed") if "peak-rss" in runnable.metrics else io
            is_compared = runnable.subject is Subject.COMPILER and len(digests) < _OUTPUTS_COMPARED
            with runnable.bench.on_allowed_cores(runnable.case.cores or CORES):
                if is_compared and _makes_something(runnable):
                    # It may hold a process id, which must be that of a counted run.
                    ended = [workdir.run(runnable.what, argv, io=io) for argv in argvs]
                else:
                    ended = workdir.run_in_turn(runnable.what, argvs, io)
            if is_compared:
                runnable.finish(workdir)
                digests += (output_digest(runnable, workdir),)
            if digests and not self.output_digests:
                sizes, output = [*measure_output(runnable, workdir)], kept_output(runnable, workdir)
                gave = produced([each for _, each in ended], output_bytes(runnable, workdir))
                out, has_program = workdir.folder / "out", runnable.case.workload.program
                product = out.rename(workdir.bench.cache.new_folder()) if has_program else None
                runs = replace(
                    self, found=[*sizes, {"produced": gave}], output=output, product=product
                )
        values = _values_of([usage for usage, _ in ended])
        samples = {name: (*self.samples.get(name, ()), each) for name, each in values.items()}
        steady = digests[0] if len({*digests}) == 1 else None
        runnable = replace(runnable, native_s=max(samples["wall"]), native_output=steady)
        return replace(runs, runnable=runnable, samples=samples, output_digests=digests)


def _values_of(usages: Sequence[Usage]) -> dict[str, Number]:
    peaks = [usage.peak_rss_bytes for usage in usages if usage.peak_rss_bytes is not None]
    return {
        "wall": sum(usage.wall_s for usage in usages),
        "cpu": sum(usage.cpu_s for usage in usages),
        "kernel": sum(usage.kernel_s for usage in usages),
        "page-faults": sum(usage.page_faults for usage in usages),
        **({"peak-rss": max(peaks)} if peaks else {}),
    }


def native_runs(job: JobContext, runnables: Sequence[Runnable]) -> Stage[list[Result]]:
    """One case at a time: the compilers' runs, and then those of the programs that they made."""
    results: list[Result] = []
    for sides in by_case(runnables):
        compilers = yield from _time(job, sides)
        made = [r.runnable.program(r.product) for r in working(compilers, NativeRuns) if r.product]
        results += [*compilers, *(yield from _time(job, job.comparable(made)))]
    return results


def judges_times(case: Case) -> bool:
    workload = case.workload
    metrics = {*workload.metrics, *(workload.program_metrics if workload.program else ())}
    times = [name for name in metrics if is_noisy(name) and not metric_named(name).steady]
    return bool(workload.best_of) or any(case.thresholds[name] is not None for name in times)


def _time(job: JobContext, runnables: Sequence[Runnable]) -> Stage[list[Result]]:
    if not (runnables and _is_needed(base := runnables[0])):
        return [*map(NativeRuns, runnables)]
    # In a comparison, a time that only informs must not hold back the counts.
    alone = judges_times(base.case) or not job.settings.purpose.compares
    is_enough = partial(_is_enough, is_hurried=job.settings.purpose is not Purpose.HISTORY)
    perform = partial(in_rounds, [*map(NativeRuns, runnables)], is_enough, alone=alone)
    load = Load.ALONE if alone else Load.TIMED
    return (
        yield from value_of(
            RunRequest(perform, f"Timing {base.case.title}", load, base.users_folder)
        )
    )


def in_rounds(
    so_far: Sequence[Result],
    is_enough: Callable[[Sequence[Result], int, float], bool],
    *,
    alone: bool,
) -> list[Result]:
    """`is_enough` is given the sides, and the rounds and seconds that they have had here."""
    sides = [*so_far]
    with sides[0].runnable.bench.cpu(alone=alone):
        started = time.monotonic()
        for rounds in count(1):
            # Machines drift as they warm up, which must not be charged to one side.
            for number, side in [*enumerate(sides)][:: 1 if rounds % 2 else -1]:
                try:
                    sides[number] = (
                        side.with_another_run() if isinstance(side, NativeRuns) else side
                    )
                except MeasurementError as error:
                    sides[number] = FailedCase(side.runnable, side.runnable.failure(error))
            if is_enough(sides, rounds, time.monotonic() - started):
                break
    return sides


def _makes_something(runnable: Runnable) -> bool:
    workload = runnable.case.workload
    return bool(workload.output or workload.measure or workload.program)


def _is_needed(runnable: Runnable) -> bool:
    # A hang is found long before the counted run's time is up.
    has_a_limit = runnable.case.workload.timeout
    return bool(runnable.wanted(Probe.NATIVE_RUN) or _makes_something(runnable) or has_a_limit)


def _is_enough(sides: Sequence[Result], rounds: int, elapsed_s: float, is_hurried: bool) -> bool:
    base, heads = sides[0], working(sides[1:], NativeRuns)
    has_failed = len(sides) > 1 and not heads
    if has_failed or not (isinstance(base, NativeRuns) and base.runnable.wanted(Probe.NATIVE_RUN)):
        return True
    best_of = base.runnable.case.workload.best_of
    has_time = elapsed_s < _INFORMING_BUDGET_S
    if is_hurried:
        has_time = sum(sum(side.samples["wall"]) for side in (base, *heads)) < _HURRIED_BUDGET_S
    if rounds < (best_of or _ROUNDS) and (best_of or has_time):
        return False
    # An output may differ between the sides only because it differs every time.
    if rounds < _OUTPUTS_COMPARED and any(h.output_digests != base.output_digests for h in heads):
        return False
    # Three peaks a side lie apart by chance once in ten times, so a move takes more of them.
    is_few = rounds < MIN_SAMPLES
    open_verdicts = set(Verdict) - {Verdict.UNCHANGED} if is_few else {Verdict.INCONCLUSIVE}
    undecided = any(
        judge(before, after, before.threshold) in open_verdicts
        for head in heads
        for before, after in zip(base.measurements(), head.measurements(), strict=True)
        if before.threshold is not None and (before.metric != "peak-rss" or is_few)
    )
    has_time = is_few or (rounds < _MAX_ROUNDS and elapsed_s < _JUDGING_BUDGET_S)
    return not (undecided and has_time)
