"""Taking a batch of cases through their runs: first timed, then counted, then recorded."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field

from phasewatch.core.comparison import FUNCTIONS_KEPT
from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.results import Measurement, Subject, WorkloadDetails
from phasewatch_workers.measure.digests import config_digest, inputs_digest
from phasewatch_workers.measure.files.trees import remove_tree
from phasewatch_workers.measure.git.revisions import Commit
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.workbench import Workbench
from phasewatch_workers.measure.phases.sums import Traced
from phasewatch_workers.measure.plan import Case
from phasewatch_workers.measure.run.count_pool import Counting, Pending
from phasewatch_workers.measure.run.counted_runs import Counted, doubts_about, measurements_of
from phasewatch_workers.measure.run.native_runs import NativeRuns, run_natively
from phasewatch_workers.measure.run.runnable import place
from phasewatch_workers.measure.run.traced_runs import counts_wanted, trace_times, why_only_times
from phasewatch_workers.measure.sides import Side


@dataclass
class _Trial:
    """One case on one side: the compiler's runs, then its program's."""

    case: Case
    side: Side
    native: list[NativeRuns] = field(default_factory=list)
    pending: list[Pending] = field(default_factory=list)
    traced: list[tuple[Traced, bool]] = field(default_factory=list)
    details: WorkloadDetails | None = None

    def fail(self, error: PhasewatchError) -> None:
        self.side.fail("workload", error, self.case.name, self.case.variant.name)

    def doubt(self, sentence: str) -> None:
        self.side.doubt(self.case.title, sentence)


class Trials:
    def __init__(self, bench: Workbench, sources: Sources, sides: Sequence[Side]) -> None:
        self._bench = bench
        self._sources = sources
        self._sides = sides

    def run(self, cases: Sequence[Case], pool: Executor, *, fresh: bool, trim: bool) -> None:
        """With `trim`, only the functions that a report can show are kept, to bound memory."""
        groups = []
        for case in cases:
            with self._bench.tracker.step(f"Timing {case.title}"):
                groups.append(self._time(case))
        is_one_off = len(self._sides) == 1 and not isinstance(self._sides[0].revision, Commit)
        counting = Counting(pool, fresh=fresh, is_one_off=is_one_off)
        for trial in (trial for group in groups for trial in group):
            trial.pending = [
                counting.start(runs.runnable, trial.side.name, runs.longest_s)
                for runs in trial.native
            ]
        for group in groups:
            for trial in group:
                _record(trial)
            details = [trial.details for trial in group if trial.details]
            names = _notable_functions(details) if trim else None
            for trial in group:
                if trial.details:
                    trial.side.details.append(
                        self._with_context(trial.case, _keeping(names, trial.details))
                    )
        for trial in (trial for group in groups for trial in group):
            if product := trial.native[0].product:
                remove_tree(product)

    def _with_context(self, case: Case, details: WorkloadDetails) -> WorkloadDetails:
        # Only history compares one commit's inputs with another's.
        if len(self._sides) > 1 or not isinstance(self._sides[0].revision, Commit):
            return details
        config, inputs = config_digest(self._bench.config, case), inputs_digest(case, self._sources)
        return details.model_copy(update={"config_digest": config, "inputs_digest": inputs})

    def _time(self, case: Case) -> list[_Trial]:
        runnables, trials = [], []
        for side in self._sides:
            if built := side.builds.get(case.variant.for_build.name):
                trial = _Trial(case, side)
                try:
                    runnables.append(place(self._bench, case, built, self._sources))
                    trials.append(trial)
                except PhasewatchError as error:
                    trial.fail(error)
        if not self._can_compare(trials):
            return []
        trials = self._survivors(trials, run_natively(runnables))
        if trials and case.workload.program:
            first = [trial.native[0] for trial in trials]
            programs = [runs.runnable.program(runs.product) for runs in first if runs.product]
            trials = self._survivors(trials, run_natively(programs))
        for trial in trials:
            _time_phases(trial)
        return trials

    def _survivors(self, trials: Sequence[_Trial], runs: Sequence[NativeRuns]) -> list[_Trial]:
        left = []
        for trial, native in zip(trials, runs, strict=True):
            if native.error:
                trial.fail(native.error)
            else:
                trial.native.append(native)
                left.append(trial)
        return left if self._can_compare(left) else []

    def _can_compare(self, trials: Sequence[_Trial]) -> bool:
        """Without the base, or without any head, nobody would see the numbers."""
        enough = len(trials) >= min(2, len(self._sides))
        return enough and trials[0].side is self._sides[0]


def _time_phases(trial: _Trial) -> None:
    """Times per phase are noisy: they are for a profile, or for phases that cannot be counted."""
    runnable = trial.native[0].runnable
    if not runnable.timers:
        return
    has_times = "wall" in runnable.metrics
    has_counts = counts_wanted(runnable) or runnable.phases.functions
    if not has_counts and (cause := why_only_times(runnable)):
        trial.doubt(
            f"Phases are times from one run, which are noisy and not judged: {cause}."
            if has_times
            else f"There are no phases: {cause}. Add the metric `wall` to get them as times."
        )
    if has_times and (trial.case.workload.profile or not has_counts):
        try:
            trial.traced.append((trace_times(runnable, runnable.timers), False))
        except MeasurementError as error:
            trial.fail(error)


def _record(trial: _Trial) -> None:
    """A side that failed in any run of a case gives no number for it. Phases may fail alone."""
    measurements: list[Measurement] = []
    counted = None
    try:
        for runs, pending in zip(trial.native, trial.pending, strict=True):
            runnable, counter = runs.runnable, runs.runnable.bench.machine.counter
            if pending.counted and counter:
                result, cached = pending.counted.result()
                measurements += measurements_of(runnable, result.counts, cached=cached)
                for sentence in doubts_about(runnable, result.counts, counter):
                    trial.doubt(sentence)
                if runnable.subject is Subject.COMPILER:
                    counted = result
            measurements += [*runs.measurements(), *runs.of_output]
    except MeasurementError as error:
        trial.fail(error)
        return
    if future := trial.pending[0].traced:
        try:
            by_metric, cached = future.result()
            trial.traced += [(traced, cached) for traced in by_metric]
        except MeasurementError as error:
            trial.fail(error)
    for traced, cached in trial.traced:
        measurements += traced.measurements(trial.native[0].runnable, cached=cached)
        for sentence in traced.warnings:
            trial.doubt(sentence)
    trial.side.measurements += measurements
    trial.details = _details(trial, counted)


def _details(trial: _Trial, counted: Counted | None) -> WorkloadDetails:
    digests = set(trial.native[0].output_digests)
    digest = digests.pop() if len(digests) == 1 else None
    if digests:
        trial.doubt("The output differs from run to run, so a change in it cannot be told.")
    elif digest and counted and counted.output_digest != digest:
        trial.doubt(
            "The counted run wrote another output than the native run, so it may have done other "
            "work. Valgrind rounds `long double`, and shows `-march=native` another CPU."
        )
    matches = counted.counts.matches if counted else {}
    return WorkloadDetails(
        workload=trial.case.name,
        variant=trial.case.variant.name,
        functions=counted.counts.functions if counted else {},
        matched={
            phase: sorted({name for names in globs.values() for name in names})
            for phase, globs in matches.items()
        },
        output_digest=digest,
        profile=trial.case.workload.profile,
    )


def _notable_functions(details: Sequence[WorkloadDetails]) -> set[str]:
    names: set[str] = set()
    for each in details:
        own, base = Counter(each.functions), Counter(details[0].functions)
        for ranking in (own, (own - base) + (base - own)):
            names.update(name for name, _ in ranking.most_common(FUNCTIONS_KEPT))
    return names


def _keeping(names: set[str] | None, details: WorkloadDetails) -> WorkloadDetails:
    if names is None:
        return details
    kept = {name: count for name, count in details.functions.items() if name in names}
    return details.model_copy(update={"functions": kept})
