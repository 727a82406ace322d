"""Two revisions' results, side by side and judged."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from phasewatch.core.metrics import metric_named
from phasewatch.core.profiles import FunctionChange, profile_changes, without_parameters
from phasewatch.core.records import Note, NoteField, Number, Record, Text, grouped
from phasewatch.core.results import (
    Failure,
    Measurement,
    RevisionInfo,
    RevisionResult,
    Series,
    SeriesKey,
    Subject,
    WorkloadDetails,
)
from phasewatch.core.verdicts import Verdict, geomean_change, judge, relative_change

FUNCTIONS_KEPT = 50
_NAMES_IN_A_NOTE = 3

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

    @property
    def difference(self) -> Number:
        return self.head - self.base

    @property
    def change(self) -> float | None:
        return relative_change(self.base, self.head)


class Acceptance(Record):
    """Regressions that a maintainer has declared to be meant."""

    by: Text
    reason: Text
    rows: list[Row]

    def covers(self, row: Row) -> bool:
        """An acceptance outlives a rebase, but not a regression that grew since."""
        for accepted in self.rows:
            if accepted.key == row.key:
                slack, worsening = row.threshold or 0, metric_named(row.metric).worsening
                if accepted.change is None or row.change is None:
                    return worsening(row.head - accepted.head) <= abs(accepted.head) * slack
                return worsening(row.change - accepted.change) <= slack
        return False


class SideFailure(Failure):
    # None: it went wrong before there were sides, as with a broken config.
    side: SideName | None = None


class WorkloadChange(Record):
    workload: Text
    variant: Text | None = None
    functions: list[FunctionChange] = []
    output_changed: bool | None = None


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


class Comparison(Record):
    format: Literal[1] = 1
    base: RevisionInfo
    head: RevisionInfo
    rows: list[Row] = []
    suites: list[SuiteMean] = []
    workloads: list[WorkloadChange] = []
    checks: list[CheckChange] = []
    failures: list[SideFailure] = []
    notes: list[NoteField] = []
    reference: Text | None = None
    # The head's results for the workloads that ask for a profile.
    profile: RevisionResult | None = None

    @property
    def moved(self) -> list[Row]:
        """The totals that moved. A phase that moved alone decides nothing."""
        return [row for row in self.rows if row.phase is None and row.verdict.moved]

    @property
    def regressions(self) -> list[Row]:
        return [row for row in self.moved if row.verdict is Verdict.REGRESSED]

    def checks_in(self, state: CheckState) -> list[CheckChange]:
        return [check for check in self.checks if check.state == state]

    @property
    def regressed(self) -> bool:
        return bool(self.regressions or self.checks_in("newly-failing"))

    @property
    def noteworthy(self) -> bool:
        """Whether this deserves a comment that nobody asked for."""
        return bool(self.moved or self.failures or self.regressed or self.checks_in("fixed"))


def compare(
    base: RevisionResult, head: RevisionResult, *, functions_kept: int | None = FUNCTIONS_KEPT
) -> Comparison:
    notes = [*base.notes, *head.notes]
    notes += [note for pair in _shared_details(base, head) for note in _differing_matches(*pair)]
    rows = list(_rows(base.measurements, head.measurements))
    return Comparison(
        base=base.revision,
        head=head.revision,
        rows=rows,
        suites=_suite_means(rows),
        workloads=workload_changes(base, head, functions_kept),
        checks=list(_check_changes(base, head)),
        failures=list(_failures(base.failures, head.failures)),
        notes=list(dict.fromkeys(notes)),
        reference=head.reference,
        profile=_profile([head]),
    )


def workload_changes(
    base: RevisionResult, head: RevisionResult, functions_kept: int | None = None
) -> list[WorkloadChange]:
    return [_workload_change(*pair, functions_kept) for pair in _shared_details(base, head)]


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
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
        reference=next((part.reference for part in parts if part.reference), None),
        profile=_profile([part.profile for part in parts if part.profile]),
    )


def failed_comparison(failure: Failure, base_sha: str | None, head_sha: str | None) -> Comparison:
    """The outcome of a job that stopped before anything was measured."""
    base, head = RevisionInfo(sha=base_sha), RevisionInfo(sha=head_sha)
    return Comparison(base=base, head=head, failures=[SideFailure(**dict(failure))])


def _rows(base: list[Measurement], head: list[Measurement]) -> Iterator[Row]:
    sides = [{each.key: each for each in side} for side in (base, head)]
    breakdowns = [
        {_breakdown(each) for each in side if each.phase_source not in (None, "functions")}
        for side in (base, head)
    ]
    for key, known in {**sides[0], **sides[1]}.items():
        # A phase that is missing from a compiler's own report did not run. Anything else that
        # is missing is unknown, and must not become a zero: a function may have been renamed.
        before, after = sides[0].get(key), sides[1].get(key)
        if before and after:
            yield _row(before, after)
        elif all(_breakdown(known) in side for side in breakdowns):
            absent = known.model_copy(update={"samples": (0,), "cached": False})
            yield _row(before or absent, after or absent)


def _breakdown(part: Measurement) -> tuple[str | None, str | None, Subject, str, str | None]:
    return part.workload, part.variant, part.subject, part.metric, part.phase_source


def _row(base: Measurement, head: Measurement) -> Row:
    judged = {
        "base": base.value,
        "head": head.value,
        "verdict": judge(base, head, base.threshold),
        "threshold": base.threshold,
        "threshold_learned": base.threshold_learned,
        "base_cached": base.cached,
        "head_cached": head.cached,
        "best_of": len(head.samples) if head.summary == "best" else None,
    }
    return Row.model_validate(vars(head) | judged)


def _suite_means(rows: Iterable[Row]) -> list[SuiteMean]:
    totals = (row for row in rows if row.suite and row.phase is None)
    return [
        SuiteMean.model_validate(vars(group[0]) | {"workloads": len(group), "change": change})
        for group in grouped(totals, lambda row: (row.suite, *row.key[1:])).values()
        if (change := geomean_change((row.base, row.head) for row in group)) is not None
    ]


def _profile(results: Sequence[RevisionResult]) -> RevisionResult | None:
    details = [each for result in results for each in result.details if each.profile]
    if not details:
        return None
    names = {each.workload for each in details}
    return RevisionResult(
        revision=results[0].revision,
        measurements=[m for result in results for m in result.measurements if m.workload in names],
        details=[each.with_top_functions(FUNCTIONS_KEPT) for each in details],
    )


def _shared_details(
    base: RevisionResult, head: RevisionResult
) -> Iterator[tuple[WorkloadDetails, WorkloadDetails]]:
    of_base = {(each.workload, each.variant): each for each in base.details}
    for after in head.details:
        if before := of_base.get((after.workload, after.variant)):
            yield before, after


def _workload_change(
    base: WorkloadDetails, head: WorkloadDetails, functions_kept: int | None
) -> WorkloadChange:
    has_output = base.output_digest and head.output_digest
    return WorkloadChange(
        workload=head.workload,
        variant=head.variant,
        functions=profile_changes(base.calls, head.calls, functions_kept),
        output_changed=base.output_digest != head.output_digest if has_output else None,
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
            yield Note(
                f"Phase `{phase}` matched {', and '.join(differences)}. "
                "Work may have moved between phases without changing.",
                "matches-differ",
            )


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
