"""A commit in a few words, and a whole comparison in one row of a table."""

from phasewatch.core.comparison import Comparison, Row
from phasewatch.core.ranges.changes import NamedCommit, most_telling
from phasewatch.core.results import OTHER_PHASE
from phasewatch.report.document import Code, Line, Name, Span
from phasewatch.report.labels import marked_change, series_label
from phasewatch.report.layout.comparison import headline
from phasewatch.report.text_safety import shorten

_SUBJECT_LENGTH = 50


def commit_label(commit: NamedCommit, length: int = _SUBJECT_LENGTH) -> list[Span]:
    return [Code(commit.sha[:7]), " ", Name(shorten(commit.subject, length))]


def change_cells(comparison: Comparison) -> list[Line]:
    """The change that tells most, and then where it is."""
    judged = (row for row in comparison.headline_totals if row.threshold is not None)
    row = most_telling(comparison.moved) or most_telling(judged)
    where: list[Span] = []
    if row and row.verdict.moved:
        where += series_label(row)
        if phase := _phase_of(row, comparison):
            where = [Name(phase), " in ", *where]
        if others := [each for each in comparison.moved if each is not row]:
            has_both = any(each.verdict is not row.verdict for each in others)
            where.append(f", and {len(others):,} more{' both ways' * has_both}")
    has_other_news = (
        comparison.failures
        or comparison.checks_in("newly-failing")
        or comparison.misses_the_change
        or comparison.undecided
        or comparison.compared_nothing
    )
    if has_other_news:
        where += [*["; "] * bool(where), f"⚠️ {headline(comparison)}"]
    return [marked_change(row) if row else [], where]


def _phase_of(total: Row, comparison: Comparison) -> str | None:
    """The one that went furthest in the total's direction."""
    own = [row for row in comparison.rows if row.phase and row.key[:-1] == total.key[:-1]]
    largest = max(own, key=lambda row: row.difference * total.difference, default=None)
    return largest.phase if largest and {row.phase for row in own} != {OTHER_PHASE} else None
