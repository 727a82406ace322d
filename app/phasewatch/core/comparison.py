"""Two revisions' results, side by side and judged."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, Self

from phasewatch.core.benchmarks import BenchmarkChange, benchmark_changes
from phasewatch.core.calls.findings import (
    ClockCause,
    Explanation,
    GuiltyPath,
    LockWait,
    Timeline,
    TouchedLine,
)
from phasewatch.core.calls.growth import Curves, Growth
from phasewatch.core.doubts import (
    SIGNS_OF_GIVING_UP,
    Change,
    Doubt,
    as_part_of,
    shared_details,
    upset_by_patterns,
)
from phasewatch.core.giving_up import CaseName, emptied_outputs, suspect_gains
from phasewatch.core.growth.changes import growth_changes, verdict_on
from phasewatch.core.metrics import (
    CLOCK_THRESHOLD,
    GROWTH,
    Direction,
    is_noisy,
    margin_of,
    metric_named,
    worsening,
)
from phasewatch.core.notes.arranging import located, standing_notes
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.profiles import FunctionChange, profile_changes, without_parameters
from phasewatch.core.records import Note, NoteField, Number, Record, Text, grouped
from phasewatch.core.results import (
    BY_FUNCTION,
    EditedFunction,
    Failure,
    LeftOut,
    Measurement,
    RevisionInfo,
    RevisionResult,
    RuntimePart,
    Series,
    SeriesKey,
    Subject,
    Unmeasured,
    WorkloadDetails,
)
from phasewatch.core.runtime.luck import without_luck
from phasewatch.core.verdicts import Verdict, doubt_of, geomean_change, judge, relative_change

FUNCTIONS_KEPT = 50
_NAMES_IN_A_NOTE = 3
_SIGMAS_ACCEPTED = 3
# Of the head's time, which depends on the machine more than any count does.
_TIME_ACCEPTED = 0.25

SideName = Literal["base", "head", "both"]
CheckState = Literal["passing", "newly-failing", "already-failing", "fixed"]


class Row(Series):
    base: Number
    head: Number
    verdict: Verdict
    threshold: float | None = None
    threshold_learned: bool = False
    base_cached: bool = False
    head_cached: bool = False
    # Set where each value is the shortest of this many runs.
    best_of: int | None = None
    # Why it is inconclusive, where its numbers alone would not tell.
    doubt: Doubt | None = None
    # False: its workload is only there for a derived one, so its verdict decides nothing.
    headline: bool = True
    # For instructions, how many of `base` and `head` were the runtime's, by part.
    base_runtime: dict[RuntimePart, Number] | None = None
    head_runtime: dict[RuntimePart, Number] | None = None
    # What luck explains of each part's change. The verdict and the figure leave it out.
    luck: dict[RuntimePart, Number] = {}
    # A time that has moved far from what the counts predict.
    objects: bool = False

    @property
    def difference(self) -> Number:
        return self.head - self.base - sum(self.luck.values())

    @property
    def change(self) -> float | None:
        return relative_change(self.base, self.base + self.difference if self.luck else self.head)


class Acceptance(Record):
    """Regressions that a maintainer has declared to be meant."""

    by: Text
    reason: Text
    rows: list[Row]

    def covers(self, row: Row) -> bool:
        """An acceptance outlives a rebase, but not a regression that grew since."""
        for accepted in self.rows:
            if accepted.key == row.key:
                # Two noisy comparisons of the same change differ by chance.
                slack = (row.threshold or 0) + _SIGMAS_ACCEPTED * (row.noise or 0)
                slack += row.objects * _TIME_ACCEPTED * (1 + (accepted.change or 0))
                if accepted.change is None or row.change is None:
                    growth = worsening(row.head - accepted.head, row.better)
                    return growth <= abs(accepted.head) * slack
                return worsening(row.change - accepted.change, row.better) <= slack
        return False


class SideFailure(Failure):
    # None: it went wrong before there were sides, as with a broken config.
    side: SideName | None = None


class WorkloadChange(Record):
    workload: Text
    variant: Text | None = None
    functions: list[FunctionChange] = []
    output_changed: bool | None = None
    paths: list[GuiltyPath] = []
    lines: list[TouchedLine] = []
    locks: list[LockWait] = []
    timelines: dict[Literal["base", "head"], Timeline] = {}
    clock: list[ClockCause] = []
    output_diff: Text | None = None
    output_diff_is_cut: bool = False
    # For a workload with `sizes`, the worst first.
    growth: list[Growth] = []
    curves: dict[Literal["base", "head"], Curves] = {}


class Annotation(Record):
    """A remark on a line of the head's source, for a check run or a workflow's log."""

    file: Text
    line: int
    level: Literal["notice", "warning"]
    # One line of plain text.
    message: Text


class CheckChange(Record):
    name: Text
    variant: Text | None = None
    state: CheckState
    log: Text = ""


class SuiteMean(Record):
    """The geometric mean of a suite's changes, over the workloads that both sides ran."""

    suite: Text
    variant: Text | None
    subject: Subject
    metric: Text
    workloads: int
    change: float
    better: Direction = "lower"


