"""Taking a batch of cases through their runs: first timed, then counted, then recorded."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial

from phasewatch.core.comparison import FUNCTIONS_KEPT
from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.profiles import trimmed
from phasewatch.core.records import Note
from phasewatch.core.results import Measurement, PhaseSource, Subject, WorkloadDetails
from phasewatch.report.notes import NoteKind
from phasewatch_workers.measure.files.trees import remove_tree
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.workbench import CORES, Workbench
from phasewatch_workers.measure.phases.sums import Traced
from phasewatch_workers.measure.plan.cases import Case, inputs_digest
from phasewatch_workers.measure.run.count_pool import Counting, Pending
from phasewatch_workers.measure.run.counted_runs import Counted, doubts_about, measurements_of
from phasewatch_workers.measure.run.native_runs import NativeRuns, run_natively
from phasewatch_workers.measure.run.runnable import Runnable, place
from phasewatch_workers.measure.run.traced_runs import counts_wanted, trace_times, why_only_times
from phasewatch_workers.measure.sides import Side

# Enough to keep all cores counting, while few outputs wait on disk.
_CASES_PER_BATCH = max(16, 2 * CORES)
# Over all cases of a large job, to bound its memory.
_FUNCTIONS_HELD = 250_000


@dataclass
class _Trial:
    """One case on one side: the compiler's runs, then its program's."""

    case: Case
    side: Side
    native: list[NativeRuns] = field(default_factory=list)
    pending: list[Pending] = field(default_factory=list)
    traced: list[tuple[Traced, bool]] = field(default_factory=list)

    def fail(self, error: PhasewatchError) -> None:
        self.side.fail("workload", error, self.case.name, self.case.variant.name)

    def doubt(self, *notes: Note) -> None:
        for note in notes:
            self.side.doubt(self.case.title, note)


class Trials:
    def __init__(self, bench: Workbench, sources: Sources, sides: Sequence[Side]) -> None:
        self._bench, self._sources, self._sides = bench, sources, sides
        self._is_history = len(sides) == 1 and isinstance(sides[0].revision, Commit)

    def run(self, cases: Sequence[Case], pool: Executor) -> None:
        for start in range(0, len(cases), _CASES_PER_BATCH):
            self._run_batch(cases[start : start + _CASES_PER_BATCH], pool, len(cases))

    def _run_batch(self, cases: Sequence[Case], pool: Executor, all_cases: int) -> None:
        groups = []
        for case in cases:
            with self._bench.tracker.step(f"Timing {case.title}"):
                groups.append(self._time(case))
        is_one_off = len(self._sides) == 1 and not self._is_history
        counting = Counting(pool, fresh=self._bench.cache.fresh, is_one_off=is_one_off)
        for trial in (trial for group in groups for trial in group):
            trial.pending = [
                counting.start(runs.runnable, trial.side.name, runs.longest_s)
                for runs in trial.native
            ]
        for case, group in zip(cases, groups, strict=True):
            found = {trial.side: details for trial in group if (details := _record(trial))}
            profiles = [details.calls for details in found.values()]
            if all_cases > _CASES_PER_BATCH:
                profiles = trimmed(profiles, FUNCTIONS_KEPT, _FUNCTIONS_HELD // all_cases)
            # Only history compares one commit's inputs with another's.
            context = self._is_history and {
                "config_digest": case.config_digest,
                "inputs_digest": inputs_digest(case, self._sources),
            }
            for (side, details), calls in zip(found.items(), profiles, strict=True):
                side.details.append(details.with_calls(calls).model_copy(update=context or {}))
        for trial in (trial for group in groups for trial in group):
            if product := trial.native[0].product:
                remove_tree(product)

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
            (NoteKind.PHASES_ARE_TIMES if has_times else NoteKind.NO_PHASES).note(cause=cause)
        )
    if has_times and (trial.case.workload.profile or not has_counts):
        try:
            trial.traced.append((trace_times(runnable, runnable.timers), False))
        except MeasurementError as error:
            trial.fail(error)


def _record(trial: _Trial) -> WorkloadDetails | None:
    """A side that failed in any run of a case gives no number for it. Phases may fail alone."""
    measurements: list[Measurement] = []
    counted = None
    try:
        for runs, pending in zip(trial.native, trial.pending, strict=True):
            runnable = runs.runnable
            if pending.counted:
                result, cached = pending.counted.result()
                measurements += measurements_of(runnable, result.counts, cached=cached)
                trial.doubt(*doubts_about(runnable, result.counts))
                if runnable.subject is Subject.COMPILER:
                    counted = result
            measurements += [*runs.measurements(), *runs.of_output]
    except MeasurementError as error:
        trial.fail(error)
        return None
    if future := trial.pending[0].traced:
        try:
            by_metric, cached = future.result()
            trial.traced += [(traced, cached) for traced in by_metric]
        except MeasurementError as error:
            trial.fail(error)
    for traced, cached in trial.traced:
        measurements += _by_phase(trial.native[0].runnable, traced, cached=cached)
        trial.doubt(*traced.warnings)
    trial.side.measurements += measurements
    return _details(trial, counted)


def _by_phase(runnable: Runnable, traced: Traced, *, cached: bool) -> Iterator[Measurement]:
    measurement = partial(runnable.measurement, traced.metric, cached=cached)
    if traced.total is not None:
        yield measurement([traced.total])
    source: PhaseSource = "timers" if traced.metric == "wall" else "trace"
    for name, value in traced.phases.items():
        yield measurement([value], phase=(name, source), runs=traced.runs.get(name, ()))


def _details(trial: _Trial, counted: Counted | None) -> WorkloadDetails:
    digests = set(trial.native[0].output_digests)
    digest = digests.pop() if len(digests) == 1 else None
    if digests:
        trial.doubt(NoteKind.OUTPUT_VARIES.note())
    elif digest and counted and counted.output_digest != digest:
        trial.doubt(NoteKind.COUNTED_OUTPUT_DIFFERS.note())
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
