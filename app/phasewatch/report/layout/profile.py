"""One revision's results as a document: where the work goes."""

from collections import Counter
from collections.abc import Mapping, Sequence

from phasewatch.core import results
from phasewatch.core.metrics import metric_named
from phasewatch.core.notes.arranging import is_routine
from phasewatch.core.profiles import Profile
from phasewatch.core.records import Note, Number, grouped
from phasewatch.core.structure.outline import outline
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
    Omission,
    Paragraph,
    Span,
    Table,
    fold,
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
from phasewatch.report.layout import growth
from phasewatch.report.layout.problems import failure_blocks, note_blocks
from phasewatch.report.layout.runtime_work import shares_of_work
from phasewatch.report.layout.side_by_side import variant_table
from phasewatch.report.layout.waiting import threads_block

# Bytes rank phases much as allocations do, so they are left to the JSON unless asked for alone.
_REDUNDANT = {"allocated-bytes": "allocations"}
_RUNS_LISTED = 8
_CALL_TITLES = {"allocations": "Call that allocates", "peak-heap": "Live at the peak, from"}
_CALLS_LISTED = 50
_BRIEF_PHASES = 20
_BRIEF_OUTLINE = 18
# With more totals than this, a brief profile leaves out the minor ones.
_BRIEF_TOTALS = 6
_MINOR = {"allocator-instructions", "system-calls", "cpu", "page-faults", "code-pages"}

_Cases = dict[tuple[str, str | None], list[results.Measurement]]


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
        blocks += _detail([Table([["Metric"], ["Value"]], rows)], limits)
    notes = unsilenced_notes(result)
    if limits.brief:
        blocks += fold("Notes", note_blocks([*filter(is_routine, notes)], limits))
        notes = [note for note in notes if not is_routine(note)]
    name = result.revision.short_name
    title: Line = ["Profile of ", Name(name)] if name else ["Profile"]
    return Document(title, blocks + note_blocks(notes, limits))


def _detail(blocks: list[Block], limits: Limits) -> list[Block]:
    return fold("Details", blocks) if limits.brief else blocks


def unsilenced_notes(result: results.RevisionResult) -> list[Note]:
    return [note for note in result.notes if note.kind not in result.silenced]


def workload_profiles(result: results.RevisionResult, shown: int, limits: Limits) -> list[Block]:
    details = {(each.workload, each.variant): each for each in result.details}
    cases = grouped(
        (each for each in result.measurements if each.workload),
        lambda each: (each.workload or "", each.variant),
    )
    blocks: list[Block] = []
    if limits.brief and len(cases) > limits.sections:
        blocks, cases = _overview(cases, limits)
    sections, drawn = list[list[Block]](), 0
    for case, measurements in list(cases.items())[:shown]:
        own, pictures = details.get(case), list[Block]()
        if own and limits.flames and (own.calls.is_tree or own.timeline):
            drawn += 1
            pictures = _pictures(own) if drawn <= limits.flames else []
        heading = Heading(case_label(*case))
        curves = growth.profile_blocks(own, limits) if own else []
        sections.append([heading, *curves, *pictures, *_profile(measurements, own, limits)])
    unfolded = limits.sections if limits.complete else len(sections)
    blocks += [block for section in sections[:unfolded] for block in section]
    blocks += fold("More workloads", [b for section in sections[unfolded:] for b in section])
    undrawn = left_out(drawn, limits.flames, "flame graphs")
    return [*blocks, *undrawn, *left_out(len(cases), shown, "workloads")]


def _pictures(details: results.WorkloadDetails) -> list[Block]:
    from phasewatch.report.trees.flame import flame_data

    blocks: list[Block] = [Flame(flame_data([details.calls]))] if details.calls.is_tree else []
    if details.timeline:
        blocks.append(threads_block([("The critical path", details.timeline)]))
    return blocks