class Comparison(Record):
    format: Literal[1] = 1
    base: RevisionInfo
    head: RevisionInfo
    rows: list[Row] = []
    suites: list[SuiteMean] = []
    workloads: list[WorkloadChange] = []
    checks: list[CheckChange] = []
    failures: list[SideFailure] = []
    unmeasured: list[Unmeasured] = []
    left_out: list[LeftOut] = []
    benchmarks: list[BenchmarkChange] = []
    edits: list[EditedFunction] = []
    # Whether the head may also change the compiler outside those functions.
    has_other_edits: bool = False
    # The metrics of `fail_on` that were not measured, where there is a GitHub check.
    missing_metrics: list[Text] = []
    notes: list[NoteField] = []
    # Those of `notes` that would hold for any other change too, each with its kind.
    standing_notes: dict[Text, Text] = {}
    # The kinds of standing note that the config has silenced.
    silenced: list[Text] = []
    reference: Text | None = None
    # The head's results for the workloads that ask for a profile.
    profile: RevisionResult | None = None

    @property
    def headline_totals(self) -> list[Row]:
        return [row for row in self.rows if row.phase is None and row.headline]

    @property
    def moved(self) -> list[Row]:
        """The totals that moved. A phase that moved alone decides nothing."""
        return [row for row in self.headline_totals if row.verdict.moved]

    @property
    def regressions(self) -> list[Row]:
        return [row for row in self.moved if row.verdict is Verdict.REGRESSED]

    @property
    def withheld_gains(self) -> list[Row]:
        return [row for row in self.headline_totals if row.doubt in SIGNS_OF_GIVING_UP]

    @property
    def undecided(self) -> list[Row]:
        """The judged totals that may have moved, and that nothing else in a headline stands for."""
        told = Doubt.FOREIGN_CODE, Doubt.CLOCK_DISAGREES, *SIGNS_OF_GIVING_UP
        return [
            row
            for row in self.headline_totals
            if row.threshold is not None
            if row.verdict is Verdict.INCONCLUSIVE and row.doubt not in told
            # A native run's interval is wide by nature. That alone is no sign of a change.
            if not is_noisy(row.metric)
            or abs(row.difference) > margin_of(row.metric, row.base, row.threshold)
        ]

    @property
    def misses_the_change(self) -> bool:
        """Whether the numbers may not show what the head really costs."""
        if any(row.doubt is Doubt.EDITED_BENCHMARK for row in self.headline_totals):
            return True
        return bool(self.withheld_gains) or any(each.may_matter for each in self.left_out)

    @property
    def changed_code_never_ran(self) -> bool:
        is_all_told = self.edits and not (self.has_other_edits or self.failures)
        return bool(is_all_told) and all(each.ran is False for each in self.edits)

    @property
    def compared_nothing(self) -> bool:
        """Whether there is nothing to go by, and no failure that says why."""
        if self.unmeasured:
            judged = (row for row in self.rows if row.workload and row.threshold is not None)
            return all(row.doubt is Doubt.FOREIGN_CODE for row in judged)
        # Every build has a duration, which nobody asked for.
        asked_for = (
            row.workload or row.best_of or row.threshold is not None or row.metric != "wall"
            for row in self.rows
        )
        return not (any(asked_for) or self.checks or self.failures)

    def checks_in(self, state: CheckState) -> list[CheckChange]:
        return [check for check in self.checks if check.state == state]

    @property
    def regressed(self) -> bool:
        return bool(self.regressions or self.checks_in("newly-failing"))

    @property
    def noteworthy(self) -> bool:
        """Whether this deserves a comment that nobody asked for."""
        is_blind = self.compared_nothing or self.missing_metrics or self.misses_the_change
        news = self.moved or self.failures or self.regressed or self.checks_in("fixed")
        return bool(news or is_blind)

    def with_standing_notes(self, notes: Sequence[Note]) -> Self:
        shown = [note for note in notes if note.kind not in self.silenced]
        others = [note for note in self.notes if note in shown or note not in notes]
        update = {
            "notes": list(dict.fromkeys([*others, *shown])),
            "standing_notes": self.standing_notes | {str(note): note.kind for note in shown},
        }
        return self.model_copy(update=update)


