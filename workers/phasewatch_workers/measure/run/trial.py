"""One case on one side, and what is recorded of it once its runs are over."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial

from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.metrics import Probe, metric_named
from phasewatch.core.records import Note
from phasewatch.core.results import Measurement, PhaseSource, Subject, Unmeasured, WorkloadDetails
from phasewatch.report.notes import NoteKind
from phasewatch.report.verdict_notes import VerdictNote, noise_note
from phasewatch_workers.measure.engines.interface import RecordedCalls
from phasewatch_workers.measure.phases.sums import Traced
from phasewatch_workers.measure.plan.cases import Case
from phasewatch_workers.measure.run.count_pool import Pending
from phasewatch_workers.measure.run.counted_runs import Counted, doubts_about
from phasewatch_workers.measure.run.draws import Draws
from phasewatch_workers.measure.run.more_seeds import is_noisy_total
from phasewatch_workers.measure.run.native_runs import NativeRuns
from phasewatch_workers.measure.run.own_code import OwnCode
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.sides import Side


@dataclass(eq=False)
class Trial:
    """The compiler's runs come first, then its program's."""

    case: Case
    side: Side
    is_base: bool
    own_code: OwnCode
    native: list[NativeRuns] = field(default_factory=list)
    pending: list[Pending] = field(default_factory=list)
    traced: list[tuple[Traced, bool]] = field(default_factory=list)
    # Where they only stand beside counts, and so are taken beside those.
    phase_times: Future[tuple[list[Traced], bool]] | None = None
    counted: Counted | None = None
    draws: dict[Subject, Draws] = field(default_factory=dict)
    foreign: Sequence[Subject] = ()
    # Of the first seed, where a tree is wanted whatever moves.
    calls: RecordedCalls | None = None

    @property
    def runnable(self) -> Runnable:
        return self.native[0].runnable

    @property
    def confirming_calls(self) -> RecordedCalls | None:
        draws = self.draws.get(Subject.COMPILER)
        return draws.calls if draws else None

    def fail(self, error: PhasewatchError) -> None:
        self.side.fail("workload", error, self.case.name, self.case.variant.name)

    def doubt(self, *notes: Note) -> None:
        for note in notes:
            self.side.doubt(self.case.title, note)


def record(trial: Trial) -> WorkloadDetails | None:
    """Phases may fail alone."""
    if failed := next((each.error for each in trial.draws.values() if each.error), None):
        trial.fail(failed)
        return None
    measurements: list[Measurement] = []
    for runs in trial.native:
        if draws := trial.draws.get(runs.runnable.subject):
            measurements += draws.measurements()
            trial.doubt(*doubts_about(runs.runnable, draws.counts), *draws.why_no_calls)
        measurements += [*runs.measurements(), *runs.of_output]
    for future in filter(None, [trial.phase_times, trial.pending[0].traced]):
        try:
            by_metric, cached = future.result()
            trial.traced += [(traced, cached) for traced in by_metric]
        except MeasurementError as error:
            trial.fail(error)
    for traced, cached in trial.traced:
        measurements += _by_phase(trial.runnable, traced, cached=cached)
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


def _unmeasured(trial: Trial, measurements: Sequence[Measurement]) -> Iterator[Unmeasured]:
    measured = {(each.subject, each.metric) for each in measurements if each.phase is None}
    for runnable in (runs.runnable for runs in trial.native):
        for metric in runnable.metrics:
            probe, machine = metric_named(metric).probe, runnable.bench.machine
            # Sizes are among the default metrics even where there is no output.
            is_due = probe is not Probe.FILE and trial.case.thresholds[metric] is not None
            if is_due and (runnable.subject, metric) not in measured:
                has_means = probe is Probe.COUNTER and machine.engine and machine.offers(metric)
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


def _details(trial: Trial, counted: Counted | None) -> WorkloadDetails:
    digests = set(trial.native[0].output_digests)
    digest = digests.pop() if len(digests) == 1 else None
    if digests:
        trial.doubt(NoteKind.OUTPUT_VARIES.note())
    elif digest and counted and not counted.was_traced and counted.output_digest != digest:
        trial.doubt(NoteKind.COUNTED_OUTPUT_DIFFERS.note())
    matches = counted.counts.matches if counted else {}
    functions = trial.runnable.phases.functions if trial.runnable.has_discovered_phases else {}
    details = WorkloadDetails(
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
        discovered={phase: list(globs) for phase, globs in functions.items()},
        output_digest=digest,
        repeatable=trial.case.repeatable,
        setup={subject: each.counts.setup for subject, each in trial.draws.items()},
        profile=trial.case.workload.profile,
    )
    if calls := trial.calls or trial.confirming_calls:
        return details.with_calls(calls.profile.model_copy(update={"exact": details.functions}))
    return details
