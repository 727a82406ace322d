"""Three or more revisions, each against the first."""

from collections.abc import Mapping, Sequence

from phasewatch.core.comparison import Comparison
from phasewatch.core.profiles import Profile
from phasewatch.report.document import (
    Block,
    Code,
    Document,
    Fold,
    Heading,
    Limits,
    Line,
    Name,
    Paragraph,
    Table,
)
from phasewatch.report.layout import problems, side_by_side
from phasewatch.report.layout.comparison import findings, folded_details, headline
from phasewatch.report.layout.ranges.lines import change_cells
from phasewatch.report.provenance import Provenance
from phasewatch.report.trees.merged import Case

# With more, a column for each would not fit a terminal.
_MAX_HEADS_IN_COLUMNS = 3


def revisions_document(
    comparisons: Sequence[Comparison],
    trees: Sequence[Mapping[Case, Sequence[Profile]]],
    limits: Limits,
) -> Document:
    """`trees` has an entry for each comparison."""
    base = Name(comparisons[0].base.label or comparisons[0].base.short_name)
    names = [Name(each.head.label or each.head.short_name) for each in comparisons]
    are_many = len(comparisons) > _MAX_HEADS_IN_COLUMNS
    blocks = (
        _a_row_for_each(comparisons, names, base)
        if are_many
        else side_by_side.revision_table(comparisons, limits)
    )
    for number, (name, each, own_trees) in enumerate(zip(names, comparisons, trees, strict=True)):
        own: list[Block] = [
            Heading([name, f": {headline(each)}"]),
            *findings(each, limits, has_totals=are_many),
        ]
        # A comment has no room for all of that, for each revision.
        if limits.calls or limits.diff_lines or limits.brief:
            own += folded_details(each, limits, "Head", Provenance(), own_trees)
        if are_many:
            title = f"Revision {number + 1}: {headline(each)}"
            own = [Fold(title, own, stays_shut=True, tells_what_failed=bool(each.failures))]
        blocks += own
    title_line: Line = [f"Perf check: {len(comparisons)} revisions against ", base]
    return Document(title_line, blocks + problems.comparison_notes(comparisons, limits))


def _a_row_for_each(
    comparisons: Sequence[Comparison], names: Sequence[Name], base: Name
) -> list[Block]:
    rows = [[[name], *change_cells(each)] for name, each in zip(names, comparisons, strict=True)]
    blocks: list[Block] = [Table([["Revision"], ["Δ"], ["Where"]], rows, ends_in_words=True)]
    first, last = comparisons[0].base, comparisons[-1].head
    if first.sha and last.sha:
        command = Code(f"phasewatch log {first.short_name}..{last.short_name}")
        blocks.append(
            Paragraph(["Each row is against ", base, ". For what each commit adds: ", command])
        )
    return blocks