def compare(
    base: RevisionResult, head: RevisionResult, *, functions_kept: int | None = FUNCTIONS_KEPT
) -> Comparison:
    notes = [*base.notes, *head.notes]
    notes += [note for pair in shared_details(base, head) for note in _differing_matches(*pair)]
    rows = list(_rows(_with_shared_doubts(base), _with_shared_doubts(head)))
    workloads = workload_changes(base, head, functions_kept)
    if sized := {(each.workload, each.variant): each.growth for each in workloads if each.curves}:
        rows = [_judged_by_function(row, sized) for row in rows]
    upset = set(upset_by_patterns(base, head))
    has_second_run = any(note.kind == NoteKind.PHASES_FROM_OWN_RUN.kind for note in notes)
    if has_second_run and (unsound := _splits_that_do_not_add_up(rows, upset)):
        rows = [r for r in rows if r.phase_source not in BY_FUNCTION or r.key[:4] not in unsound]
        titles = list(dict.fromkeys(total.workload or "" for total in unsound.values()))
        notes.append(located(NoteKind.SPLIT_WITHHELD.note(parts="phases"), titles, ()))
    rows = [_without_a_verdict(row) if row.key in upset else row for row in rows] if upset else rows
    if suspect := suspect_gains(base, head):
        rows = [_without_gain(row, suspect) for row in rows]
    if objecting := [row for row in rows if row.objects and row.verdict.moved]:
        rows = [_unless_overruled(row, objecting) for row in rows]
    benchmarks = list(benchmark_changes(base, head))
    if edited := {each.workload for each in benchmarks if each.change == "edited"}:
        rows = [_with_edited_code(row) if row.workload in edited else row for row in rows]
    emptied = list(emptied_outputs(base, head))
    if failed := {(each.workload, each.variant) for each in emptied}:
        rows = [row for row in rows if not any(case in failed for case in _cases_behind(row))]
    if aside := {each.workload for each in (*base.details, *head.details) if not each.headline}:
        rows = [row.model_copy(update={"headline": row.workload not in aside}) for row in rows]
    failures = _failures(base.failures, [*head.failures, *emptied])
    comparison = Comparison(
        base=base.revision,
        head=head.revision,
        rows=rows,
        suites=_suite_means(rows),
        workloads=workloads,
        checks=list(_check_changes(base, head)),
        failures=[_with_edited_input(each, head.left_out) for each in failures],
        left_out=head.left_out,
        benchmarks=benchmarks,
        edits=head.edits,
        has_other_edits=head.has_other_edits,
        unmeasured=list(_unmeasured(base, head, rows)),
        notes=list(dict.fromkeys(notes)),
        silenced=head.silenced,
        reference=head.reference,
        profile=_profile([head], functions_kept),
    )
    return comparison.with_standing_notes(standing_notes(base.notes, head.notes))


