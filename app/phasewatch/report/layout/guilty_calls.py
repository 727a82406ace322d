"""The calls that explain a change, in words, and the changed lines that cost most."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from phasewatch.core.calls.findings import GuiltyPath, TouchedLine
from phasewatch.core.calls.graph import OUTSIDE
from phasewatch.core.comparison import Comparison, Row, WorkloadChange
from phasewatch.core.metrics import metric_named
from phasewatch.core.records import grouped
from phasewatch.frozen import frozen
from phasewatch.report.document import (
    Block,
    Bullets,
    Code,
    Heading,
    Limits,
    Line,
    Paragraph,
    Place,
    Span,
    Table,
    left_out,
)
from phasewatch.report.labels import amount, case_label, counted, rounded_to_sum, short_name
from phasewatch.report.layout import waiting
from phasewatch.report.layout.breakdowns import explained_workloads
from phasewatch.report.provenance import Provenance

CALLS_SHOWN = 3
_LINES_NAMED = 3
# A line that costs less than this share of the costliest is not worth a reader's look.
_SHARE_OF_A_LINE = 0.01
_NOUNS = {
    "instructions": " instructions",
    "allocations": " allocations",
    "system-calls": " system calls",
    "allocated-bytes": " allocated",
    "peak-heap": " live at the peak",
}

_VERBS = {
    "instructions": " costs {}",
    "system-calls": " calls the kernel {}",
    "peak-heap": " holds {} memory",
}


@frozen
class Effect:
    """What a call did to one total."""

    path: GuiltyPath
    total: Row
    # In whole percent. None: it went against the total.
    share: int | None
    # What the share is of: the change, or all that went its way where other calls offset some.
    whole: str


@frozen
class Culprit:
    """One call, with what it did to each metric of the workload in which it tells most."""

    effects: list[Effect]
    other_workloads: int

    @property
    def path(self) -> GuiltyPath:
        return self.effects[0].path

    @property
    def total(self) -> Row:
        return self.effects[0].total


def culprits(comparison: Comparison) -> list[Culprit]:
    """Every total's first call comes before any total's second, and no call comes twice."""
    ranked = [
        (rank, effect)
        for workload, totals in explained_workloads(comparison)
        for total in totals
        for rank, effect in enumerate(_effects(workload, total))
    ]
    ordered = (effect for _, effect in sorted(ranked, key=lambda pair: pair[0]))
    found = []
    for effects in grouped(ordered, _call_of).values():
        own, *others = grouped(effects, lambda effect: effect.total.key[:2]).values()
        found.append(Culprit(own, len(others)))
    return found


def costly_lines(comparison: Comparison) -> list[tuple[TouchedLine, WorkloadChange]]:
    """Each line once, with the workload in which it costs most. The costliest comes first."""
    lines = [
        (line, workload)
        for workload, _ in explained_workloads(comparison)
        for line in workload.lines
    ]
    lines.sort(key=lambda pair: -pair[0].instructions)
    least = max(1, lines[0][0].instructions * _SHARE_OF_A_LINE) if lines else 0
    places = grouped(lines, lambda pair: (pair[0].file, pair[0].line))
    return [first for first, *_ in places.values() if first[0].instructions >= least]


def why_blocks(comparison: Comparison, provenance: Provenance) -> list[Block]:
    shown = culprits(comparison)[:CALLS_SHOWN]
    names_workloads = len(explained_workloads(comparison)) > 1
    lines = [
        [*sentence(each, names_workload=names_workloads), *_place_of(each, comparison, provenance)]
        for each in shown
    ]
    bullets = [*waiting.reasons(comparison), *lines]
    blocks: list[Block] = [Bullets(bullets)] if bullets else []
    if remarks := [*_remainder(shown), *_costliest(comparison, provenance)]:
        blocks.append(Paragraph([span for remark in remarks for span in (" ", *remark)][1:]))
    return [Heading(["Why"]), *blocks] if blocks else []


def every_call(comparison: Comparison, provenance: Provenance, limits: Limits) -> list[Block]:
    """For a full report: each call with its whole path, and each line."""
    workloads = explained_workloads(comparison) if limits.calls else []
    blocks: list[Block] = []
    for workload, totals in workloads[: limits.folded_sections]:
        effects = [effect for total in totals for effect in _effects(workload, total)]
        found = [Culprit(own, 0) for own in grouped(effects, _call_of).values()]
        calls: list[Line] = [
            [*sentence(each), *_place_of(each, comparison, provenance), ". ", *_chain(each.path)]
            for each in found[: limits.calls]
        ]
        largest = max((line.instructions for line in workload.lines), default=0)
        rows: list[list[Line]] = [
            [[place], [amount(line.instructions, "count", beside=largest)]]
            for line in workload.lines[: limits.calls]
            if (place := provenance.place(comparison, line.file, line.line))
        ]
        if calls or rows:
            blocks.append(Heading(case_label(workload.workload, workload.variant)))
        if calls:
            blocks += [Bullets(calls), *left_out(len(found), limits.calls, "calls")]
        if rows:
            blocks.append(Table([["Changed line"], ["Instr, with callees"]], rows))
            blocks += left_out(len(workload.lines), limits.calls, "lines")
    return blocks + left_out(len(workloads), limits.folded_sections, "workloads")


def sentence(culprit: Culprit, *, names_workload: bool = False) -> list[Span]:
    first, *others = culprit.effects
    line = [*_what_happened(first.path), f": {_amount_of(first)}"]
    line.append(f", {first.share}% of the {first.whole}" if first.share else "")
    line.append(", against the change" if first.share is None else "")
    if names_workload:
        line += [" in ", *case_label(first.total.workload or "", first.total.variant)]
    if culprit.other_workloads:
        line.append(f" (also in {counted(culprit.other_workloads, 'other workload')})")
    if others:
        line.append(f"; also {', '.join(map(_amount_of, others))}")
    if first.path.edit:
        line += [". The nearest edit is in ", Code(short_name(first.path.edit))]
    return line


def _effects(workload: WorkloadChange, total: Row) -> list[Effect]:
    if total.subject != "compiler" or total.metric not in _NOUNS:
        return []
    paths = [each for each in workload.paths if each.metric == total.metric and each.path]
    shares = [max(0.0, each.share) for each in paths]
    # Where some calls offset others, those that went the total's way explain more than all of it.
    is_offset = round(sum(shares), 2) > 1
    whole = ("increase" if total.difference > 0 else "decrease") if is_offset else "change"
    percents = rounded_to_sum([*shares, max(0, 1 - sum(shares))], 100)
    return [
        Effect(path, total, None if path.share < 0 else percent, whole)
        for path, percent in zip(paths, percents, strict=False)
    ]


def _call_of(effect: Effect) -> tuple[str, ...]:
    path = effect.path
    return tuple(path.path[-1:] if path.cause in ("cost", "own") else path.path[-2:])


def _place_of(culprit: Culprit, comparison: Comparison, provenance: Provenance) -> Line:
    place = provenance.place(comparison, culprit.path.file, culprit.path.line)
    return [" · ", place] if place else []


def _what_happened(path: GuiltyPath) -> list[Span]:
    def named(name: str) -> list[Span]:
        if name == path.changed and path.inlined_in:
            return [Code(short_name(name)), *_where_inlined(path)]
        return [Code(short_name(name)), " (new)" if name in path.new else ""]

    *callers, callee = [name for name in path.path if name != OUTSIDE] or path.path
    origin: list[Span] = [" from ", *named(callers[-1])] if callers else []
    if path.changed in callers[:-1] and path.changed not in (callee, callers[-1]):
        origin += [", under ", *named(path.changed)]
    more = path.head_calls - path.base_calls
    if path.cause == "gone":
        return [*named(callee), " is no longer called", *origin]
    if path.cause == "new":
        times = {1: "once", 2: "twice"}.get(path.head_calls) or counted(path.head_calls, "time")
        return [*named(callee), f" is now called {times}", *origin]
    if path.cause == "calls":
        times = counted(abs(more), "more time" if more > 0 else "fewer time")
        return [*named(callee), f" is called {times}", *origin]
    if path.inlined_in and path.changed != callee:
        return [*named(callee), _per_call(path), " when called", *origin]
    return [*named(callee), _per_call(path)]


def _where_inlined(path: GuiltyPath) -> list[Span]:
    hosts = [host for host, name in pairwise(path.path) if name == path.changed]
    if path.inlined_in == 1 and hosts:
        return [" (inlined into ", Code(short_name(hosts[-1])), ")"]
    return [f" (inlined into {counted(path.inlined_in, 'function')})"]


def _per_call(path: GuiltyPath) -> str:
    """With the first pair of numbers that bears the words out."""
    unit, way = metric_named(path.metric).unit, "more" if path.explains > 0 else "less"
    words = _VERBS.get(path.metric, " allocates {}").format(way)
    words += " in its own code" * (path.cause == "own")
    # An inlined function has no calls to count, and the numbers are those of its host.
    if path.inlined_in and path.changed == path.path[-1]:
        return words

    def shown(before: float, after: float) -> str | None:
        texts = amount(before, unit), amount(after, unit)
        agrees = (after > before) == (path.explains > 0) and texts[0] != texts[1]
        return " → ".join(texts) if agrees else None

    calls = path.base_calls, path.head_calls
    if path.metric != "peak-heap" and min(calls) > 0 and max(calls) > 1:
        each = path.base / path.base_calls, path.head / path.head_calls
        if numbers := shown(*(round(v) if v >= 100 else round(v, 2) for v in each)):
            return f"{words} per call ({numbers}, {counted(path.head_calls, 'call')})"
    if numbers := shown(path.base, path.head):
        return f"{words} ({numbers})"
    # As in a recursion, whose cost counts at the outermost call.
    return f" causes {way} work"


def _amount_of(effect: Effect) -> str:
    total, path = effect.total, effect.path
    scale = max(total.base, total.head)
    text = amount(path.explains, metric_named(path.metric).unit, beside=scale, signed=True)
    return text + _NOUNS[path.metric]


def _chain(path: GuiltyPath) -> list[Span]:
    names = [Code(short_name(name)) for name in path.path if name != OUTSIDE]
    return ["Path: ", *[span for name in names for span in (" → ", name)][1:]]


def _remainder(shown: Sequence[Culprit]) -> Iterator[Line]:
    """So that the shares add up, where they are all shares of one thing."""
    if len({each.total.key for each in shown}) == 1:
        rest = 100 - sum(each.effects[0].share or 0 for each in shown)
        if 0 < rest < 100:
            yield [f"The other {rest}% is elsewhere."]


def _costliest(comparison: Comparison, provenance: Provenance) -> Iterator[Line]:
    """A line's cost is not its saving, so it says nothing about an improvement."""
    if not any(row.metric == "instructions" for row in comparison.regressions):
        return
    places: list[tuple[Place, int]] = [
        (place, line.instructions)
        for line, _ in costly_lines(comparison)[:_LINES_NAMED]
        if (place := provenance.place(comparison, line.file, line.line))
    ]
    if places:
        spans: list[Span] = []
        for place, cost in places:
            spans += [", ", place, f" ({amount(cost, 'count', beside=places[0][1] * 10)})"]
        title = "The costliest changed line" + "s" * (len(places) > 1)
        yield [f"{title}, in instructions with callees: ", *spans[1:], "."]
