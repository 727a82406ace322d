"""Whether the generated code changed, and how."""

from phasewatch.core.comparison import Comparison
from phasewatch.report.document import Block, Heading, Limits, Log, Paragraph, Span, left_out
from phasewatch.report.labels import case_label, counted
from phasewatch.report.text_safety import shorten

_OUTPUTS_NAMED = 3
_MAX_LINE_LENGTH = 200


def output_blocks(comparison: Comparison) -> list[Block]:
    known = [each for each in comparison.workloads if each.output_changed is not None]
    changed = [each for each in known if each.output_changed]
    if not known:
        return []
    if not changed and len(known) == len(comparison.workloads):
        text = "The output is" if len(known) == 1 else f"All {len(known):,} outputs are"
        return [Paragraph([f"{text} identical on both sides."])]
    line: list[Span] = ["The output changed for " if changed else "The output is identical for "]
    for number, each in enumerate((changed or known)[:_OUTPUTS_NAMED]):
        line += ["; " if number else "", *case_label(each.workload, each.variant)]
    rest = len(changed or known) - _OUTPUTS_NAMED
    return [Paragraph([*line, f" and {rest:,} more." if rest > 0 else "."])]


def output_diffs(comparison: Comparison, limits: Limits) -> list[Block]:
    workloads = [each for each in comparison.workloads if each.output_diff and limits.diff_lines]
    blocks: list[Block] = []
    for workload in workloads[: limits.sections]:
        lines = (workload.output_diff or "").splitlines()
        shown = [
            shorten(line.expandtabs(), _MAX_LINE_LENGTH) for line in lines[: limits.diff_lines]
        ]
        is_cut = workload.output_diff_is_cut or len(shown) < len(lines)
        extent = "The diff is cut short." if is_cut else "That is the whole diff."
        limit = f"{counted(limits.diff_lines, 'line')} of {_MAX_LINE_LENGTH} characters"
        blocks += [
            Heading(case_label(workload.workload, workload.variant)),
            Log("\n".join(shown), "diff"),
            Paragraph([f"{extent} The limit is {limit}."]),
        ]
    return blocks + left_out(len(workloads), limits.sections, "diffs")