def workload_changes(
    base: RevisionResult, head: RevisionResult, functions_kept: int | None = None
) -> list[WorkloadChange]:
    against = base.revision.sha or base.revision.label
    return [_workload_change(*pair, against, functions_kept) for pair in shared_details(base, head)]


def merge(parts: Sequence[Comparison]) -> Comparison:
    """One comparison from those of a split job. Every part reports the build, so it stands once."""
    rows: dict[SeriesKey, Row] = {}
    for part in parts:
        for row in part.rows:
            rows.setdefault(row.key, row)
    failures = [each for part in parts for each in part.failures]
    return Comparison(
        base=parts[0].base,
        head=parts[0].head,
        rows=list(rows.values()),
        suites=_suite_means(rows.values()),
        workloads=[each for part in parts for each in part.workloads],
        checks=[each for part in parts for each in part.checks],
        failures=list({(f.side, f.workload, f.variant, f.message): f for f in failures}.values()),
        unmeasured=[each for part in parts for each in part.unmeasured],
        left_out=list(dict.fromkeys(each for part in parts for each in part.left_out)),
        benchmarks=list(dict.fromkeys(each for part in parts for each in part.benchmarks)),
        edits=EditedFunction.merged(each for part in parts for each in part.edits),
        has_other_edits=any(part.has_other_edits for part in parts if part.edits),
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
        standing_notes={note: kind for part in parts for note, kind in part.standing_notes.items()},
        silenced=list(dict.fromkeys(kind for part in parts for kind in part.silenced)),
        reference=next((part.reference for part in parts if part.reference), None),
        profile=_profile([part.profile for part in parts if part.profile]),
    )


def failed_comparison(failure: Failure, base_sha: str | None, head_sha: str | None) -> Comparison:
    """The outcome of a job that stopped before anything was measured."""
    base, head = RevisionInfo(sha=base_sha), RevisionInfo(sha=head_sha)
    return Comparison(base=base, head=head, failures=[SideFailure(**dict(failure))])


def _with_shared_doubts(side: RevisionResult) -> list[Measurement]:
    totals = {each.key[:-1]: each for each in side.measurements if each.phase is None}

    def with_doubts(each: Measurement) -> Measurement:
        if each.phase and (total := totals.get(each.key[:-1])):
            return as_part_of(each, total)
        # The peak is often reached in a collection, or just before one.
        if each.metric == "peak-rss" and (work := totals.get((*each.key[:3], "instructions"))):
            return each.model_copy(update={"runtime_of_total": work.runtime})
        return each

    return list(map(with_doubts, side.measurements))


def _splits_that_do_not_add_up(
    rows: Sequence[Row], upset: Iterable[SeriesKey]
) -> dict[tuple[object, ...], Row]:
    """An interpreter shows its phases in a second run, to which a change may do something else."""
    phases = grouped((r for r in rows if r.phase_source in BY_FUNCTION), lambda row: row.key[:4])
    # A phase that one side lacks has no row, so the others cannot add up.
    incomplete = {key[:4] for key in {*upset} - {row.key for row in rows}}
    return {
        total.key[:4]: total
        for total in rows
        if total.phase is None and total.metric == "instructions"
        if (parts := phases.get(total.key[:4])) and total.key[:4] not in incomplete
        if not Change(total.base, total.difference).is_about(sum(e.difference for e in parts))
    }


def _judged_by_function(row: Row, growth: Mapping[tuple[str, str | None], list[Growth]]) -> Row:
    changes = growth.get((row.workload or "", row.variant))
    if row.metric != GROWTH or changes is None or row.verdict is Verdict.INCONCLUSIVE:
        return row
    return row.model_copy(update={"verdict": verdict_on(changes)})


def _without_a_verdict(row: Row) -> Row:
    doubt = Doubt.FOREIGN_CODE if row.doubt is Doubt.FOREIGN_CODE else Doubt.ONE_SIDED_PATTERN
    return row.model_copy(update={"verdict": Verdict.INCONCLUSIVE, "doubt": doubt})


def _with_edited_code(row: Row) -> Row:
    withheld = {"verdict": Verdict.INCONCLUSIVE, "doubt": Doubt.EDITED_BENCHMARK}
    return row.model_copy(update=withheld) if row.verdict.moved else row


