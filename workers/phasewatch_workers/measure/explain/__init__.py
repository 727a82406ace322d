"""Says why a workload moved, once both sides have run."""

from collections.abc import Sequence
from dataclasses import dataclass

from phasewatch.core.call_analysis.guilty import guilty_paths
from phasewatch.core.calls.findings import GuiltyPath, TouchedLine
from phasewatch.core.errors import PhasewatchError
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import Note
from phasewatch_workers.measure.engines.interface import RecordedCalls
from phasewatch_workers.measure.explain.debug_info import debug_flag, places_of
from phasewatch_workers.measure.explain.source_diff import SourceDiff
from phasewatch_workers.measure.explain.source_lines import SourceLines, addresses_to_read
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench

# The metrics that a call tree has, the most telling first.
EXPLAINED = ("instructions", "allocations", "system-calls", "allocated-bytes", "peak-heap")
_LINES_KEPT = 20
# Of the change in instructions, for a line to be worth a mark.
_LEAST_SHARE_OF_A_LINE = 0.02


@dataclass(frozen=True)
class Findings:
    paths: list[GuiltyPath]
    lines: list[TouchedLine]
    notes: list[Note]


def explain(
    bench: Workbench,
    base: RecordedCalls,
    head: RecordedCalls,
    metrics: Sequence[str],
    head_setting: RunSetting,
    diff: SourceDiff | None,
) -> Findings:
    """`metrics` are those that moved. There is no `diff` between installed compilers."""
    if diff is None:
        return Findings(guilty_paths(base.profile, head.profile, metrics), [], [])
    notes, wanted = [], addresses_to_read(base.graph, head)
    try:
        places = places_of(bench, head_setting, wanted, diff)
        if wanted and not places and (flag := debug_flag(diff.changed_files)):
            notes.append(NoteKind.NO_DEBUG_INFO.note(flag=flag))
    except PhasewatchError as error:
        places = {}
        notes.append(NoteKind.NO_LINES.note(cause=error))
    source = SourceLines(head, places, diff)
    paths = guilty_paths(base.profile, head.profile, metrics, source.touched_functions)
    lines = []
    if "instructions" in metrics:
        before, after = (sum(side.graph.own["instructions"]) for side in (base, head))
        lines = source.touched_lines(abs(after - before) * _LEAST_SHARE_OF_A_LINE)[:_LINES_KEPT]
    return Findings([source.placed(path) for path in paths], lines, notes)
