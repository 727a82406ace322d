"""How a report writes a series, a value, a change and a verdict."""

import re
from collections.abc import Sequence

from phasewatch.core.calls.growth import CLEAR_RISE
from phasewatch.core.comparison import Row
from phasewatch.core.metrics import METRICS
from phasewatch.core.profiles import without_parameters
from phasewatch.core.records import Number
from phasewatch.core.results import PhaseSource, Series, Subject
from phasewatch.core.verdicts import Verdict
from phasewatch.report.document import Line, Name, Span
from phasewatch.report.text_safety import shorten

LUCK_MARK = " †"
_OF_BUILD = {"wall": "build time", "size": "stripped size"}
_MARKS = {Verdict.REGRESSED: "🔴 ", Verdict.IMPROVED: "🟢 "}
_BLOW_UPS = {Verdict.REGRESSED: "a new blow-up", Verdict.IMPROVED: "a blow-up less"}
_SOURCES: dict[PhaseSource, str] = {
    "functions": "self",
    "discovered": "self, discovered",
    "trace": "self, traced run",
    "timers": "self, real clock",
}
# Below this, a count in millions would hide a change of a percent.
_MILLIONS_FROM = 10_000_000
_SMALLEST_IN_MILLIONS = 50_000
_SMALLEST_IN_MILLISECONDS = 0.001
_LONG_NAME = 40
_LONGEST_SYMBOL = 4000
_GO_RECEIVER = re.compile(r"\.\(\*?(\w+)(?:\[[^()]*\])?\)\.")
# A function with its class or module. A closure needs the function around it too.
_OWN_SCOPE = re.compile(
    r"(?<=[:./ ])([A-Za-z_]\w*\0?(?:::|\.)~?\w+\0?"
    r"(?:::\{\{?closure[#\d]*\}\}?|\.func\d+)*)(?: const)?$"
)
_TEMPLATE_ARGUMENTS = re.compile(r"(?<=\w)(?<!operator)(?:::)?<[^<>]*>")
# As in `<cc::Expr as core::clone::Clone>::clone`.
_RUST_TYPE = re.compile(r"^<([^ <>]+)(?: as [^ <>]+)?>(?=::)")
_MAX_NESTING = 12


def case_label(name: str, variant: str | None) -> list[Span]:
    return [Name(name), " · ", Name(variant)] if variant else [Name(name)]


def short_name(name: str) -> str:
    """A function as a sentence names it: no parameters and, if it is long, only its own scope."""
    name = without_parameters(_GO_RECEIVER.sub(r".\1.", shorten(name, _LONGEST_SYMBOL)))
    if len(name) <= _LONG_NAME:
        return name
    for _ in range(_MAX_NESTING):
        name = _TEMPLATE_ARGUMENTS.sub("\0", name)
    name = _RUST_TYPE.sub(r"\1", name)
    own = _OWN_SCOPE.search(name) if len(name) > _LONG_NAME else None
    return (own[1] if own else name).replace("\0", "<…>")


def metric_label(metric: str, subject: Subject, of_build: bool = False) -> list[Span]:
    if of_build and metric in _OF_BUILD:
        return [f"the compiler's {_OF_BUILD[metric]}"]
    if metric not in METRICS:
        return [Name(metric)]
    whose = "" if subject is Subject.COMPILER else f"{subject} "
    return [whose + METRICS[metric].label]


def series_label(series: Series) -> list[Span]:
    if series.workload is None:
        known = _OF_BUILD.get(series.metric)
        what = [known] if known else metric_label(series.metric, series.subject)
        return [*case_label("compiler", series.variant), " (", *what, ")"]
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
    mark = _MARKS.get(row.verdict, "") if row.headline else ""
    if row.unit == "exponent":
        # The highest exponent does not show a second blow-up.
        is_hidden = row.verdict.moved and abs(row.difference) <= CLEAR_RISE
        return [mark + (_BLOW_UPS[row.verdict] if is_hidden else f"{row.difference:+.2f}")]
    return [mark + percent(row.change, row.unit) + LUCK_MARK * had_luck(row)]


def had_luck(row: Row) -> bool:
    """Whether a total's figure differs from head minus base by enough to need a word."""
    least = (row.threshold or 0) / 2 * abs(row.base)
    return row.phase is None and abs(sum(row.luck.values())) > least


def amount(value: Number, unit: str, *, beside: Number = 0, signed: bool = False) -> str:
    """`beside` is the largest value that it stands next to, so that both get one scale."""
    sign = "+" if signed and value else ""
    largest = max(abs(value), abs(beside))
    if unit == "exponent":
        return f"{value:+.2f}" if signed else f"n^{value:.2f}"
    if unit == "seconds" and value and abs(value) < _SMALLEST_IN_MILLISECONDS and largest < 1:
        scale, name = (1e6, "µs") if abs(value) >= 1e-6 else (1e9, "ns")
        return f"{value * scale:{sign}.{2 if abs(value) * scale < 10 else 1}f} {name}"
    if unit == "seconds":
        return f"{value:{sign},.2f} s" if largest >= 1 else f"{value * 1000:{sign}.1f} ms"
    if unit == "bytes":
        if abs(value) >= 1 << 20 or (largest >= 1 << 20 and abs(value) >= 1 << 17):
            return f"{value / (1 << 20):{sign},.2f} MiB"
        if abs(value) >= 1 << 10:
            return f"{value / (1 << 10):{sign},.1f} KiB"
        return f"{value:{sign},.0f} B"
    if largest >= _MILLIONS_FROM and abs(value) >= _SMALLEST_IN_MILLIONS:
        return f"{value / 1e6:{sign},.1f} M"
    return f"{value:{sign},}" if isinstance(value, int) else f"{value:{sign},.6g}"


def percent(change: float | None, unit: str, decimals: int | None = None) -> str:
    if change is None:
        return "new"
    if decimals is None:
        decimals = 3 if unit == "count" else 2
    return f"{change * 100:{'+' if change else ''},.{decimals}f}%"


def share(part: Number, whole: Number) -> str:
    return f"{part / whole:.1%}" if whole else ""


def shares(parts: Sequence[Number]) -> list[str]:
    """Each part's share of their sum. As printed, they add up to 100%."""
    if not sum(parts):
        return [""] * len(parts)
    return [f"{tenths / 10:.1f}%" for tenths in rounded_to_sum(parts, 1000)]


def rounded_to_sum(parts: Sequence[Number], total: int) -> list[int]:
    """The parts, scaled to `total`. Those with the largest remainders are rounded up."""
    whole = sum(parts)
    scaled = [part / whole * total for part in parts]
    rounded = [int(each // 1) for each in scaled]
    by_remainder = sorted(range(len(parts)), key=lambda n: rounded[n] - scaled[n])
    for number in by_remainder[: total - sum(rounded)]:
        rounded[number] += 1
    return rounded


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
