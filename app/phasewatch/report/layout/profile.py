"""One revision's results as a document: where the work goes."""

from collections import Counter
from collections.abc import Sequence

from phasewatch.core import results
from phasewatch.core.metrics import metric_named
from phasewatch.core.profiles import Profile
from phasewatch.core.records import Number, grouped
from phasewatch.report.document import (
    Block,
    Bullets,
    Code,
    Document,
    Flame,
    Heading,
    Limits,
    Line,
    Name,
    Paragraph,
    Table,
    left_out,
)
from phasewatch.report.labels import (
    amount,
    case_label,
    counted,
    metric_label,
    phase_heading,
    series_label,
    share,
    shares,
    short_name,
)
from phasewatch.report.layout.problems import failure_blocks, note_blocks
from phasewatch.report.layout.runtime_work import shares_of_work
from phasewatch.report.layout.side_by_side import variant_table
from phasewatch.report.layout.waiting import threads_block
from phasewatch.report.trees.flame import flame_data

# Bytes rank phases much as allocations do, so they are left to the JSON unless asked for alone.
_REDUNDANT = {"allocated-bytes": "allocations"}
_RUNS_LISTED = 8
_CALL_TITLES = {"allocations": "Call that allocates", "peak-heap": "Live at the peak, from"}
_CALLS_LISTED = 50


def profile_document(result: results.RevisionResult, limits: Limits) -> Document:
    blocks = failure_blocks(result.failures, "Head", limits)
    if result.checks:
        marks = [
            ["✅ " if check.passed else "❌ ", *case_label(check.name, check.variant)]
            for check in sorted(result.checks, key=lambda check: check.passed)[: limits.rows]
        ]
        blocks += [Bullets(marks), *left_out(len(result.checks), limits.rows, "checks")]
    values = ((each, each.value) for each in result.measurements)
    variants = variant_table(values, result.reference, limits)
    blocks += variants or workload_profiles(result, limits.folded_sections, limits)
    if own := [each for each in result.measurements if each.workload is None]:
        rows: list[list[Line]] = [
            [series_label(each), [amount(each.value, each.unit)]] for each in own
        ]
        blocks.append(Table([["Metric"], ["Value"]], rows))
    name = result.revision.short_name
    title: Line = ["Profile of ", Name(name)] if name else ["Profile"]
    return Document(title, blocks + note_blocks(unsilenced_notes(result), limits))


def unsilenced_notes(result: results.RevisionResult) -> list[str]:
    return [note for note in result.notes if note.kind not in result.silenced]


def workload_profiles(result: results.RevisionResult, shown: int, limits: Limits) -> list[Block]:
    details = {(each.workload, each.variant): each for each in result.details}
    cases = grouped(
        (each for each in result.measurements if each.workload),
        lambda each: (each.workload or "", each.variant),
    )
    blocks: list[Block] = []
    for number, (case, measurements) in enumerate(list(cases.items())[:shown]):
        blocks.append(Heading(case_label(*case)))
        if number < limits.flames and case in details and details[case].calls.is_tree:
            blocks.append(Flame(flame_data([details[case].calls])))
        if number < limits.flames and case in details and (timeline := details[case].timeline):
            blocks.append(threads_block([("The critical path", timeline)]))
        blocks += _profile(measurements, details.get(case), limits)
    return blocks + left_out(len(cases), shown, "workloads")


