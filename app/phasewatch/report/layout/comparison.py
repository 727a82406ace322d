"""A comparison as a document. The verdict comes first, and the unfolded part fits one screen."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from phasewatch.core.comparison import Comparison, Row
from phasewatch.core.metrics import margin_of
from phasewatch.core.profiles import Profile
from phasewatch.core.records import grouped
from phasewatch.core.seeds import is_beyond
from phasewatch.core.verdicts import Verdict
from phasewatch.report.document import (
    Block,
    Code,
    Document,
    Heading,
    Limits,
    Line,
    Name,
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
    marked_change,
    percent,
    series_label,
    sides,
)
from phasewatch.report.layout import (
    caveats,
    growth,
    guilty_calls,
    outputs,
    problems,
    runtime_work,
    side_by_side,
    waiting,
)
from phasewatch.report.layout.breakdowns import (
    breakdowns,
    by_relative_change,
    moved_functions,
    phase_table,
)
from phasewatch.report.layout.flames import differential_flames
from phasewatch.report.layout.profile import workload_profiles
from phasewatch.report.provenance import Provenance
from phasewatch.report.trees.merged import Case


def headline(comparison: Comparison) -> str:
    numbers = {
        "failure": len(comparison.failures),
        "newly failing check": len(comparison.checks_in("newly-failing")),
        "regression": len(comparison.regressions),
        "improvement": len(comparison.moved) - len(comparison.regressions),
        "fixed check": len(comparison.checks_in("fixed")),
    }
    news = [counted(n, noun) for noun, n in numbers.items() if n]
    news += dict.fromkeys(waiting.headline_news(comparison))
    missing = {each.metric for each in comparison.unmeasured if not each.is_natural}
    missing |= set(comparison.missing_metrics)
    if comparison.compared_nothing:
        news.append("nothing compared")
    elif missing:
        news.append(f"{counted(len(missing), 'metric')} not measured")
    if withheld := comparison.withheld_gains:
        news.append(f"gains withheld since {caveats.GAVE_UP[withheld[0].doubt]}")
    if left := {each.file for each in comparison.left_out if each.may_matter}:
        news.append(f"{counted(len(left), 'changed file')} not measured")
    if comparison.changed_code_never_ran:
        news.append("no workload runs the changed code")
    changed = grouped(comparison.benchmarks, lambda each: each.change)
    benchmarks = [f"{counted(len(own), 'benchmark')} {change}" for change, own in changed.items()]
    if not _has_a_verdict(comparison):
        return ", ".join([*(news or ["no verdict"]), *benchmarks])
    if comparison.undecided:
        news.append(f"no verdict on {counted(len(comparison.undecided), 'total')}")
    return ", ".join([*(news or ["no change"]), *benchmarks])


def _has_a_verdict(comparison: Comparison) -> bool:
    """The compiler's own size does not speak for its workloads."""
    totals = comparison.headline_totals
    telling = [row for row in totals if row.workload] or totals
    is_judged = any(row.verdict is not Verdict.INCONCLUSIVE for row in telling)
    return is_judged or bool(comparison.checks and not any(row.workload for row in totals))


