"""Where a workload moved: its phases and its functions."""

from collections.abc import Sequence

from phasewatch.core.comparison import Comparison, Row, WorkloadChange
from phasewatch.core.metrics import metric_named
from phasewatch.core.profiles import FunctionChange
from phasewatch.core.records import Number, grouped
from phasewatch.core.results import OTHER_PHASE
from phasewatch.core.verdicts import relative_change
from phasewatch.report.document import (
    Bar,
    Bars,
    Block,
    Code,
    Heading,
    Limits,
    Line,
    Name,
    Paragraph,
    Span,
    Table,
    left_out,
)
from phasewatch.report.labels import (
    amount,
    case_label,
    marked_change,
    metric_label,
    percent,
    phase_heading,
)

_PHASES_SHOWN = 5
_PHASES_DRAWN = 12
_PHASES_NAMED = 3
# A phase whose change is less than this share of the largest explains nothing.
_SHARE_NAMED = 0.01


def breakdowns(comparison: Comparison, head_name: str) -> list[list[Block]]:
    """One for each workload that moved, the largest change first."""
    parts = grouped(
        (row for row in comparison.rows if row.phase or row.derived_from),
        lambda row: (row.derived_from or row.workload, row.variant, row.subject, row.metric),
    )
    found = []
    for case, totals in explained_totals(comparison).items():
        split = [each for each in totals if each.key[:-1] in parts]
        if total := _most_telling(split):
            times = parts.get((*case, total.subject, "wall"), [])
            found.append(_breakdown(total, parts[total.key[:-1]], times, head_name))
    return found


def _most_telling(totals: Sequence[Row]) -> Row | None:
    """The first, unless the critical path has moved much further."""
    for each in totals:
        if each.metric == "critical-path" and by_relative_change(each) < 2 * by_relative_change(
            totals[0]
        ):
            return each
    return next(iter(totals), None)


def explained_totals(comparison: Comparison) -> dict[tuple[str, str | None], list[Row]]:
    """By workload, the totals whose change needs explaining. The largest change comes first.

    A derived workload has no phases or calls of its own, so the whole stands in for it.
    """
    rows = {row.key: row for row in comparison.rows if row.phase is None}
    totals = {}
    for row in sorted(
        comparison.moved, key=lambda row: (row.metric != "instructions", row.objects)
    ):
        total = rows.get(row.key._replace(workload=row.derived_from or row.workload))
        if total and total.workload and total.difference:
            totals[total.key] = total
    cases = grouped(totals.values(), lambda row: (row.workload or "", row.variant))
    return dict(sorted(cases.items(), key=lambda pair: by_relative_change(pair[1][0])))


def explained_workloads(comparison: Comparison) -> list[tuple[WorkloadChange, list[Row]]]:
    workloads = {(each.workload, each.variant): each for each in comparison.workloads}
    cases = explained_totals(comparison).items()
    return [(workloads[case], totals) for case, totals in cases if case in workloads]


def by_relative_change(row: Row) -> float:
    return -abs(row.change) if row.change is not None else -float("inf")


def _breakdown(
    total: Row, parts: Sequence[Row], times: Sequence[Row], head_name: str
) -> list[Block]:
    phases = [row for row in parts if row.phase and not row.derived_from]
    phases.sort(key=lambda row: -abs(row.difference))
    is_spelled_out = total.metric in ("instructions", "allocations")
    noun = [total.metric] if is_spelled_out else metric_label(total.metric, total.subject)
    noun = ["instructions on the critical path"] if total.metric == "critical-path" else noun
    line: list[Span] = [f"{_difference(total, total)} ", *noun]
    least = abs(phases[0].difference) * _SHARE_NAMED if phases else 0
    telling = [row for row in phases[:_PHASES_SHOWN] if abs(row.difference) > least]
    for number, row in enumerate(telling[:_PHASES_NAMED]):
        line += [", " if number else ": ", Name(row.phase or ""), _attribution(row, total)]
    for row in parts:
        if row.derived_from:
            line += ["; of the whole, ", Name(row.workload or ""), _attribution(row, total)]
    heading = Heading(["Breakdown: ", *case_label(total.workload or "", total.variant)])
    table = [phase_table(phases, head_name, len(telling), times=times)] if phases else []
    if phases and times and not _times_by_phase(phases, times) and total.metric != "wall":
        table.append(phase_table(times, head_name, _PHASES_SHOWN))
    largest = abs(phases[0].difference) if phases else 0
    bars = [
        Bar([Name(row.phase or "")], row.difference / largest, _difference(row, total))
        for row in phases[:_PHASES_DRAWN]
        if row.difference
    ]
    return [heading, Paragraph(line), *([Bars(bars)] if bars else []), *table]


