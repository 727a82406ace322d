"""What went wrong, and what limits trust: failures, checks and notes."""

from collections.abc import Sequence

from phasewatch.core.comparison import CheckState, Comparison, SideFailure
from phasewatch.core.notes.arranging import is_routine, without_repeats
from phasewatch.core.records import Note
from phasewatch.core.results import Failure
from phasewatch.report.document import (
    Block,
    Bullets,
    Code,
    Fold,
    Heading,
    Limits,
    Line,
    Log,
    Paragraph,
    Prose,
    Span,
    fold,
    left_out,
)
from phasewatch.report.labels import case_label, counted
from phasewatch.report.layout.build_logs import cut_log

_STEPS = {
    "config": "The config cannot be used",
    "fetch": "Fetching failed",
    "build": "The build failed",
    "service": "The job failed",
}
_CHECK_TITLES: dict[CheckState, str] = {
    "newly-failing": "❌ Newly failing",
    "fixed": "✅ Fixed",
    "already-failing": "Already failing on the base",
}


def failure_blocks(failures: Sequence[Failure], head_name: str, limits: Limits) -> list[Block]:
    each = [_failure(failure, head_name, limits) for failure in failures[: sections_room(limits)]]
    return first_then_folded(each, len(failures), "failures", limits)


def sections_room(limits: Limits) -> int:
    return limits.sections + limits.folded_sections


def first_then_folded(
    sections: Sequence[Sequence[Block]], total: int, things: str, limits: Limits
) -> list[Block]:
    first, later = sections[: limits.sections], sections[limits.sections : sections_room(limits)]
    folded = [block for section in later for block in section]
    folded += left_out(total, len(first) + len(later), things)
    return [*(block for section in first for block in section), *fold(f"More {things}", folded)]


def _failure(failure: Failure, head_name: str, limits: Limits) -> list[Block]:
    title: list[Span] = ["⚠️ "]
    if failure.step == "workload":
        title += [*case_label(failure.workload or "", failure.variant), " failed"]
    else:
        title.append(_STEPS[failure.step])
        if failure.variant:
            title += [" for ", *case_label(failure.variant, None)]
    if isinstance(failure, SideFailure) and failure.side:
        head = "the PR's head" if head_name == "PR" else "the head"
        sides = {"base": "the base", "head": head, "both": "both sides"}
        title.append(f" on {sides[failure.side]}")
    lines = [Paragraph([Prose(line)]) for line in failure.message.splitlines()[: limits.rows]]
    return [Heading(title), *lines, *_log(failure.log, limits)]


def _log(text: str, limits: Limits) -> list[Block]:
    return [Log(cut_log(text, limits.log_characters))] if text.strip() else []


def check_blocks(comparison: Comparison, limits: Limits) -> list[Block]:
    blocks: list[Block] = []
    for state, title in _CHECK_TITLES.items():
        if checks := comparison.checks_in(state):
            names = [case_label(check.name, check.variant) for check in checks[: limits.rows]]
            rest = left_out(len(checks), limits.rows, "checks")
            blocks += [Heading([title]), Bullets(names), *rest]
    if passing := len(comparison.checks_in("passing")):
        blocks.append(Paragraph([f"{counted(passing, 'check')} passed on both sides."]))
    failing = [*comparison.checks_in("newly-failing"), *comparison.checks_in("already-failing")]
    logs = [
        block
        for check in failing[: limits.folded_sections]
        for block in (Heading(case_label(check.name, check.variant)), *_log(check.log, limits))
    ]
    is_news = bool(comparison.checks_in("newly-failing"))
    printed = Fold("What the failing checks printed", logs, tells_what_failed=is_news)
    return [*blocks, printed] if logs else blocks


def comparison_notes(comparisons: Sequence[Comparison], limits: Limits) -> list[Block]:
    """The notes that are news stand open. Those that any change would get are folded."""
    kinds = {note: kind for each in comparisons for note, kind in each.standing_notes.items()}
    notes = [note for each in comparisons for note in each.notes]
    news = without_repeats(Note(note) for note in notes if note not in kinds)
    standing = without_repeats(Note(note, kinds[note]) for note in notes if note in kinds)
    if limits.brief:
        # What is missing, or wrong in the config, is worth its lines even if it is no news.
        news += [note for note in standing if not is_routine(note)]
    if not standing:
        return note_blocks(news, limits)
    lines: list[Line] = [[Code(note.kind), ": ", Prose(note)] for note in standing[: limits.rows]]
    example = Code(f'silence = ["{standing[0].kind}"]')
    folded = [
        Bullets(lines),
        *left_out(len(standing), limits.rows, "notes"),
        Paragraph(
            ["To hide a kind, put ", example, " under ", Code("[report]"), " in the config."]
        ),
    ]
    title = f"{counted(len(standing), 'note')} on how this project is measured"
    return [*note_blocks(news, limits), *fold(title, folded, stays_shut=True)]


def note_blocks(notes: Sequence[str], limits: Limits) -> list[Block]:
    if not notes:
        return []
    lines = [[Prose(note)] for note in notes[: limits.rows]]
    return [Heading(["Notes"]), Bullets(lines), *left_out(len(notes), limits.rows, "notes")]
