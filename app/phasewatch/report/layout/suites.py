"""A suite's workloads in one table, with their geometric mean."""

from collections.abc import Sequence

from phasewatch.core.comparison import Comparison, Row, SuiteMean
from phasewatch.core.metrics import metric_named
from phasewatch.core.records import grouped
from phasewatch.core.results import Subject
from phasewatch.report.document import Block, Heading, Line, Name, Table, left_out
from phasewatch.report.labels import case_label, marked_change, metric_label, sides
from phasewatch.report.layout.breakdowns import by_relative_change
from phasewatch.report.numbers import percent

# The cost, then the gain. Any other metric gets a column when it moved.
_USUAL_COLUMNS = (
    (Subject.COMPILER, "instructions"),
    (Subject.OUTPUT, "size"),
    (Subject.PROGRAM, "instructions"),
    (Subject.PROGRAM, "wall"),
)
_MAX_COLUMNS = 7


def moved_suites(comparison: Comparison, head_name: str, shown: int) -> list[list[Block]]:
    totals = (row for row in comparison.rows if row.suite and row.phase is None)
    means = grouped(comparison.suites, lambda mean: (mean.suite, mean.variant))
    return [
        _suite(suite, variant, rows, means.get((suite, variant), []), head_name, shown)
        for (suite, variant), rows in grouped(totals, lambda r: (r.suite or "", r.variant)).items()
        if any(row.verdict.moved for row in rows)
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
    return [percent(mean.change, metric_named(mean.metric).unit)]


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
    columns = columns[:_MAX_COLUMNS]
    workloads = list(grouped(rows, lambda row: row.workload or "").items())
    if len(workloads) > shown:
        workloads.sort(key=lambda pair: min(_prominence(row) for row in pair[1]))
    body: list[list[Line]] = []
    for name, own in workloads[:shown]:
        cells = {(row.subject, row.metric): row for row in own}
        values = sides(cells[columns[0]]) if columns[0] in cells else [[], []]
        changes = [marked_change(cells[column]) if column in cells else [] for column in columns]
        body.append([[Name(name)], *values, *changes])
    mean_of = {(mean.subject, mean.metric): _change(mean) for mean in means}
    body.append([["geomean"], [], [], *(mean_of.get(column, []) for column in columns)])
    labels = [["Δ ", *metric_label(metric, subject)] for subject, metric in columns]
    return [
        Heading(["Suite: ", *case_label(suite, variant)]),
        Table([["Workload"], ["Base"], [head_name], *labels], body),
        *left_out(len(workloads), shown, "workloads, which the geomean includes"),
    ]


def _prominence(row: Row) -> float:
    return by_relative_change(row) if row.verdict.moved else 0
