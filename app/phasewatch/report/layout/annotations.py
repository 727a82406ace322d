"""Remarks on lines of the head's source, for a check run or a workflow's log."""

from phasewatch.core.comparison import Annotation, Comparison
from phasewatch.core.metrics import worsening
from phasewatch.report.labels import amount, case_label
from phasewatch.report.layout import growth
from phasewatch.report.layout.guilty_calls import CALLS_SHOWN, costly_lines, culprits, sentence
from phasewatch.report.provenance import is_in_repository
from phasewatch.report.terminal import plain_line

_MAX_LINE = 2**31 - 1


def annotations_of(comparison: Comparison) -> list[Annotation]:
    """At most one for a line, the most telling first: blow-ups, guilty calls, changed lines."""
    messages: dict[tuple[str, int], list[str]] = {}
    guilty = set()
    for workload, each in growth.changes(comparison)[:CALLS_SHOWN]:
        if each.verdict == "regressed" and each.file and each.line:
            text = plain_line(growth.change_sentence(workload, each))
            messages.setdefault((each.file, each.line), []).append(f"{text}.")
            guilty.add((each.file, each.line))
    for culprit in culprits(comparison)[:CALLS_SHOWN]:
        path = culprit.path
        if path.file and path.line:
            text = plain_line(sentence(culprit, names_workload=True))
            messages.setdefault((path.file, path.line), []).append(f"{text}.")
            if worsening(path.explains, culprit.total.better) > 0:
                guilty.add((path.file, path.line))
    for line, workload in costly_lines(comparison):
        cost = amount(line.instructions, "count")
        case = plain_line(case_label(workload.workload, workload.variant))
        text = f"This line costs {cost} instructions in {case}, with all that it calls."
        messages.setdefault((line.file, line.line), []).append(text)
    return [
        Annotation(
            file=file,
            line=line,
            level="warning" if (file, line) in guilty else "notice",
            message=" ".join(texts),
        )
        for (file, line), texts in messages.items()
        if is_in_repository(file) and 0 < line <= _MAX_LINE
    ]