def _overview(cases: _Cases, limits: Limits) -> tuple[list[Block], _Cases]:
    """A line for each workload, and the largest one to look into."""
    firsts = [next((m for m in own if m.phase is None), own[0]) for own in cases.values()]
    firsts.sort(key=lambda each: (each.metric != "instructions", -each.value))
    rows: list[list[Line]] = [
        [series_label(each), [amount(each.value, each.unit)]] for each in firsts[: limits.rows]
    ]
    largest = firsts[0].workload or "", firsts[0].variant
    blocks = [
        Table([["Workload"], ["Value"]], rows),
        *left_out(len(cases), limits.rows, "workloads"),
    ]
    return [*blocks, Omission(["The largest, in detail:"])], {largest: cases[largest]}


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
    if limits.brief and len(rows) > _BRIEF_TOTALS:
        major = [row for row, m in zip(rows, totals, strict=True) if m.metric not in _MINOR]
        blocks = [Table([["Metric"], ["Value"]], major), *_detail(blocks, limits)]
    own = {each.metric: each.value for each in totals if each.subject is results.Subject.COMPILER}
    if {"allocator-instructions", "instructions"} <= set(own):
        part = share(own["allocator-instructions"], own["instructions"])
        blocks += _detail([Paragraph([f"The allocator takes {part} of the instructions."])], limits)
    blocks += [
        b for m in totals if m.subject is results.Subject.COMPILER for b in shares_of_work(m)
    ]
    by_metric = grouped((each for each in measurements if each.phase), lambda each: each.metric)
    rankings = [
        _ranking(phases, _BRIEF_PHASES if limits.brief else limits.rows)
        for metric, phases in by_metric.items()
        if _REDUNDANT.get(metric) not in by_metric
    ]
    for number, ranking in enumerate(rankings):
        blocks += _detail(ranking, limits) if number else ranking
    if details and limits.functions:
        blocks += _functions(details.calls, own, limits)
    return blocks


def _functions(calls: Profile, totals: Mapping[str, Number], limits: Limits) -> list[Block]:
    shown = min(limits.functions, _CALLS_LISTED)
    tree = _outline(calls, _BRIEF_OUTLINE if limits.brief else 3 * shown) if calls.is_tree else []
    blocks: list[Block] = []
    costs = calls.by_function()
    # A stored profile may have only its largest functions.
    whole = max(totals.get("instructions", 0), costs.total())
    if tree and (of_script := _scripts_functions(calls)):
        costs, whole = of_script, of_script.total()
    if costs:
        ranked: list[tuple[Line, int]] = [
            ([Code(name)], count) for name, count in costs.most_common(limits.functions)
        ]
        blocks.append(_largest("Function (instr, self)", ranked, whole, "count"))
    for metric in (each for each in _CALL_TITLES if each in totals and calls.is_tree):
        blocks += _allocating_calls(calls, metric, shown)
    return tree + _detail(blocks, limits) if tree else blocks


def _scripts_functions(tree: Profile) -> Counter[str]:
    """Empty for native code. For a script, the exact costs are those of its interpreter."""
    costs = tree.model_copy(update={"exact": {}}).by_function()
    native = sum(cost for name, cost in costs.items() if name in tree.exact)
    return costs if tree.exact and 2 * native < costs.total() else Counter()


def _outline(tree: Profile, most: int) -> list[Block]:
    whole = sum(tree.costs.get("instructions", ()))
    rows: list[list[Line]] = []
    for line in outline(tree, most):
        first, *rest = (Code(short_name(name)) for name in line.functions)
        label: list[Span] = ["· " * line.depth, first]
        label += [" → … → " if len(rest) > 1 else " → ", rest[-1]] if rest else []
        rows.append([label, [amount(line.cost, "count", beside=whole)], [share(line.cost, whole)]])
    return [Table([["Function (instr, with callees)"], ["Value"], ["Share"]], rows)] if rows else []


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
