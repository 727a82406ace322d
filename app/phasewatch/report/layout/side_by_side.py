"""Several variants or revisions in one table, against a reference."""

from collections.abc import Iterable, Mapping, Sequence

from phasewatch.core.comparison import Comparison
from phasewatch.core.records import Number
from phasewatch.core.results import Series, SeriesKey
from phasewatch.core.verdicts import relative_change
from phasewatch.report.document import Block, Heading, Limits, Line, Name, Table, left_out
from phasewatch.report.labels import marked_change, series_label, sides
from phasewatch.report.numbers import amount, percent

_MAX_COLUMNS = 12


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
