"""Taking a batch of cases through their runs: timed, counted, confirmed and recorded."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

from phasewatch.core.comparison import FUNCTIONS_KEPT
from phasewatch.core.config.tables import Derived
from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.profiles import trimmed
from phasewatch.core.records import grouped
from phasewatch.report.notes import NoteKind
from phasewatch.report.verdict_notes import noise_note
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.machine import CORES
from phasewatch_workers.measure.host.workbench import Workbench
from phasewatch_workers.measure.phases.kept_cuts import KnownCuts
from phasewatch_workers.measure.plan.cases import Case, inputs_digest
from phasewatch_workers.measure.run.calls.discovery import Discovery, is_discoverable, workload_of
from phasewatch_workers.measure.run.calls.explaining import MAX_TREES, Explainer
from phasewatch_workers.measure.run.count_pool import Counting, shares_a_folder
from phasewatch_workers.measure.run.draws import Draws
from phasewatch_workers.measure.run.head_start import HeadStart
from phasewatch_workers.measure.run.more_seeds import Sampler, is_noisy_total
from phasewatch_workers.measure.run.native_runs import NativeRuns, judges_times, run_natively
from phasewatch_workers.measure.run.noise_memory import KnownNoise, NoiseMemory
from phasewatch_workers.measure.run.own_code import OwnCode
from phasewatch_workers.measure.run.runnable import Runnable, place
from phasewatch_workers.measure.run.tracing.traced_runs import (
    counts_wanted,
    shows_times_beside_counts,
    trace_times,
    why_only_times,
)
from phasewatch_workers.measure.run.trial import Trial, record
from phasewatch_workers.measure.sides import Built, Side, derive

# Enough to keep all cores counting, while few outputs wait on disk.
CASES_PER_BATCH = max(16, 2 * CORES)
# Over all cases of a large job, to bound its memory.
_FUNCTIONS_HELD = 250_000


@dataclass(frozen=True)
class JobSettings:
    """What the caller of `measure` asked for, and knows."""

    call_trees: bool
    discovers: bool
    known_noise: KnownNoise | None
    known_cuts: KnownCuts
    spares_long_runs: bool = False


class Trials:
    def __init__(
        self,
        bench: Workbench,
        sources: Sources,
        sides: Sequence[Side],
        derived: Sequence[Derived],
        settings: JobSettings,
        head_start: HeadStart | None = None,
    ) -> None:
        self._head_start = head_start
        self._bench, self._sources, self._sides, self._derived = bench, sources, sides, derived
        self._is_history = len(sides) == 1 and isinstance(sides[0].revision, Commit)
        self._own_code: dict[tuple[Side, str | None], OwnCode] = {}
        self._sampler = Sampler(
            sides,
            derived,
            NoiseMemory(bench.cache, settings.known_noise or {}),
            is_history=self._is_history,
            confirms_first_count=settings.known_noise is not None,
        )
        self._settings, self._explainer = settings, Explainer(bench)
        self._discoveries: dict[tuple[str, str | None], Discovery] = {}
        self._with_trees: set[str] = set()

    def run(self, cases: Sequence[Case], pool: Executor) -> None:
        if self._settings.call_trees:
            self._with_trees = {case.title for case in cases[:MAX_TREES]}
        for batch in self._batches(cases):
            self._run_batch(batch, pool, len(cases))
        for side in self._sides:
            for total in filter(is_noisy_total, derive(self._derived, side.measurements)):
                side.doubt(total.workload or "", noise_note(total.chances))

    def _batches(self, cases: Sequence[Case]) -> Iterator[Sequence[Case]]:
        if len(cases) > CASES_PER_BATCH:
            # A derived workload can be confirmed only while both of its sources are at hand.
            sources = [case for case in cases if self._sampler.is_a_source(case.name)]
            yield from grouped(sources, lambda case: case.variant.name).values()
            cases = [case for case in cases if not self._sampler.is_a_source(case.name)]
        for start in range(0, len(cases), CASES_PER_BATCH):
            yield cases[start : start + CASES_PER_BATCH]

    def _run_batch(self, cases: Sequence[Case], pool: Executor, all_cases: int) -> None:
        groups = []
        for case in cases:
            with self._bench.tracker.step(f"Timing {case.title}"):
                groups.append(self._time(case))
        if self._head_start:
            self._head_start.stop_starting()
        counting = Counting(
            pool,
            fresh=self._bench.cache.fresh,
            is_one_off=len(self._sides) == 1 and not self._is_history,
            spares_long_runs=self._settings.spares_long_runs,
            head_start=self._head_start,
        )
        trials = [trial for group in groups for trial in group]
        for trial in trials:
            _time_phases(trial, None if self._is_history else counting)
        counted = self._count_in_phases(trials, counting)
        groups = [[trial for trial in group if trial in counted] for group in groups]
        self._explainer.choose(groups)
        draws = [each for group in groups for trial in group for each in trial.draws.values()]
        self._sampler.settle(draws, counting)
        for case, group in zip(cases, groups, strict=True):
            self._record(case, group, all_cases)
        for trial in trials:
            trial.native[0].remove_files()

    def _count_in_phases(self, trials: Sequence[Trial], counting: Counting) -> set[Trial]:
        """Those that did not fail. A cut that no longer fits shows in the base's counts."""
        unnamed = grouped(
            (trial for trial in trials if is_discoverable(trial.runnable)),
            lambda trial: workload_of(trial.runnable),
        )
        for workload, own in unnamed.items():
            if workload not in self._discoveries:
                of_base = [trial.native[0] for trial in own if trial.is_base]
                known, may_cut = self._settings.known_cuts, self._settings.discovers
                found = Discovery(self._sides[0].revision, of_base, known, may_cut=may_cut)
                self._discoveries[workload] = found
                found.start(counting)
        counted = self._count(trials, counting)
        for workload, own in unnamed.items():
            discovery, own = self._discoveries[workload], [t for t in own if t in counted]
            counts = [trial.counted.counts for trial in own if trial.is_base and trial.counted]
            if discovery.revise(counts, counting):
                counted = counted - {*own} | self._count(own, counting)
                for trial in own:
                    trial.doubt(*filter(None, [discovery.note]))
        return counted

    def _count(self, trials: Sequence[Trial], counting: Counting) -> set[Trial]:
        for trial in trials:
            trial.native[0].runnable = self._to_be_counted(trial)
            trial.pending = [
                counting.start(runs.runnable, trial.side.name, runs.longest_s)
                for runs in trial.native
            ]
        return set(filter(self._collect, trials))

    def _to_be_counted(self, trial: Trial) -> Runnable:
        runnable, engine = trial.runnable, self._bench.machine.engine
        wants_tree = (
            trial.case.title in self._with_trees and engine and engine.abilities.sees_functions
        )
        if discovery := self._discoveries.get(workload_of(runnable)):
            runnable = discovery.applied(runnable)
            if wants_tree and trial.is_base:
                trial.calls = discovery.recorded(runnable)
        return replace(runnable, records_calls=bool(wants_tree and not trial.calls))

    def _record(self, case: Case, group: Sequence[Trial], all_cases: int) -> None:
        found = {trial: details for trial in group if (details := record(trial))}
        profiles = [details.calls for details in found.values()]
        if all_cases > CASES_PER_BATCH and not any(each.is_tree for each in profiles):
            profiles = trimmed(profiles, FUNCTIONS_KEPT, _FUNCTIONS_HELD // all_cases)
        context: dict[str, object] = {}
        # Only history compares one commit's inputs with another's.
        if self._is_history:
            context["config_digest"] = case.config_digest
            context["inputs_digest"] = inputs_digest(case, self._sources)
        base = next((trial for trial in found if trial.is_base), None)
        for (trial, details), calls in zip(found.items(), profiles, strict=True):
            if base and trial is not base:
                context["explanation"] = self._explainer.explanation(base, trial)
            trial.side.details.append(details.with_calls(calls).model_copy(update=context))

    def _collect(self, trial: Trial) -> bool:
        """Waits for the first seed. A side that failed in any run of a case gives no number."""
        try:
            results = [each.counted.result() if each.counted else None for each in trial.pending]
        except MeasurementError as error:
            trial.fail(error)
            return False
        trial.counted = results[0][0] if results[0] else None
        counts = trial.counted.counts if trial.counted else None
        trial.calls = trial.calls or (counts.calls if counts else None)
        if len(self._sides) > 1:
            trial.foreign = trial.own_code.foreign_subjects(trial.runnable, counts)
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

    def _time(self, case: Case) -> list[Trial]:
        runnables, trials = [], []
        for side in self._sides:
            if built := side.builds.get(case.variant.for_build.name):
                try:
                    own_code = self._own_code_of(side, case, built)
                    runnable = place(self._bench, case, built, self._sources)
                    runnables.append(own_code.watched(runnable))
                    trials.append(Trial(case, side, side is self._sides[0], own_code))
                except PhasewatchError as error:
                    side.fail("workload", error, case.name, case.variant.name)
        if not self._can_compare(trials):
            return []
        # Only a time that is judged or kept is worth waiting for the runs that have begun.
        alone = judges_times(case) or not (self._head_start and self._head_start.is_running)
        is_hurried = self._bench.machine.is_own or not self._is_history
        run = partial(run_natively, is_hurried=is_hurried, alone=alone)
        trials = self._survivors(trials, run(runnables))
        if trials and case.workload.program:
            first = [trial.native[0] for trial in trials]
            programs = [runs.runnable.program(runs.product) for runs in first if runs.product]
            trials = self._survivors(trials, run(programs))
        return trials

    def _survivors(self, trials: Sequence[Trial], runs: Sequence[NativeRuns]) -> list[Trial]:
        left = []
        for trial, native in zip(trials, runs, strict=True):
            if native.error:
                trial.fail(native.error)
            else:
                trial.native.append(native)
                left.append(trial)
        return left if self._can_compare(left) else []

    def _can_compare(self, trials: Sequence[Trial]) -> bool:
        """Without the base, or without any head, nobody would see the numbers."""
        enough = len(trials) >= min(2, len(self._sides))
        return enough and trials[0].side is self._sides[0]


def _time_phases(trial: Trial, beside: Counting | None) -> None:
    """Times per phase are noisy: they are for a profile, or for phases that cannot be counted."""
    runnable = trial.runnable
    if not runnable.timers:
        return
    has_times = "wall" in runnable.metrics
    has_counts = counts_wanted(runnable) or runnable.phases.functions
    if not has_counts and (cause := why_only_times(runnable)):
        trial.doubt(
            (NoteKind.PHASES_ARE_TIMES if has_times else NoteKind.NO_PHASES).note(cause=cause)
        )
    if not has_times or (has_counts and not shows_times_beside_counts(runnable)):
        return
    if has_counts and beside and not shares_a_folder(runnable):
        trial.phase_times = beside.time_phases(runnable, runnable.timers)
        return
    try:
        trial.traced.append((trace_times(runnable, runnable.timers), False))
    except MeasurementError as error:
        trial.fail(error)
