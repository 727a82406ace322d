"""Timing a case at native speed, with the sides taking turns."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch.core.metrics import Probe, is_noisy, metric_named
from phasewatch.core.records import Number
from phasewatch.core.results import Measurement, Subject
from phasewatch.core.verdicts import MIN_SAMPLES, Verdict, judge
from phasewatch_workers.measure.files.trees import remove_tree
from phasewatch_workers.measure.plan.cases import Case
from phasewatch_workers.measure.run.outputs import kept_output, measure_output, output_digest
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


@dataclass
class NativeRuns:
    """One side's runs of a case."""

    runnable: Runnable
    samples: dict[str, list[Number]] = field(default_factory=dict)
    of_output: list[Measurement] = field(default_factory=list)
    output_digests: list[str | None] = field(default_factory=list)
    # The first run's {out}, kept if there is a program to run.
    product: Path | None = None
    error: MeasurementError | None = None
    # The first run's `output`, kept if it is small enough to be shown as a diff.
    output: Path | None = None

    @property
    def longest_s(self) -> float | None:
        return max(self.samples["wall"]) if self.samples else None

    def measurements(self) -> Iterator[Measurement]:
        for metric in self.runnable.wanted(Probe.NATIVE_RUN):
            if metric in self.samples:
                yield self.runnable.measurement(metric, self.samples[metric])

    def remove_files(self) -> None:
        for folder in filter(None, [self.product, self.output and self.output.parent]):
            remove_tree(folder)

    def run_once(self) -> None:
        runnable = self.runnable
        with runnable.prepared() as workdir:
            argvs, io = runnable.argvs(workdir), runnable.case.io(runnable.subject)
            self._record([workdir.run(runnable.what, argv, io=io)[0] for argv in argvs])
            if runnable.subject is Subject.PROGRAM or len(self.output_digests) >= _OUTPUTS_COMPARED:
                return
            runnable.finish(workdir)
            self.output_digests.append(output_digest(runnable, workdir))
            if len(self.output_digests) == 1:
                self.of_output = list(measure_output(runnable, workdir))
                self.output = kept_output(runnable, workdir)
                if runnable.case.workload.program:
                    self.product = (workdir.folder / "out").rename(workdir.bench.cache.new_folder())

    def _record(self, usages: Sequence[Usage]) -> None:
        peaks = [usage.peak_rss_bytes for usage in usages if usage.peak_rss_bytes is not None]
        values: dict[str, Number] = {
            "wall": sum(usage.wall_s for usage in usages),
            "cpu": sum(usage.cpu_s for usage in usages),
            "page-faults": sum(usage.page_faults for usage in usages),
            **({"peak-rss": max(peaks)} if peaks else {}),
        }
        for metric, value in values.items():
            self.samples.setdefault(metric, []).append(value)


def judges_times(case: Case) -> bool:
    workload = case.workload
    metrics = {*workload.metrics, *(workload.program_metrics if workload.program else ())}
    times = [name for name in metrics if is_noisy(name) and not metric_named(name).steady]
    return bool(workload.best_of) or any(case.thresholds[name] is not None for name in times)


def run_natively(
    runnables: Sequence[Runnable], *, is_hurried: bool = False, alone: bool = True
) -> list[NativeRuns]:
    """The first is the base. A side that fails has its `error` set."""
    sides = [NativeRuns(runnable) for runnable in runnables]
    if not _is_needed(runnables[0]):
        return sides
    with runnables[0].bench.cpu(alone=alone):
        started = time.monotonic()
        for rounds in count(1):
            # Machines drift as they warm up, which must not be charged to one side.
            for side in sides if rounds % 2 else reversed(sides):
                try:
                    if side.error is None:
                        side.run_once()
                except MeasurementError as error:
                    side.error = error
            if _is_enough(sides, rounds, time.monotonic() - started, is_hurried):
                break
    return sides


def _is_needed(runnable: Runnable) -> bool:
    workload = runnable.case.workload
    makes_something = workload.output or workload.measure or workload.program
    # A hang is found long before the counted run's time is up.
    return bool(runnable.wanted(Probe.NATIVE_RUN) or makes_something or workload.timeout)


def _is_enough(
    sides: Sequence[NativeRuns], rounds: int, elapsed_s: float, is_hurried: bool
) -> bool:
    base, *heads = sides
    working = [head for head in heads if head.error is None]
    if base.error or (heads and not working) or not base.runnable.wanted(Probe.NATIVE_RUN):
        return True
    best_of = base.runnable.case.workload.best_of
    has_time = elapsed_s < _INFORMING_BUDGET_S
    if is_hurried:
        has_time = sum(sum(side.samples["wall"]) for side in (base, *working)) < _HURRIED_BUDGET_S
    if rounds < (best_of or _ROUNDS) and (best_of or has_time):
        return False
    # An output may differ between the sides only because it differs every time.
    if rounds < _OUTPUTS_COMPARED and any(h.output_digests != base.output_digests for h in working):
        return False
    # Three peaks a side lie apart by chance once in ten times, so a move takes more of them.
    is_few = rounds < MIN_SAMPLES
    open_verdicts = set(Verdict) - {Verdict.UNCHANGED} if is_few else {Verdict.INCONCLUSIVE}
    undecided = any(
        judge(before, after, before.threshold) in open_verdicts
        for head in working
        for before, after in zip(base.measurements(), head.measurements(), strict=True)
        if before.threshold is not None and (before.metric != "peak-rss" or is_few)
    )
    has_time = is_few or (rounds < _MAX_ROUNDS and elapsed_s < _JUDGING_BUDGET_S)
    return not (undecided and has_time)
