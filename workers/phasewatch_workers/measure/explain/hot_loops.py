"""Puts a blow-up on its line of source, and names its function if that was inlined."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from phasewatch.core.call_analysis.libraries import is_library
from phasewatch.core.call_analysis.names import last_word
from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.calls.growth import CLEAR_RISE, Growth
from phasewatch.core.growth.culprits import GrowingFunction
from phasewatch.core.profiles import without_parameters
from phasewatch.core.records import grouped
from phasewatch_workers.measure.engines.interface import RecordedCalls, Stretch
from phasewatch_workers.measure.explain.debug_info import SourceFrame, frames_of
from phasewatch_workers.measure.explain.source_diff import SourceDiff
from phasewatch_workers.measure.explain.source_lines import addresses_of
from phasewatch_workers.measure.git.repository import Commit, Revision
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench

_STRETCHES_READ = 50
# Of a blow-up's instructions. An inlined function with so many of them holds the loop.
_NEARLY_ALL = 0.9

# By program and address.
_Weights = Mapping[tuple[str, int], int]


class Piece(NamedTuple):
    """A stretch of code, as all runs of one build know it."""

    program: str
    start: int
    lengths: str


def pieces_of(calls: RecordedCalls) -> Counter[tuple[str, Hashable]]:
    costs = Counter[tuple[str, Hashable]]()
    for piece, stretch in _stretches(calls):
        costs[calls.graph.names[stretch.function], piece] += stretch.runs * len(stretch.lengths)
    return costs


def placed(
    bench: Workbench,
    setting: RunSetting,
    revision: Revision,
    calls: RecordedCalls,
    culprits: Sequence[GrowingFunction],
) -> list[Growth]:
    source = None
    if isinstance(revision, Commit):
        source = SourceDiff(revision, revision, bench.path("src"))
    shown = cache(source.repository_path if source else _from_here)
    by_function = grouped(_stretches(calls), lambda each: calls.graph.names[each[1].function])
    loops = [_code_of(each, by_function, calls.graph) for each in culprits]
    wanted = defaultdict[str, set[int]](set)
    for program, address in (each for loop in loops for each in loop):
        wanted[program].add(address)
    frames = frames_of(bench, setting, wanted)
    return [
        _in_code(each.growth, loop, frames, shown) or _in_script(each.growth, calls.graph, source)
        for each, loop in zip(culprits, loops, strict=True)
    ]


def _stretches(calls: RecordedCalls) -> Iterator[tuple[Piece, Stretch]]:
    for program, stretches in calls.code.items():
        yield from ((Piece(program, each.start, each.lengths), each) for each in stretches)


def _code_of(
    culprit: GrowingFunction, stretches: Mapping[str, list[tuple[Piece, Stretch]]], graph: CallGraph
) -> _Weights:
    """Its loop, or else the calls in which it blows up, or else its start."""
    own, rising = stretches.get(culprit.growth.function, []), set(culprit.pieces)
    if not (own and culprit.growth.exponent > 1 + CLEAR_RISE):
        return {}
    own = sorted(own, key=lambda each: -each[1].runs)
    loop = [(piece, stretch) for piece, stretch in own if piece in rising][:_STRETCHES_READ]
    runs = {(piece.program, at): each.runs for piece, each in loop for at in addresses_of(each)}
    calls = {
        (piece.program, addresses_of(each)[-1]): each.called_instructions
        for piece, each in own
        if each.called is not None and graph.names[each.called] in rising
    }
    return runs or calls or {min(piece[:2] for piece, _ in own): 1}


def _from_here(path: str) -> str:
    """An installed compiler has no repository to hold a path against."""
    inside = os.path.relpath(path)
    return os.path.basename(path) if inside.startswith("..") else inside


def _in_code(
    growth: Growth,
    loop: _Weights,
    frames: Mapping[tuple[str, int], Sequence[SourceFrame]],
    shown: Callable[[str], str | None],
) -> Growth | None:
    chains = [(frames[at][::-1], weight) for at, weight in loop.items() if at in frames]
    least, found, name = _NEARLY_ALL * sum(weight for _, weight in chains), None, growth.function
    while chains and sum(weight for _, weight in chains) >= least:
        lines = Counter[tuple[str | None, int]]()
        for [frame, *_], weight in chains:
            lines[shown(frame.file), frame.line] += weight
        for file, line in [place for place, _ in lines.most_common() if all(place)][:1]:
            found = growth.model_copy(update={"function": name, "file": file, "line": line})
        deeper = [(chain[1:], weight) for chain, weight in chains if len(chain) > 1]
        inlined = grouped(deeper, lambda each: each[0][0].function).items()
        name, chains = max(inlined, key=lambda pair: sum(n for _, n in pair[1]), default=("", []))
        if is_library(without_parameters(name), ""):
            break
    return found


def _in_script(growth: Growth, graph: CallGraph, source: SourceDiff | None) -> Growth:
    """Without lines, it is placed where it is defined."""
    if not (source and growth.blows_up and growth.function in graph.names):
        return growth
    number = graph.names.index(growth.function)
    path = graph.sources[number] if graph.sizes[number] else graph.files[number]
    file = source.repository_path(path) if path else None
    line = file and source.definition_of(re.escape(last_word(graph.bare[number])), file)
    return growth.model_copy(update={"file": file, "line": line})
