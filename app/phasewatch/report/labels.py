"""What a report calls a series, and how it marks a verdict."""

from phasewatch.core.comparison import Row
from phasewatch.core.metrics import METRICS
from phasewatch.core.results import PhaseSource, Series, Subject
from phasewatch.core.verdicts import Verdict
from phasewatch.report.document import Line, Name, Span
from phasewatch.report.numbers import amount, percent

_MARKS = {Verdict.REGRESSED: "🔴 ", Verdict.IMPROVED: "🟢 "}
_SOURCES: dict[PhaseSource, str] = {
    "functions": "self",
    "trace": "self, traced run",
    "timers": "self, real clock",
}


def case_label(name: str, variant: str | None) -> list[Span]:
    return [Name(name), " · ", Name(variant)] if variant else [Name(name)]


def metric_label(metric: str, subject: Subject) -> list[Span]:
    if metric not in METRICS:
        return [Name(metric)]
    whose = "" if subject is Subject.COMPILER else f"{subject} "
    return [whose + METRICS[metric].label]


def series_label(series: Series) -> list[Span]:
    if series.workload is None:
        what = "build time" if series.metric == "wall" else "stripped size"
        return [*case_label("compiler", series.variant), f" ({what})"]
    metric = metric_label(series.metric, series.subject)
    derived = ", derived" if series.derived_from else ""
    return [*case_label(series.workload, series.variant), " (", *metric, f"{derived})"]


def phase_heading(phase: Series) -> Line:
    if phase.phase_source == "sections":
        return ["Section"]
    # An upload need not say where its phases come from.
    source = f", {_SOURCES[phase.phase_source]}" if phase.phase_source else ""
    return ["Phase (", *metric_label(phase.metric, phase.subject), f"{source})"]


def sides(row: Row) -> list[Line]:
    largest = max(abs(row.base), abs(row.head))
    return [
        [amount(value, row.unit, beside=largest) + (" (cached)" if is_old_time else "")]
        for value, cached in ((row.base, row.base_cached), (row.head, row.head_cached))
        for is_old_time in [cached and row.unit == "seconds"]
    ]


def marked_change(row: Row) -> Line:
    return [_MARKS.get(row.verdict, "") + percent(row.change, row.unit)]
