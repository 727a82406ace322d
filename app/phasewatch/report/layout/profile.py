"""One revision's results as a document: where the work goes."""

from collections.abc import Sequence

from phasewatch.core import results
from phasewatch.core.metrics import metric_named
from phasewatch.core.records import Number, grouped
from phasewatch.report.document import (
    Block,
    Bullets,
    Code,
    Document,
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
)
from phasewatch.report.layout.problems import failure_blocks, note_blocks
from phasewatch.report.layout.side_by_side import variant_table

# Bytes rank phases much as allocations do, so they are left to the JSON unless asked for alone.
_REDUNDANT = {"allocated-bytes": "allocations"}
_RUNS_LISTED = 8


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
    return Document(title, blocks + note_blocks(result.notes, limits))


def workload_profiles(result: results.RevisionResult, shown: int, limits: Limits) -> list[Block]:
    details = {(each.workload, each.variant): each for each in result.details}
    cases = grouped(
        (each for each in result.measurements if each.workload),
        lambda each: (each.workload or "", each.variant),
    )
    blocks: list[Block] = []
    for case, measurements in list(cases.items())[:shown]:
        blocks += [Heading(case_label(*case)), *_profile(measurements, details.get(case), limits)]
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
    by_metric = grouped((each for each in measurements if each.phase), lambda each: each.metric)
    for metric, phases in by_metric.items():
        if _REDUNDANT.get(metric) not in by_metric:
            blocks += _ranking(phases, limits.rows)
    if details and limits.functions and (costs := details.calls.by_function()):
        whole = own.get("instructions") or costs.total()
        functions: list[list[Line]] = [
            [[Code(name)], [amount(count, "count", beside=whole)], [share(count, whole)]]
            for name, count in costs.most_common(limits.functions)
        ]
        blocks.append(Table([["Function (instr, self)"], ["Value"], ["Share"]], functions))
    return blocks


def _ranking(phases: Sequence[results.Measurement], shown: int) -> list[Block]:
    ordered = sorted(phases, key=lambda each: -each.value)
    first = ordered[0]
    adds_up = metric_named(first.metric).adds_up
    repeats = any(each.runs for each in ordered[:shown])
    whole = sum(each.value for each in ordered)
    header: list[Line] = [phase_heading(first), ["Value"]]
    header += [["Share"]] * adds_up + [["Each run"]] * repeats
    # On a small input, start-up dwarfs every pass, and must not set their scale.
    scale = max((each.value for each in ordered if each.phase != results.OTHER_PHASE), default=0)
    rows = []
    for each in ordered[:shown]:
        row: list[Line] = [[Name(each.phase or "")], [_amount(each.value, each.unit, scale)]]
        rows.append(row + [[share(each.value, whole)]] * adds_up + [[_runs(each)]] * repeats)
    return [Table(header, rows), *left_out(len(ordered), shown, "phases")]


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
