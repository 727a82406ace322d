"""Several variants, revisions or workloads of a suite in one table."""

from collections.abc import Iterable, Mapping, Sequence

from phasewatch.core.comparison import Comparison, Row, SuiteMean
from phasewatch.core.metrics import metric_named
from phasewatch.core.records import Number, grouped
from phasewatch.core.results import Series, SeriesKey, Subject
from phasewatch.core.verdicts import relative_change
from phasewatch.report.document import Block, Heading, Limits, Line, Name, Span, Table, left_out
from phasewatch.report.labels import (
    amount,
    case_label,
    marked_change,
    metric_label,
    percent,
    series_label,
    sides,
)
from phasewatch.report.layout.breakdowns import by_relative_change

_MAX_COLUMNS = 12
# The cost, then the gain. Any other metric gets a column when it moved.
_USUAL_COLUMNS = (
    (Subject.COMPILER, "instructions"),
    (Subject.OUTPUT, "size"),
    (Subject.PROGRAM, "instructions"),
    (Subject.PROGRAM, "wall"),
)
_MAX_METRICS = 7


def variant_table(
    values: Iterable[tuple[Series, Number]], reference: str | None, limits: Limits
) -> list[Block]:
    lines: dict[SeriesKey, tuple[Series, dict[str, Number]]] = {}
    for series, value in values:
        if series.variant and series.workload and _is_shown(series):
            key = series.key._replace(variant=None)
            lines.setdefault(key, (series, {}))[1][series.variant] = value
    if reference is None or not lines:
        return []
    alike = [key for key, (_, each) in lines.items() if key.phase and len(set(each.values())) == 1]
    for key in alike:
        del lines[key]
    others = list(dict.fromkeys(v for _, each in lines.values() for v in each if v != reference))
    rows = [
        [
            _label(series.model_copy(update={"variant": None})),
            [amount(each[reference], series.unit)] if reference in each else [],
            *(_against(each, name, reference, series.unit) for name in others[:_MAX_COLUMNS]),
        ]
        for series, each in list(lines.values())[: limits.folded_rows]
    ]
    names: list[Line] = [[Name(name)] for name in others[:_MAX_COLUMNS]]
    return [
        Heading(["Variants against ", Name(reference)]),
        Table([["Metric"], [Name(reference)], *names], rows),
        *left_out(len(lines), limits.folded_rows, "rows"),
        *left_out(len(alike), 0, "sections, of one size in every variant"),
        *left_out(len(others), _MAX_COLUMNS, "variants"),
    ]


def revision_table(comparisons: Sequence[Comparison], limits: Limits) -> list[Block]:
    """Each of `comparisons` has the same base."""
    by_head = [{row.key: row for row in each.rows if _is_shown(row)} for each in comparisons]
    # A section that moved alone decides nothing, so it gets no colour.
    for comparison, own in zip(comparisons, by_head, strict=True):
        if not comparison.moved:
            own |= {key: row.model_copy(update={"headline": False}) for key, row in own.items()}
    lines = {key: r for rows in by_head for key, r in rows.items() if r.difference or not r.phase}
    rows: list[list[Line]] = [
        [
            _label(known),
            sides(known)[0],
            *(
                [*sides(head[key])[1], " (", *marked_change(head[key]), ")"] if key in head else []
                for head in by_head
            ),
        ]
        for key, known in list(lines.items())[: limits.folded_rows]
    ]
    revisions = [comparisons[0].base, *(each.head for each in comparisons)]
    names: list[Line] = [[Name(each.label or each.short_name)] for each in revisions]
    return [Table([["Metric"], *names], rows), *left_out(len(lines), limits.folded_rows, "rows")]


def _is_shown(series: Series) -> bool:
    return series.phase_source in (None, "sections")


def _label(series: Series) -> Line:
    label = series_label(series)
    return [*label, ": ", Name(series.phase)] if series.phase else label


def _against(values: Mapping[str, Number], name: str, reference: str, unit: str) -> Line:
    if name not in values:
        return []
    if reference not in values:
        return [amount(values[name], unit)]
    change = percent(relative_change(values[reference], values[name]), unit)
    return [f"{amount(values[name], unit, beside=values[reference])} ({change})"]


def moved_suites(comparison: Comparison, head_name: str, shown: int) -> list[list[Block]]:
    totals = (row for row in comparison.rows if row.suite and row.phase is None)
    means = grouped(comparison.suites, lambda mean: (mean.suite, mean.variant))
    return [
        _suite(suite, variant, rows, means.get((suite, variant), []), head_name, shown)
        for (suite, variant), rows in grouped(totals, lambda r: (r.suite or "", r.variant)).items()
        if any(row.verdict.moved and row.headline for row in rows)
    ]


def suite_means_table(means: Sequence[SuiteMean]) -> Table:
    rows: list[list[Line]] = []
    for mean in means:
        suite, metric = (
            case_label(mean.suite, mean.variant),
            metric_label(mean.metric, mean.subject),
        )
        rows.append([[*suite, " (", *metric, ")"], [f"{mean.workloads:,}"], _change(mean)])
    return Table([["Suite"], ["Workloads"], ["Δ geomean"]], rows)


def _change(mean: SuiteMean) -> Line:
    # A mean has no verdict, and so no colour to show which way is good.
    remark = " (more is better)" if mean.better == "higher" else ""
    return [percent(mean.change, metric_named(mean.metric).unit) + remark]


def _suite(
    suite: str,
    variant: str | None,
    rows: Sequence[Row],
    means: Sequence[SuiteMean],
    head_name: str,
    shown: int,
) -> list[Block]:
    present = {(row.subject, row.metric) for row in rows}
    moved = [(row.subject, row.metric) for row in rows if row.verdict.moved]
    columns = [each for each in dict.fromkeys([*_USUAL_COLUMNS, *moved]) if each in present]
    columns = columns[:_MAX_METRICS]
    workloads = list(grouped(rows, lambda row: row.workload or "").items())
    if len(workloads) > shown:
        workloads.sort(key=lambda pair: min(_prominence(row) for row in pair[1]))
    body: list[list[Line]] = []
    for name, own in workloads[:shown]:
        cells = {(row.subject, row.metric): row for row in own}
        values = sides(cells[columns[0]]) if columns[0] in cells else [[], []]
        changes = [marked_change(cells[column]) if column in cells else [] for column in columns]
        body.append([[Name(name)], *values, *changes])
    mean_of: dict[tuple[Subject, str], list[Span]] = {}
    for mean in means:
        cell = mean_of.setdefault((mean.subject, mean.metric), [])
        cell += [*["; "] * bool(cell), *_change(mean)]
    body.append([["geomean"], [], [], *(mean_of.get(column, []) for column in columns)])
    labels = [["Δ ", *metric_label(metric, subject)] for subject, metric in columns]
    return [
        Heading(["Suite: ", *case_label(suite, variant)]),
        Table([["Workload"], ["Base"], [head_name], *labels], body),
        *left_out(len(workloads), shown, "workloads, which the geomean includes"),
    ]


def _prominence(row: Row) -> float:
    return by_relative_change(row) if row.verdict.moved else 0
