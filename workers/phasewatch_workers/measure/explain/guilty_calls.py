"""The calls and the lines that made a workload move."""

from collections.abc import Sequence

from phasewatch.core.call_analysis.edits import Edits
from phasewatch.core.call_analysis.guilty import guilty_paths
from phasewatch.core.calls.findings import GuiltyPath, TouchedLine
from phasewatch.core.doubts import Change
from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import Note
from phasewatch.frozen import frozen
from phasewatch_workers.measure.engines.interface import RecordedCalls
from phasewatch_workers.measure.explain.debug_info import debug_flag, places_of
from phasewatch_workers.measure.explain.edited_code import EditedCode
from phasewatch_workers.measure.explain.edits import SourceChange
from phasewatch_workers.measure.explain.source_diff import SourceDiff
from phasewatch_workers.measure.explain.source_lines import (
    SourceLines,
    addresses_in,
    addresses_to_read,
    without_repeats,
)
from phasewatch_workers.measure.git.repository import GitError
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench

_LINES_KEPT = 20
# Of the change in instructions, for a line to be worth a mark.
_LEAST_SHARE_OF_A_LINE = 0.02


@frozen
class Findings:
    paths: list[GuiltyPath]
    lines: list[TouchedLine]
    notes: list[Note]


@frozen
class Recording:
    calls: RecordedCalls
    setting: RunSetting


def explain(
    bench: Workbench,
    sides: tuple[Recording, Recording],
    metrics: Sequence[str],
    change: SourceChange | None,
    plain: Change | None = None,
) -> Findings:
    """`metrics` are those that moved. There is no `change` between installed compilers.

    `plain` is the change in instructions, where the calls are from another run than the total.
    """
    old, new = (Recording(without_repeats(side.calls), side.setting) for side in sides)
    sides = old, new
    base, head = old.calls, new.calls
    before, after = (sum(side.graph.own["instructions"]) for side in (base, head))
    notes, lines = list[Note](), list[TouchedLine]()
    source = _source_lines(bench, sides, change.diff, notes) if change else None
    edits = _edits(bench, sides, change, source) if change and source else Edits()
    paths = guilty_paths(base.profile, head.profile, metrics, edits)
    if source:
        paths = [source.placed(path) for path in paths]
    if source and "instructions" in metrics:
        lines = source.touched_lines(abs(after - before) * _LEAST_SHARE_OF_A_LINE)[:_LINES_KEPT]
    if plain and "instructions" in metrics:
        # With a single edit, no other can be the real cause.
        is_sure = edits.only_one and (after - before) * plain.difference > 0
        if is_sure or plain.is_about(after - before):
            paths = [_as_share_of(plain, path) for path in paths]
        else:
            paths = [path for path in paths if path.metric != "instructions"]
            notes.append(NoteKind.SPLIT_WITHHELD.note(parts="calls"))
    return Findings(paths, lines, notes)


def _as_share_of(change: Change, path: GuiltyPath) -> GuiltyPath:
    scaled = {"explains": round(path.share * change.difference)}
    return path.model_copy(update=scaled) if path.metric == "instructions" else path


def _source_lines(
    bench: Workbench, sides: tuple[Recording, Recording], diff: SourceDiff, notes: list[Note]
) -> SourceLines:
    base, head = sides
    wanted = addresses_to_read(base.calls.graph, head.calls)
    try:
        places = places_of(bench, head.setting, wanted, diff)
        if wanted and not places and (flag := debug_flag(diff.changed_files)):
            notes.append(NoteKind.NO_DEBUG_INFO.note(flag=flag))
    except PhasewatchError as error:
        places = {}
        notes.append(NoteKind.NO_LINES.note(cause=error))
    return SourceLines(head.calls, places, diff)


def _edits(
    bench: Workbench, sides: tuple[Recording, Recording], change: SourceChange, source: SourceLines
) -> Edits:
    (base, head), diff = sides, change.diff
    try:
        code = EditedCode(change.files, diff, head.calls, source)
        if wanted := addresses_in(base.calls, code.hosts):
            code.subtract(base.calls, places_of(bench, base.setting, wanted, diff))
        return code.edits()
    except (GitError, MeasurementError):
        # The list of edited functions has a note for a change that cannot be read.
        return Edits(touched=source.touched_functions)