def comparison_document(
    comparison: Comparison,
    limits: Limits,
    *,
    on_pull_request: bool = False,
    provenance: Provenance | None = None,
    trees: Mapping[Case, Sequence[Profile]] | None = None,
) -> Document:
    provenance = provenance or Provenance()
    head_name = "PR" if on_pull_request else "Head"
    suites = side_by_side.moved_suites(comparison, head_name, limits.rows)
    details = breakdowns(comparison, head_name)
    why = guilty_calls.why_blocks(comparison, provenance)
    # So that the guilty call is on the first screen.
    above_why = replace(limits, sections=max(1, limits.sections // 2)) if why else limits
    values = ((row, row.head) for row in comparison.rows)
    blocks = [
        *problems.failure_blocks(comparison.failures, head_name, limits),
        *caveats.unmeasured_blocks(comparison, limits),
        *_summary(comparison, head_name, limits),
        *caveats.doubt_blocks(comparison, limits),
        *problems.first_then_folded(suites, len(suites), "suites", limits),
        *runtime_work.luck_blocks(comparison),
        *problems.first_then_folded(details, len(details), "breakdowns", above_why),
        *growth.change_blocks(comparison, provenance),
        *why,
        *caveats.edit_blocks(comparison),
        *problems.check_blocks(comparison, limits),
        *outputs.output_blocks(comparison),
        *(_timed_build(row) for row in comparison.rows if row.workload is None and row.best_of),
        *side_by_side.variant_table(values, comparison.reference, limits),
        *problems.comparison_notes([comparison], limits),
        *folded_details(comparison, limits, head_name, provenance, trees or {}),
    ]
    footer = _revisions(comparison, on_pull_request)
    commands = provenance.commands(comparison, fetches=on_pull_request or provenance.is_remote)
    return Document([f"Perf check: {headline(comparison)}"], blocks, footer, commands)


def findings(comparison: Comparison, limits: Limits, *, has_totals: bool = True) -> list[Block]:
    """What moved and why, for a report that has several comparisons."""
    details = breakdowns(comparison, "Head")
    totals = sorted(comparison.moved, key=by_relative_change) if has_totals else []
    return [
        *problems.failure_blocks(comparison.failures, "Head", limits),
        *caveats.unmeasured_blocks(comparison, limits),
        *_totals(totals, "Head", limits.rows, "totals that moved"),
        *caveats.doubt_blocks(comparison, limits),
        *runtime_work.luck_blocks(comparison),
        *problems.first_then_folded(details, len(details), "breakdowns", limits),
        *growth.change_blocks(comparison, Provenance()),
        *guilty_calls.why_blocks(comparison, Provenance()),
        *caveats.edit_blocks(comparison),
        *problems.check_blocks(comparison, limits),
    ]


def folded_details(
    comparison: Comparison,
    limits: Limits,
    head_name: str,
    provenance: Provenance,
    trees: Mapping[Case, Sequence[Profile]],
) -> list[Block]:
    profile = comparison.profile
    shown = limits.folded_sections if limits.complete else limits.sections
    profiles = workload_profiles(profile, shown, limits) if profile else []
    return [
        *fold("Growth with size", growth.every_workload(comparison, head_name, provenance, limits)),
        *fold("Threads over time", waiting.timelines(comparison, head_name, limits)),
        *fold("Flame graph", differential_flames(comparison, trees, limits)),
        *fold("Calls and lines", guilty_calls.every_call(comparison, provenance, limits)),
        *fold("The generated code", outputs.output_diffs(comparison, limits)),
        *fold("Functions that moved", moved_functions(comparison, head_name, limits)),
        *fold("Profile of the head", profiles),
        *fold("All measurements", _everything(comparison, head_name, limits)),
    ]


def _summary(comparison: Comparison, head_name: str, limits: Limits) -> list[Block]:
    moved = [row for row in comparison.moved if not row.suite]
    if not comparison.moved:
        judged = [row for row in comparison.headline_totals if row.threshold is not None]
        same = sum(row.verdict is Verdict.UNCHANGED for row in judged)
        text = f"No change beyond the thresholds in {counted(same, 'total')}. " if same else ""
        unclear = sum(row.verdict is Verdict.INCONCLUSIVE and not row.doubt for row in judged)
        text += f"Too noisy to tell: {unclear}." if unclear else ""
        is_measured = any(row.workload for row in comparison.rows) or not comparison.failures
        is_telling = text and is_measured and not comparison.compared_nothing
        is_telling = is_telling and not comparison.withheld_gains
        summary: list[Block] = [Paragraph([text.strip()])] if is_telling else []
        return summary + (_unmoved(comparison, head_name, limits) if limits.brief else [])
    if len(moved) > limits.rows:
        moved.sort(key=by_relative_change)
    return _totals(moved, head_name, limits.rows, "totals that moved") if moved else []


def _unmoved(comparison: Comparison, head_name: str, limits: Limits) -> list[Block]:
    """Whoever has just made an edit wants its number, however small."""
    judged = [
        row for row in comparison.headline_totals if row.workload and row.threshold is not None
    ]
    counts = [row for row in judged if row.metric == "instructions"] or judged
    alone = sorted((row for row in counts if not row.suite), key=by_relative_change)
    series = {(row.subject, row.metric) for row in counts}
    means = [mean for mean in comparison.suites if (mean.subject, mean.metric) in series]
    blocks = _totals(alone, head_name, limits.rows, "totals")
    return [*blocks, side_by_side.suite_means_table(means[: limits.rows])] if means else blocks


def _totals(
    rows: Sequence[Row], head_name: str, shown: int, things: str, *, thresholds: bool = False
) -> list[Block]:
    header: list[Line] = [["Metric"], ["Base"], [head_name], ["Δ"], *[["Threshold"]] * thresholds]
    body = [
        [series_label(row), *sides(row), marked_change(row), *[[_threshold(row)]] * thresholds]
        for row in rows[:shown]
    ]
    return [*([Table(header, body)] if body else []), *left_out(len(rows), shown, things)]


def _threshold(row: Row) -> str:
    if row.threshold is None or not row.headline:
        return "informs"
    if row.unit == "exponent":
        return f"{margin_of(row.metric, row.base, row.threshold):.2f}"
    text = f"{row.threshold * 100:.3g}%" + (" (learned)" if row.threshold_learned else "")
    is_noisy = row.noise and is_beyond(row.noise, row.threshold)
    return f"{text}, noise ±{row.noise:.2%}" if is_noisy else text


def _timed_build(row: Row) -> Block:
    base, head = amount(row.base, row.unit), amount(row.head, row.unit)
    difference = (
        f"{amount(abs(row.difference), row.unit)} {'less' if row.difference < 0 else 'longer'}"
    )
    details = f"{base} → {head} ({percent(row.change, row.unit)}, best of {row.best_of})"
    return Paragraph(
        [*case_label("Building the compiler", row.variant), f" takes {difference}: {details}."]
    )


def _everything(comparison: Comparison, head_name: str, limits: Limits) -> list[Block]:
    totals = [row for row in comparison.rows if row.phase is None]
    if len(totals) > limits.folded_rows:
        totals.sort(key=lambda row: not row.verdict.moved)
    blocks = _totals(totals, head_name, limits.folded_rows, "totals", thresholds=True)
    means = comparison.suites[: limits.folded_rows]
    if means:
        blocks.append(side_by_side.suite_means_table(means))
    blocks += runtime_work.work_table(totals, head_name, limits)
    by_series = grouped(
        (row for row in comparison.rows if row.phase),
        lambda row: (row.workload, row.variant, row.subject, row.metric),
    )
    tables = [
        phases
        for phases in by_series.values()
        if phases[0].metric == "instructions"
        or limits.complete
        or any(row.difference for row in phases)
    ]
    tables.sort(key=lambda phases: not any(row.verdict.moved for row in phases))
    shown = tables[: limits.folded_sections]
    # A phase that moved alone decides nothing, so it gets no colour.
    moved = {row.key[:-1] for row in comparison.moved}
    for phases in shown:
        rows_each, first = max(1, limits.folded_rows // max(len(shown), 8)), phases[0]
        is_count = first.metric == "instructions"
        times = by_series.get((first.workload, first.variant, first.subject, "wall"), []) * is_count
        blocks += [
            Heading(case_label(first.workload or "", first.variant)),
            phase_table(phases, head_name, rows_each, marks=first.key[:-1] in moved, times=times),
        ]
    return blocks + left_out(len(tables), len(shown), "tables of phases")


def _revisions(comparison: Comparison, on_pull_request: bool) -> list[Line]:
    def named(sha: str | None, label: str) -> Span:
        return sha[:7] if sha and sha.isalnum() else Code(label)

    base, head = comparison.base, comparison.head
    lines: list[Line] = []
    if base.short_name and head.short_name:
        # A base that somebody chose has the name that they gave.
        against = " vs merge-base " if on_pull_request and not base.label else " vs "
        lines.append([named(head.sha, head.label), against, named(base.sha, base.label)])
    lines += [[Name(name), " at ", Code(sha[:7])] for name, sha in head.repositories.items()]
    return lines
