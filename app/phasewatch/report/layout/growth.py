"""How a workload's costs rise with its size: in words, as a table and as a plot."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from phasewatch.core.calls.growth import Curves, Growth
from phasewatch.core.comparison import Comparison, WorkloadChange
from phasewatch.core.metrics import GROWTH
from phasewatch.core.records import grouped
from phasewatch.core.results import OTHER_PHASE, Subject, WorkloadDetails
from phasewatch.report.document import (
    PHASE_COLOURS,
    Block,
    Bullets,
    Code,
    Curve,
    Heading,
    Limits,
    Line,
    Place,
    Plot,
    Span,
    Table,
    left_out,
)
from phasewatch.report.labels import amount, case_label, metric_label, short_name
from phasewatch.report.provenance import Provenance

_SENTENCES = 3
_WHAT_GROWS = {
    "allocations": "its allocations grow",
    "peak-heap": "its part of the peak heap grows",
}
_MARKS = {"regressed": "🔴 ", "improved": "🟢 ", None: ""}

_Placer = Callable[[str | None, int | None], Place | None]


def changes(comparison: Comparison) -> list[tuple[WorkloadChange, Growth]]:
    """Each function once, of the workloads whose growth has a mark. Regressions come first."""
    moved = {row.key[:2] for row in comparison.moved if row.metric == GROWTH}
    workloads = (each for each in comparison.workloads if (each.workload, each.variant) in moved)
    found = [(own, each) for own in workloads for each in own.growth if each.verdict]
    found.sort(key=lambda pair: pair[1].verdict != "regressed")
    return [first for first, *_ in grouped(found, lambda pair: pair[1].function).values()]


def change_blocks(comparison: Comparison, provenance: Provenance) -> list[Block]:
    lines: list[Line] = []
    for workload, growth in (found := changes(comparison))[:_SENTENCES]:
        place = _after(provenance.place(comparison, growth.file, growth.line))
        lines.append([*change_sentence(workload, growth), *place])
    rest = left_out(len(found), _SENTENCES, "functions")
    return [Heading(["Growth"]), Bullets(lines), *rest] if lines else []


def change_sentence(workload: WorkloadChange, growth: Growth) -> list[Span]:
    name, case = Code(short_name(growth.function)), case_label(workload.workload, workload.variant)
    if growth.verdict == "improved":
        what = " blows up less" if growth.head and growth.blows_up else " no longer blows up"
        now = f", and is now {_power(growth.head)}" if growth.head else ""
        return [name, what, " in ", *case, f": it was {_power(growth.base)}{now}"]
    was = f" (was {_power(growth.base)})" if growth.base is not None else ""
    outlook = _outlook(growth, workload.curves.get("head"), workload.growth)
    return [name, " blows up in ", *case, f": {_how(growth)}{was}. {outlook}"]


def _how(growth: Growth) -> str:
    return f"{_WHAT_GROWS.get(growth.metric, 'its instructions grow')} as {_power(growth.head)}"


def _after(place: Place | None) -> Line:
    return [" · ", place] if place else []


def _outlook(growth: Growth, curves: Curves | None, all_functions: Sequence[Growth]) -> str:
    largest = curves.sizes[-1] if curves and curves.sizes else 0
    now = (
        f"That is {growth.share:.{2 if growth.share < 0.01 else 1}%} of the run at n = {largest:,}"
    )
    if not growth.half_at or growth.half_at <= largest:
        return now
    steep = [e for e in all_functions if e.head and e.blows_up and e.metric == growth.metric]
    aside = ", other blow-ups aside" * (len(steep) > 1)
    return f"{now}, and would be half at about {growth.half_at:,}{aside}"


def _power(exponent: float | None) -> str:
    return "" if exponent is None else amount(exponent, "exponent")


def every_workload(
    comparison: Comparison, head_name: str, provenance: Provenance, limits: Limits
) -> list[Block]:
    sized, blocks = [each for each in comparison.workloads if len(each.curves) == 2], list[Block]()
    sized.sort(key=lambda each: not any(growth.verdict for growth in each.growth))
    for each in sized[: limits.folded_sections]:
        sides = {"Base": each.curves["base"], head_name: each.curves["head"]}
        blocks.append(Heading(case_label(each.workload, each.variant)))
        blocks += _pictured(
            sides, each.growth, lambda *at: provenance.place(comparison, *at), limits
        )
    return blocks + left_out(len(sized), limits.folded_sections, "workloads")


def profile_blocks(details: WorkloadDetails, limits: Limits) -> list[Block]:
    if details.curves is None:
        return []
    listed, lines = [each for each in details.growth if each.matters], list[Line]()
    steep = grouped((each for each in listed if each.blows_up), lambda each: each.function)
    for growth, *_ in list(steep.values())[:_SENTENCES]:
        how = f" blows up: {_how(growth)}. {_outlook(growth, details.curves, listed)}"
        place = _after(_unlinked(growth.file, growth.line))
        lines.append([Code(short_name(growth.function)), how, *place])
    said = Bullets(lines or [["Nothing outgrows the size."]])
    return [said, *_pictured({"Growth": details.curves}, listed, _unlinked, limits)]


def _unlinked(file: str | None, line: int | None) -> Place | None:
    return Place(file, line) if file else None


def _pictured(
    sides: Mapping[str, Curves], functions: Sequence[Growth], place: _Placer, limits: Limits
) -> list[Block]:
    rows: list[list[Line]] = []
    *_, head = sides.values()
    for metric in head.exponents:
        powers = [[_power(side.exponents.get(metric))] for side in sides.values()]
        label = ["The whole run (", *metric_label(metric, Subject.COMPILER), ")"]
        rows.append([label, *powers, [""], [""]])
    # A terminal has room only for those that are news.
    listed = [each for each in functions if each.blows_up or each.verdict or not limits.brief]
    for each in listed[: limits.functions]:
        label = [
            Code(short_name(each.function)),
            " (",
            *metric_label(each.metric, Subject.COMPILER),
            ")",
        ]
        label += _after(place(each.file, each.line)) if each.head is not None else []
        exponents: list[Line] = [
            [_power(each.base)],
            [_MARKS[each.verdict] + (_power(each.head) or "gone")],
        ]
        share = f"{each.share:.2%}" if each.head is not None else ""
        half = f"{each.half_at:,}" if each.half_at and each.head is not None else ""
        rows.append([label, *exponents[-len(sides) :], [share], [half]])
    sizes = ", ".join(f"{size:,}" for size in head.sizes)
    header: list[Line] = [
        [f"At n = {sizes}"],
        *([name] for name in sides),
        ["Share"],
        ["Half from n"],
    ]
    more = left_out(len(listed), limits.functions, "functions")
    return [*_plot(sides), Table(header, rows), *more]


def _plot(sides: Mapping[str, Curves]) -> Iterator[Plot]:
    *earlier, head = sides.values()
    largest = sorted(head.phases, key=lambda name: -sum(head.phases[name]))
    phases = [name for name in largest if name != OTHER_PHASE][:PHASE_COLOURS]
    drawn = [
        (name, counts, side is not head)
        for side in (*earlier, head)
        for name in (None, *phases)
        for counts in [side.phases.get(name, []) if name else side.totals.get("instructions", [])]
        # A fork's workflow may have written these.
        if side.sizes == head.sizes
        and len(counts) == len(head.sizes)
        and min(counts, default=0) > 0
    ]
    if not drawn or min(head.sizes) < 1 or head.sizes[0] >= head.sizes[-1]:
        return
    low = math.floor(math.log10(min(min(counts) for _, counts, _ in drawn)))
    high = math.floor(math.log10(max(max(counts) for _, counts, _ in drawn))) + 1

    def across(size: int) -> float:
        return math.log(size / head.sizes[0]) / math.log(head.sizes[-1] / head.sizes[0])

    def up(count: int) -> float:
        return (math.log10(count) - low) / (high - low)

    yield Plot(
        curves=[
            Curve(
                name,
                is_base,
                [(across(n), up(count)) for n, count in zip(head.sizes, counts, strict=True)],
                " → ".join(amount(count, "count", beside=max(counts)) for count in counts),
            )
            for name, counts, is_base in drawn
        ],
        sizes=[(across(size), f"{size:,}") for size in head.sizes],
        levels=[(up(10**power), _decade(power)) for power in range(low, high + 1)],
        phases=[name for name in phases if any(name == each[0] for each in drawn)],
        has_base=bool(earlier),
    )


def _decade(power: int) -> str:
    thousands = min(power // 3, 4)
    return f"{10 ** (power - 3 * thousands):,} {('', 'k', 'M', 'G', 'T')[thousands]}".strip()
