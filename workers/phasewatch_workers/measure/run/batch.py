"""Taking a batch of cases through their runs: timed, counted, confirmed and recorded."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial

from phasewatch.core.comparison import FUNCTIONS_KEPT
from phasewatch.core.config.tables import Derived
from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.metrics import Probe, metric_named
from phasewatch.core.profiles import trimmed
from phasewatch.core.records import Note, grouped
from phasewatch.core.results import Measurement, PhaseSource, Subject, Unmeasured, WorkloadDetails
from phasewatch.report.notes import NoteKind
from phasewatch.report.verdict_notes import VerdictNote, noise_note
from phasewatch_workers.measure.files.trees import remove_tree
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.workbench import CORES, Workbench
from phasewatch_workers.measure.phases.sums import Traced
from phasewatch_workers.measure.plan.cases import Case, inputs_digest
from phasewatch_workers.measure.run.count_pool import Counting, Pending
from phasewatch_workers.measure.run.counted_runs import Counted, doubts_about
from phasewatch_workers.measure.run.draws import Draws
from phasewatch_workers.measure.run.more_seeds import Sampler, is_noisy_total
from phasewatch_workers.measure.run.native_runs import NativeRuns, run_natively
from phasewatch_workers.measure.run.noise_memory import KnownNoise, NoiseMemory
from phasewatch_workers.measure.run.own_code import OwnCode
from phasewatch_workers.measure.run.runnable import Runnable, place
from phasewatch_workers.measure.run.traced_runs import (
    counts_wanted,
    shows_times_beside_counts,
    trace_times,
    why_only_times,
)
from phasewatch_workers.measure.sides import Built, Side, derive

# Enough to keep all cores counting, while few outputs wait on disk.
_CASES_PER_BATCH = max(16, 2 * CORES)
# Over all cases of a large job, to bound its memory.
_FUNCTIONS_HELD = 250_000


@dataclass
class _Trial:
    """One case on one side: the compiler's runs, then its program's."""

    case: Case
    side: Side
    own_code: OwnCode
    native: list[NativeRuns] = field(default_factory=list)
    pending: list[Pending] = field(default_factory=list)
    traced: list[tuple[Traced, bool]] = field(default_factory=list)
    counted: Counted | None = None
    draws: dict[Subject, Draws] = field(default_factory=dict)
    foreign: Sequence[Subject] = ()

    def fail(self, error: PhasewatchError) -> None:
        self.side.fail("workload", error, self.case.name, self.case.variant.name)

    def doubt(self, *notes: Note) -> None:
        for note in notes:
            self.side.doubt(self.case.title, note)


class Trials:
    def __init__(
        self,
        bench: Workbench,
        sources: Sources,
        sides: Sequence[Side],
        derived: Sequence[Derived],
        known_noise: KnownNoise | None,
    ) -> None:
        self._bench, self._sources, self._sides, self._derived = bench, sources, sides, derived
        self._is_history = len(sides) == 1 and isinstance(sides[0].revision, Commit)
        self._own_code: dict[tuple[Side, str | None], OwnCode] = {}
        self._sampler = Sampler(
            sides,
            derived,
            NoiseMemory(bench.cache, known_noise or {}),
            is_history=self._is_history,
            confirms_first_count=known_noise is not None,
        )

    def run(self, cases: Sequence[Case], pool: Executor) -> None:
        for batch in self._batches(cases):
            self._run_batch(batch, pool, len(cases))
        for side in self._sides:
            for total in filter(is_noisy_total, derive(self._derived, side.measurements)):
                side.doubt(total.workload or "", noise_note(total.chances))

    def _batches(self, cases: Sequence[Case]) -> Iterator[Sequence[Case]]:
        if len(cases) > _CASES_PER_BATCH:
            # A derived workload can be confirmed only while both of its sources are at hand.
            sources = [case for case in cases if self._sampler.is_a_source(case.name)]
            yield from grouped(sources, lambda case: case.variant.name).values()
            cases = [case for case in cases if not self._sampler.is_a_source(case.name)]
        for start in range(0, len(cases), _CASES_PER_BATCH):
            yield cases[start : start + _CASES_PER_BATCH]

    def _run_batch(self, cases: Sequence[Case], pool: Executor, all_cases: int) -> None:
        groups = []
        for case in cases:
            with self._bench.tracker.step(f"Timing {case.title}"):
                groups.append(self._time(case))
        is_one_off = len(self._sides) == 1 and not self._is_history
        counting = Counting(pool, fresh=self._bench.cache.fresh, is_one_off=is_one_off)
        trials = [trial for group in groups for trial in group]
        for trial in trials:
            trial.pending = [
                counting.start(runs.runnable, trial.side.name, runs.longest_s)
                for runs in trial.native
            ]
        groups = [[trial for trial in group if self._collect(trial)] for group in groups]
        draws = [each for group in groups for trial in group for each in trial.draws.values()]
        self._sampler.settle(draws, counting)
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
        for trial in trials:
            if product := trial.native[0].product:
                remove_tree(product)

    def _collect(self, trial: _Trial) -> bool:
        """Waits for the first seed. A side that failed in any run of a case gives no number."""
        try:
            results = [each.counted.result() if each.counted else None for each in trial.pending]
        except MeasurementError as error:
            trial.fail(error)
            return False
        trial.counted = results[0][0] if results[0] else None
        if len(self._sides) > 1:
            counts = trial.counted.counts if trial.counted else None
            trial.foreign = trial.own_code.foreign_subjects(trial.native[0].runnable, counts)
        for runs, result in zip(trial.native, results, strict=True):
            if result:
                subject, (counted, cached) = runs.runnable.subject, result
                first = runs.runnable, runs.longest_s, counted.counts, cached
                trial.draws[subject] = Draws(trial.side, *first, subject in trial.foreign)
        return True

    def _own_code_of(self, side: Side, case: Case, built: Built) -> OwnCode:
        key = side, case.variant.for_build.name
        if key not in self._own_code:
            self._own_code[key] = OwnCode(side.revision, built, self._sources)
        return self._own_code[key]

    def _time(self, case: Case) -> list[_Trial]:
        runnables, trials = [], []
        for side in self._sides:
            if built := side.builds.get(case.variant.for_build.name):
                try:
                    own_code = self._own_code_of(side, case, built)
                    runnable = place(self._bench, case, built, self._sources)
                    runnables.append(own_code.watched(runnable))
                    trials.append(_Trial(case, side, own_code))
                except PhasewatchError as error:
                    side.fail("workload", error, case.name, case.variant.name)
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
    if has_times and (shows_times_beside_counts(runnable) or not has_counts):
        try:
            trial.traced.append((trace_times(runnable, runnable.timers), False))
        except MeasurementError as error:
            trial.fail(error)


def _record(trial: _Trial) -> WorkloadDetails | None:
    """Phases may fail alone."""
    if failed := next((each.error for each in trial.draws.values() if each.error), None):
        trial.fail(failed)
        return None
    measurements: list[Measurement] = []
    for runs in trial.native:
        if draws := trial.draws.get(runs.runnable.subject):
            measurements += draws.measurements()
            trial.doubt(*doubts_about(runs.runnable, draws.counts))
        measurements += [*runs.measurements(), *runs.of_output]
    if future := trial.pending[0].traced:
        try:
            by_metric, cached = future.result()
            trial.traced += [(traced, cached) for traced in by_metric]
        except MeasurementError as error:
            trial.fail(error)
    for traced, cached in trial.traced:
        measurements += _by_phase(trial.native[0].runnable, traced, cached=cached)
        trial.doubt(*traced.warnings)
    trial.doubt(*(noise_note(each.chances) for each in measurements if is_noisy_total(each)))
    if trial.foreign:
        trial.doubt(VerdictNote.FOREIGN_CODE.note())
    trial.side.measurements += (
        each.model_copy(update={"foreign": True}) if each.subject in trial.foreign else each
        for each in measurements
    )
    trial.side.unmeasured += _unmeasured(trial, measurements)
    return _details(trial, trial.counted)


def _unmeasured(trial: _Trial, measurements: Sequence[Measurement]) -> Iterator[Unmeasured]:
    measured = {(each.subject, each.metric) for each in measurements if each.phase is None}
    for runnable in (runs.runnable for runs in trial.native):
        for metric in runnable.metrics:
            probe, machine = metric_named(metric).probe, runnable.bench.machine
            # Sizes are among the default metrics even where there is no output.
            is_due = probe is not Probe.FILE and trial.case.thresholds[metric] is not None
            if is_due and (runnable.subject, metric) not in measured:
                has_means = probe is Probe.COUNTER and machine.counter and machine.offers(metric)
                yield Unmeasured(
                    workload=trial.case.name,
                    variant=trial.case.variant.name,
                    subject=runnable.subject,
                    metric=metric,
                    cause="runtime" if has_means else "machine",
                )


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
        unmatched={
            phase: missed
            for phase, globs in matches.items()
            if (missed := [glob for glob, names in globs.items() if not names])
        },
        output_digest=digest,
        repeatable=trial.case.repeatable,
        setup={subject: each.counts.setup for subject, each in trial.draws.items()},
        profile=trial.case.workload.profile,
    )
