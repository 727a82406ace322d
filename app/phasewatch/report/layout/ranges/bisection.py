"""The commits that a bisection found, each with its report."""

from collections.abc import Mapping, Sequence

from phasewatch.core.comparison import Comparison, Row
from phasewatch.core.profiles import Profile
from phasewatch.core.ranges.changes import Bisection, GuiltyCommit
from phasewatch.report.document import (
    Block,
    Bullets,
    Code,
    Document,
    Heading,
    Limits,
    Line,
    Paragraph,
    Span,
    left_out,
)
from phasewatch.report.labels import counted, marked_change, percent, series_label
from phasewatch.report.layout import problems
from phasewatch.report.layout.comparison import comparison_document, headline
from phasewatch.report.layout.ranges.lines import commit_label
from phasewatch.report.provenance import Provenance
from phasewatch.report.trees.merged import Case

_WHOLE_SUBJECT = 200
_TOTALS_NAMED = 3


def bisection_document(
    found: Bisection,
    limits: Limits,
    *,
    provenance: Provenance,
    trees: Mapping[str, Mapping[Case, Sequence[Profile]]],
) -> Document:
    """`trees` are by the culprits' SHAs."""
    whole, row = found.whole, found.followed
    ends = f"{whole.base.short_name}..{whole.head.short_name}"
    effort = f"{counted(found.commits, 'commit')}, {found.measured:,} measured"
    footer = [[ends], [effort + (f", {len(found.skipped):,} skipped" if found.skipped else "")]]
    notes = problems.note_blocks(found.notes, limits)
    if row is None:
        report = comparison_document(whole, limits, provenance=provenance)
        advice = Paragraph(
            ["A change that a later commit undoes shows in ", Code(f"phasewatch log {ends}"), "."]
        )
        title = [f"Nothing to bisect in {ends}: {headline(whole)}"]
        return Document(title, [advice, *notes, *report.blocks], footer)
    blocks: list[Block] = [
        Paragraph([f"Over {ends}, ", *series_label(row), " moved by ", *marked_change(row), "."]),
        *([Bullets([_share(each, row) for each in found.culprits])] if found.culprits else []),
        *_remainders(found, row, limits),
        *_other_totals(whole, row),
        *notes,
    ]
    if not found.culprits:
        advice = Paragraph([Code(f"phasewatch log {ends}"), " shows what each commit adds."])
        return Document(["Bisection: no single commit did it"], [*blocks, advice], footer)
    commands: list[str] = []
    for each in found.culprits:
        report = comparison_document(
            each.comparison, limits, provenance=provenance, trees=trees.get(each.sha)
        )
        label = commit_label(each, _WHOLE_SUBJECT)
        blocks.append(Heading([*label, f": {headline(each.comparison)}"]))
        blocks += [*_suspects(each, limits), *report.blocks]
        commands += report.commands
    first, *others = found.culprits
    heading: list[Span] = ["Bisection: ", *commit_label(first, _WHOLE_SUBJECT)]
    if first.suspects:
        heading.append(f", or {counted(len(first.suspects), 'commit')} before it")
    if others:
        heading.append(f", and {len(others)} more")
    return Document(heading, blocks, footer, commands)


def _share(culprit: GuiltyCommit, followed: Row) -> Line:
    own = [marked_change(row) for row in culprit.comparison.rows if row.key == followed.key]
    line = [*commit_label(culprit), ": ", *(span for each in own for span in each)]
    merge = culprit.merged_by
    return [*line, ", merged by ", *commit_label(merge)] if merge else line


def _suspects(culprit: GuiltyCommit, limits: Limits) -> list[Block]:
    if not culprit.suspects:
        return []
    return [
        Paragraph(["The commits just before it gave no number, so it may be one of these:"]),
        Bullets([commit_label(each) for each in culprit.suspects[: limits.rows]]),
        *left_out(len(culprit.suspects), limits.rows, "commits"),
    ]


def _remainders(found: Bisection, row: Row, limits: Limits) -> list[Block]:
    lines: list[Line] = [
        [
            f"{percent(each.change, row.unit)} in {counted(each.commits, 'commit')}: ",
            Code(f"{each.base[:7]}..{each.head[:7]}"),
        ]
        for each in found.remainders[: limits.rows]
    ]
    intro = Paragraph(["It also moved in these ranges, which were not searched:"])
    return [intro, Bullets(lines)] if lines else []


def _other_totals(whole: Comparison, followed: Row) -> list[Block]:
    others = [row for row in whole.moved if row.key != followed.key]
    line: list[Span] = ["Not followed: "]
    for row in others[:_TOTALS_NAMED]:
        line += [*[", "] * (len(line) > 1), *series_label(row), " ", *marked_change(row)]
    if len(others) > _TOTALS_NAMED:
        line.append(f" and {len(others) - _TOTALS_NAMED:,} more")
    line += [". ", Code("--workload"), " and ", Code("--metric"), " choose."]
    return [Paragraph(line)] if others else []