def _difference(row: Row, total: Row) -> str:
    return amount(row.difference, row.unit, beside=max(total.base, total.head), signed=True)


def _attribution(row: Row, total: Row) -> str:
    return f" {_difference(row, total)} ({percent(row.change, row.unit, decimals=2)})"


def _times_by_phase(phases: Sequence[Row], times: Sequence[Row]) -> dict[str | None, Row]:
    """Empty unless the counts and the times are split into the same phases."""
    by_name = {row.phase: row for row in times}
    is_shared = any(row.phase in by_name for row in phases if row.phase != OTHER_PHASE)
    return by_name if is_shared and phases[0].metric != "wall" else {}


def _time_cell(times: Sequence[Row]) -> Line:
    base, head = sum(row.base for row in times), sum(row.head for row in times)
    texts = (amount(value, "seconds", beside=max(base, head)) for value in (base, head))
    return [" → ".join(texts)] if times else []


def phase_table(
    phases: Sequence[Row],
    head_name: str,
    shown: int,
    *,
    marks: bool = False,
    times: Sequence[Row] = (),
) -> Table:
    """The phases that changed most, and one row for all the rest."""
    ordered = sorted(phases, key=lambda row: (-abs(row.difference), -row.head))
    if len(ordered) == shown + 1:
        shown += 1
    unit, largest = ordered[0].unit, max(max(row.base, row.head) for row in ordered)

    def cells(base: Number, head: Number, difference: Number) -> list[Line]:
        return [
            [amount(base, unit, beside=largest)],
            [amount(head, unit, beside=largest)],
            [amount(difference, unit, beside=largest, signed=True)],
        ]

    rows: list[list[Line]] = []
    for row in ordered[:shown]:
        mark = marked_change(row) if marks else [percent(row.change, unit)]
        rows.append([[Name(row.phase or "")], *cells(row.base, row.head, row.difference), mark])
    if rest := ordered[shown:]:
        combine = sum if metric_named(rest[0].metric).adds_up else max
        base, head = combine([row.base for row in rest]), combine([row.head for row in rest])
        difference = head - base - sum(sum(row.luck.values()) for row in rest)
        change = percent(relative_change(base, base + difference), unit)
        rows.append([[f"{len(rest):,} more"], *cells(base, head, difference), [change]])
    header = [phase_heading(ordered[0]), ["Base"], [head_name], ["Δ"], ["Δ%"]]
    if timed := _times_by_phase(phases, times):
        header.append(["Wall time"])
        for line, own in zip(rows, [*([row] for row in ordered[:shown]), rest], strict=False):
            line.append(_time_cell([timed[row.phase] for row in own if row.phase in timed]))
    return Table(header, rows)


def moved_functions(comparison: Comparison, head_name: str, limits: Limits) -> list[Block]:
    moved = dict.fromkeys(explained_totals(comparison))
    changes = {
        (each.workload, each.variant): each for each in comparison.workloads if each.functions
    }
    keys = moved | dict.fromkeys(changes) if limits.complete else moved
    workloads = [changes[key] for key in keys if key in changes]
    shown = workloads[: limits.folded_sections] if limits.functions else []
    blocks: list[Block] = []
    for workload in shown:
        header = [["Function (instr, self)"], ["Base"], [head_name], ["Δ"]]
        functions = workload.functions[: limits.functions]
        largest = max(max(each.base or 0, each.head or 0) for each in functions)
        rows = [_function_row(each, largest) for each in functions]
        blocks += [Heading(case_label(workload.workload, workload.variant)), Table(header, rows)]
        if limits.complete:
            blocks += left_out(len(workload.functions), limits.functions, "functions")
    return blocks + left_out(len(workloads), len(shown), "workloads")


def _function_row(function: FunctionChange, largest: int) -> list[Line]:
    return [
        [Code(function.name)],
        ["new" if function.base is None else amount(function.base, "count", beside=largest)],
        ["removed" if function.head is None else amount(function.head, "count", beside=largest)],
        [amount(function.difference, "count", beside=largest, signed=True)],
    ]
