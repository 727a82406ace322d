"""A range's commits, each in a line with what it changed."""

from collections.abc import Sequence
from dataclasses import replace

from phasewatch.core.comparison import Row
from phasewatch.core.ranges.changes import CommitLog, LoggedCommit
from phasewatch.core.records import grouped
from phasewatch.core.results import Failure
from phasewatch.report.document import (
    Block,
    Chart,
    Document,
    Fold,
    Heading,
    Limits,
    Line,
    Omission,
    Paragraph,
    Table,
    left_out,
)
from phasewatch.report.labels import counted, percent, series_label
from phasewatch.report.layout import problems
from phasewatch.report.layout.comparison import findings, headline
from phasewatch.report.layout.ranges.lines import change_cells, commit_label
from phasewatch.report.terminal import plain_line

# As many as the chart has colours.
_MAX_LINES = 8
_WHOLE_SUBJECT = 200
_FAILED = {"build": "does not build", "workload": "fails its workloads"}


def log_document(log: CommitLog, limits: Limits) -> Document:
    # Only a comment has to give up lines, and keeps those with news.
    room = limits.folded_rows if not limits.brief and not limits.complete else len(log.commits)
    kept = {each.sha for each in sorted(log.commits, key=lambda c: not _is_news(c))[:room]}
    rows = [[commit_label(each), *_cells(each)] for each in log.commits if each.sha in kept]
    blocks: list[Block] = [
        *_chart(log),
        Table([["Commit"], ["Δ"], ["Where"]], rows, ends_in_words=True, stands_whole=True),
        *left_out(len(log.commits), room, "commits"),
        *_over_the_range(log, limits),
        *problems.note_blocks(log.notes, limits),
    ]
    if log.unfinished:
        blocks.append(Paragraph([f"Stopped, with {counted(log.unfinished, 'commit')} to go."]))
    news = [each for each in log.commits if _is_news(each)]
    blocks += [_details(each, limits) for each in news[: limits.folded_sections]]
    if not log.comparisons and news:
        # Then the cause is all that there is to tell.
        blocks += problems.failure_blocks(_sideless(news[-1].failures), "Head", limits)
    elif len(news) > limits.folded_sections and not limits.brief:
        blocks.append(Omission(["Left out: the details of the later commits."]))
    if log.comparisons and not limits.brief:
        blocks += problems.comparison_notes(log.comparisons, limits)
    footer = [[f"{log.base.sha[:7]}..{log.commits[-1].sha[:7]}, each commit against its parent"]]
    return Document([f"Perf log: {_summary(log)}"], blocks, footer)


def progress_line(commit: LoggedCommit) -> str:
    return "  ".join(filter(None, map(plain_line, [commit_label(commit), *_cells(commit)])))


def _summary(log: CommitLog) -> str:
    regressed = sum(each.regressed for each in log.comparisons)
    numbers = {
        "regressed": regressed,
        "improved": sum(bool(each.moved) and not each.regressed for each in log.comparisons),
        "skipped": sum(each.state == "skipped" for each in log.commits),
        "not compared": sum(each.state == "first" for each in log.commits),
    }
    news = [f"{number:,} {word}" for word, number in numbers.items() if number]
    is_quiet = not any(each.noteworthy or each.undecided for each in log.comparisons)
    return ", ".join([counted(len(log.commits), "commit"), *(news or ["no change"] * is_quiet)])


def _is_news(commit: LoggedCommit) -> bool:
    return commit.comparison is None or commit.comparison.noteworthy


def _cells(commit: LoggedCommit) -> list[Line]:
    if commit.comparison:
        return change_cells(commit.comparison)
    if commit.state == "first":
        return [[], ["cannot be measured beside the commit before it"]]
    return [["skipped"], [_FAILED.get(commit.failures[0].step, "cannot be measured")]]


def _details(commit: LoggedCommit, limits: Limits) -> Fold:
    blocks: list[Block] = [Heading(commit_label(commit, _WHOLE_SUBJECT))]
    if comparison := commit.comparison:
        blocks.append(Paragraph([f"Against {comparison.base.short_name}."]))
        blocks += findings(comparison, replace(limits, brief=False))
        title = headline(comparison)
    else:
        blocks += problems.failure_blocks(commit.failures, "Head", limits)
        title = "skipped" if commit.state == "skipped" else "not compared"
    return Fold(f"{commit.sha[:7]}: {title}", blocks, stays_shut=True, anchor=commit.sha)


def _sideless(failures: Sequence[Failure]) -> list[Failure]:
    return [Failure.model_validate(each.model_dump()) for each in failures]


def _levels(log: CommitLog) -> list[tuple[Row, list[float | None]]]:
    """Each judged total after each commit, as a change from the start. The most telling first.

    The changes are chained, so that a commit which edits an input makes no step.
    """
    found = [
        (row, number)
        for number, commit in enumerate(log.commits)
        for row in (commit.comparison.headline_totals if commit.comparison else ())
        if row.threshold is not None and row.change is not None
    ]
    levels = []
    for own in grouped(found, lambda pair: pair[0].key).values():
        level, values = 1.0, list[float | None]([None] * len(log.commits))
        for row, number in own:
            level *= 1 + (row.change or 0)
            values[number] = level - 1
        is_count = own[0][0].metric == "instructions"
        if is_count or any(row.verdict.moved for row, _ in own):
            levels.append((not is_count, -abs(level - 1), own[0][0], values))
    return [(row, values) for *_, row, values in sorted(levels, key=lambda each: each[:2])]


def _over_the_range(log: CommitLog, limits: Limits) -> list[Block]:
    """Changes that are each below their threshold still add up."""
    levels = _levels(log) if len(log.comparisons) > 1 else []
    rows: list[list[Line]] = [
        [series_label(row), [percent([v for v in values if v is not None][-1], row.unit)]]
        for row, values in levels[: limits.rows]
    ]
    table = [Table([["All commits together"], ["Δ"]], rows)] if rows else []
    return [*table, *left_out(len(levels), limits.rows, "totals")]


def _chart(log: CommitLog) -> list[Block]:
    lines = [
        [plain_line(series_label(row)), [0, *(v and v * 100 for v in values)]]
        for row, values in _levels(log)[:_MAX_LINES]
    ]
    data = {
        "unit": "percent",
        "lines": lines,
        "layers": [],
        "commits": [
            [c.sha, str(c.committed_at.date()), c.subject] for c in (log.base, *log.commits)
        ],
        "shifts": [each.sha for each in log.commits if each.comparison and each.comparison.moved],
    }
    return [Chart(data)] if lines else []