def _without_gain(row: Row, suspect: Mapping[CaseName, Doubt]) -> Row:
    doubt = next(filter(None, map(suspect.get, _cases_behind(row))), None)
    withheld = {"verdict": Verdict.INCONCLUSIVE, "doubt": doubt}
    return row.model_copy(update=withheld) if doubt and row.verdict is Verdict.IMPROVED else row


def _unless_overruled(row: Row, objecting: Sequence[Row]) -> Row:
    """A count loses its mark if the clock points the other way."""
    if not (row.verdict.moved and metric_named(row.metric).predicts_time):
        return row
    said = {
        time.verdict
        for time in objecting
        if time.subject is row.subject and time.key[:2] in _cases_behind(row)
        if time.metric == "wall" or row.metric != "critical-path"
    }
    overruled = {"verdict": Verdict.INCONCLUSIVE, "doubt": Doubt.CLOCK_DISAGREES}
    return row.model_copy(update=overruled) if said and row.verdict not in said else row


def _cases_behind(row: Row) -> list[CaseName]:
    return [(name, row.variant) for name in (row.workload, row.derived_from) if name]


def _with_edited_input(failure: SideFailure, left_out: Sequence[LeftOut]) -> SideFailure:
    files = [each.file for each in left_out if each.workload and each.workload == failure.workload]
    if not files or failure.side != "head":
        return failure
    message = (
        f"{failure.message} This change edits `{files[0]}`, but both sides are given the base's "
        "copy. If the old one can no longer be compiled, merge an input that suits both first."
    )
    return failure.model_copy(update={"message": message})


def _unmeasured(
    base: RevisionResult, head: RevisionResult, rows: Sequence[Row]
) -> Iterator[Unmeasured]:
    on_both = set(base.unmeasured) & set(head.unmeasured)
    # Where a side failed, that is the news.
    measured = {(each.workload, each.variant) for each, _ in shared_details(base, head)}
    for each in dict.fromkeys([*base.unmeasured, *head.unmeasured]):
        if (each.workload, each.variant) in measured:
            yield each if each in on_both else each.model_copy(update={"cause": "one-side"})
    for row in rows:
        if row.phase is None and row.doubt is Doubt.FOREIGN_CODE:
            yield Unmeasured.model_validate(vars(row) | {"cause": "foreign-code"})


def _rows(base: list[Measurement], head: list[Measurement]) -> Iterator[Row]:
    sides = [{each.key: each for each in side} for side in (base, head)]
    breakdowns = [
        {_breakdown(each) for each in side if each.phase_source not in (None, *BY_FUNCTION)}
        for side in (base, head)
    ]
    for key, known in {**sides[0], **sides[1]}.items():
        # A phase that is missing from a compiler's own report did not run. Anything else that
        # is missing is unknown, and must not become a zero: a function may have been renamed.
        before, after = sides[0].get(key), sides[1].get(key)
        if before and after:
            if not _are_builds_of_different_days(before, after):
                yield _row(before, after)
        elif all(_breakdown(known) in side for side in breakdowns):
            nothing = {"samples": (0,), "cached": False, "large_blocks": {}}
            absent = known.model_copy(update=nothing)
            yield _row(before or absent, after or absent)


def _are_builds_of_different_days(base: Measurement, head: Measurement) -> bool:
    """A cached build's time is from another job, on a machine that had other things to do."""
    return base.workload is None and base.metric == "wall" and (base.cached or head.cached)


def _breakdown(part: Measurement) -> tuple[str | None, str | None, Subject, str, str | None]:
    return part.workload, part.variant, part.subject, part.metric, part.phase_source