def _profile(
    measurements: Sequence[results.Measurement],
    details: results.WorkloadDetails | None,
    limits: Limits,
) -> list[Block]:
    totals = [each for each in measurements if each.phase is None]
    rows: list[list[Line]] = [
        [metric_label(m.metric, m.subject), [amount(m.value, m.unit)]] for m in totals
    ]
    blocks: list[Block] = [Table([["Metric"], ["Value"]], rows)] if rows else []
    own = {each.metric: each.value for each in totals if each.subject is results.Subject.COMPILER}
    if {"allocator-instructions", "instructions"} <= set(own):
        part = share(own["allocator-instructions"], own["instructions"])
        blocks.append(Paragraph([f"The allocator takes {part} of the instructions."]))
    blocks += [
        b for m in totals if m.subject is results.Subject.COMPILER for b in shares_of_work(m)
    ]
    by_metric = grouped((each for each in measurements if each.phase), lambda each: each.metric)
    for metric, phases in by_metric.items():
        if _REDUNDANT.get(metric) not in by_metric:
            blocks += _ranking(phases, limits.rows)
    if details and limits.functions and (costs := details.calls.by_function()):
        ranked: list[tuple[Line, int]] = [
            ([Code(name)], count) for name, count in costs.most_common(limits.functions)
        ]
        # A stored profile may have only its largest functions.
        whole = max(own.get("instructions", 0), costs.total())
        blocks.append(_largest("Function (instr, self)", ranked, whole, "count"))
    if details and details.calls.is_tree and limits.functions:
        shown = min(limits.functions, _CALLS_LISTED)
        for metric in (each for each in _CALL_TITLES if each in own):
            blocks += _allocating_calls(details.calls, metric, shown)
    return blocks


def _allocating_calls(tree: Profile, metric: str, shown: int) -> list[Block]:
    """With the caller, since what calls the allocator is often a wrapper that all code shares."""
    costs = Counter[tuple[str, str | None]]()
    for name, caller, cost in zip(
        tree.names, tree.callers, tree.costs.get(metric, ()), strict=False
    ):
        if cost:
            costs[name, None if caller is None else tree.names[caller]] += cost
    ranked: list[tuple[Line, int]] = []
    for (name, by), cost in costs.most_common(shown):
        origin: Line = [Code(short_name(by)), " → "] if by else []
        ranked.append(([*origin, Code(short_name(name))], cost))
    unit = metric_named(metric).unit
    return [_largest(_CALL_TITLES[metric], ranked, costs.total(), unit)] if ranked else []


def _largest(title: str, ranked: Sequence[tuple[Line, int]], whole: Number, unit: str) -> Table:
    rest = whole - sum(value for _, value in ranked)
    parts: list[tuple[Line, Number]] = [*ranked, *([(["all others"], rest)] if rest > 0 else [])]
    rows: list[list[Line]] = [
        [label, [amount(value, unit, beside=whole)], [part]]
        for (label, value), part in zip(parts, shares([value for _, value in parts]), strict=True)
    ]
    return Table([[title], ["Value"], ["Share"]], rows)


def _ranking(phases: Sequence[results.Measurement], shown: int) -> list[Block]:
    ordered = sorted(phases, key=lambda each: -each.value)
    first = ordered[0]
    adds_up = metric_named(first.metric).adds_up
    repeats = any(each.runs for each in ordered[:shown])
    rest = sum(each.value for each in ordered[shown:])
    parts = shares([*(each.value for each in ordered[:shown]), rest])
    header: list[Line] = [phase_heading(first), ["Value"]]
    header += [["Share"]] * adds_up + [["Each run"]] * repeats
    # On a small input, start-up dwarfs every pass, and must not set their scale.
    scale = max((each.value for each in ordered if each.phase != results.OTHER_PHASE), default=0)
    rows = []
    for each, part in zip(ordered[:shown], parts, strict=False):
        row: list[Line] = [[Name(each.phase or "")], [_amount(each.value, each.unit, scale)]]
        rows.append(row + [[part]] * adds_up + [[_runs(each)]] * repeats)
    if not adds_up or len(ordered) <= shown:
        return [Table(header, rows), *left_out(len(ordered), shown, "phases")]
    row = [[f"{len(ordered) - shown:,} more"], [_amount(rest, first.unit, scale)], [parts[-1]]]
    return [Table(header, [*rows, row + [[""]] * repeats])]


def _runs(phase: results.Measurement) -> str:
    if len(phase.runs) > _RUNS_LISTED:
        longest = _amount(max(phase.runs), phase.unit, 0)
        return f"{counted(len(phase.runs), 'run')}, at most {longest}"
    return ", ".join(_amount(run, phase.unit, phase.value) for run in phase.runs)


def _amount(value: Number, unit: str, beside: Number) -> str:
    """A profile's smaller passes would otherwise read as zero."""
    if unit != "seconds":
        return amount(value, unit, beside=beside)
    return f"{value * 1e6:.0f} µs" if 0 < value < 0.001 else amount(value, unit)