def _row(base: Measurement, head: Measurement) -> Row:
    cleared = without_luck(base, head)
    threshold = CLOCK_THRESHOLD if head.objection and base.threshold is None else base.threshold
    judged = {
        "base": base.value,
        "head": head.value,
        "base_runtime": base.runtime_parts,
        "head_runtime": head.runtime_parts,
        "luck": cleared[1].luck,
        "verdict": judge(*cleared, threshold),
        "doubt": doubt_of(*cleared, threshold),
        "objects": head.objection == "holds",
        "repeats": base.repeats and head.repeats,
        "better": base.better,
        "noise": max((each.noise for each in (base, head) if each.noise is not None), default=None),
        "threshold": threshold,
        "threshold_learned": base.threshold_learned,
        "base_cached": base.cached,
        "head_cached": head.cached,
        "best_of": len(head.samples) if head.summary == "best" else None,
    }
    return Row.model_validate(vars(head) | judged)


def _suite_means(rows: Iterable[Row]) -> list[SuiteMean]:
    unsound = {Doubt.FOREIGN_CODE, Doubt.ONE_SIDED_PATTERN, Doubt.EDITED_BENCHMARK}
    unsound.update(SIGNS_OF_GIVING_UP)
    sound = (row for row in rows if row.headline and row.doubt not in unsound)
    totals = (row for row in sound if row.suite and row.phase is None and row.metric != GROWTH)
    return [
        SuiteMean.model_validate(vars(group[0]) | {"workloads": len(group), "change": change})
        for group in grouped(totals, lambda row: (row.suite, row.better, *row.key[1:])).values()
        if (change := geomean_change((r.base, r.base + r.difference) for r in group)) is not None
    ]


def _profile(
    results: Sequence[RevisionResult], kept: int | None = FUNCTIONS_KEPT
) -> RevisionResult | None:
    details = [each for result in results for each in result.details if each.profile]
    if not details:
        return None
    names = {each.workload for each in details}
    return RevisionResult(
        revision=results[0].revision,
        measurements=[m for result in results for m in result.measurements if m.workload in names],
        details=[each.with_top_functions(kept or len(each.functions)) for each in details],
    )


def _workload_change(
    base: WorkloadDetails, head: WorkloadDetails, against: str, functions_kept: int | None
) -> WorkloadChange:
    has_output = base.output_digest and head.output_digest
    why = head.explanation
    if why is None or why.against != against:
        why = Explanation(against=against)
    return WorkloadChange(
        workload=head.workload,
        variant=head.variant,
        functions=profile_changes(base.calls, head.calls, functions_kept),
        output_changed=base.output_digest != head.output_digest if has_output else None,
        growth=growth_changes(base.growth, head.growth) if base.curves and head.curves else [],
        curves={"base": base.curves, "head": head.curves} if base.curves and head.curves else {},
        **why.model_dump(exclude={"against"}),
    )


def _differing_matches(base: WorkloadDetails, head: WorkloadDetails) -> Iterator[Note]:
    # A renamed or inlined function looks like a phase that shrank.
    for phase in (phase for phase in base.matched if phase in head.matched):
        before, after = ({*map(without_parameters, side.matched[phase])} for side in (base, head))
        differences = [
            f"{_some_of(names)} only on the {side}"
            for side, names in (("base", before - after), ("head", after - before))
            if names
        ]
        if differences:
            yield NoteKind.MATCHES_DIFFER.note(phase=phase, differences=", and ".join(differences))


def _some_of(names: set[str]) -> str:
    listed = ", ".join(f"`{name}`" for name in sorted(names)[:_NAMES_IN_A_NOTE])
    rest = len(names) - _NAMES_IN_A_NOTE
    return f"{listed} and {rest} more" if rest > 0 else listed


def _check_changes(base: RevisionResult, head: RevisionResult) -> Iterator[CheckChange]:
    failed_before = {(check.name, check.variant) for check in base.checks if not check.passed}
    for check in head.checks:
        state: CheckState
        if (check.name, check.variant) in failed_before:
            state = "fixed" if check.passed else "already-failing"
        else:
            state = "passing" if check.passed else "newly-failing"
        yield CheckChange(name=check.name, variant=check.variant, state=state, log=check.log)


def _failures(base: list[Failure], head: list[Failure]) -> Iterator[SideFailure]:
    for failure in head:
        yield SideFailure(**dict(failure), side="both" if failure in base else "head")
    for failure in base:
        if failure not in head:
            yield SideFailure(**dict(failure), side="base")
