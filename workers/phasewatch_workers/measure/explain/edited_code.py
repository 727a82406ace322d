"""Finds a change's edited functions in a call graph: by the lines of their code, and by name."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from pathlib import PurePosixPath

from phasewatch.core.call_analysis.edits import CodePart, Edits, SourceEdit
from phasewatch.core.call_analysis.libraries import is_library
from phasewatch.core.call_analysis.names import last_word
from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.records import grouped
from phasewatch.core.results import EditedFunction
from phasewatch_workers.measure.engines.interface import RecordedCalls
from phasewatch_workers.measure.explain.debug_info import Places, SourcePlace
from phasewatch_workers.measure.explain.edits import changes_more
from phasewatch_workers.measure.explain.edits.functions import (
    EditedFile,
    Function,
    is_beside_the_compiler,
)
from phasewatch_workers.measure.explain.edits.interpreted import RUNTIMES
from phasewatch_workers.measure.explain.source_diff import SourceDiff
from phasewatch_workers.measure.explain.source_lines import (
    SourceLines,
    addresses_of,
)

# By file, all of a side's functions. Those that are not edited have None.
_Outlines = Mapping[str, Mapping[Function, SourceEdit | None]]


class EditedCode:
    def __init__(
        self, files: Sequence[EditedFile], diff: SourceDiff, head: RecordedCalls, lines: SourceLines
    ) -> None:
        self._files, self._diff, self._lines = files, diff, lines
        self._edits = {
            (file.path, each): SourceEdit(
                each.name,
                file.path,
                lines.edit_within(file.path, _span(each)),
                is_new=all(old.name != each.name for old in file.former_functions),
            )
            for file in files
            for each in file.edited
        }
        self._calls, self._instructions = Counter[CodePart](), Counter[CodePart]()
        outlines = {
            file.path: {each: self._edits.get((file.path, each)) for each in file.functions}
            for file in files
        }
        self._add(head, lines.places, outlines, 1)
        self._find_by_name(head.graph)

    @property
    def hosts(self) -> set[str]:
        return {name for edit in self._edits.values() for name in edit.hosts}

    def subtract(self, base: RecordedCalls, places: Places) -> None:
        """What the same functions did on the base."""
        outlines = {}
        for file in self._files:
            edits = {each.name: self._edits[file.path, each] for each in file.edited}
            kept = {(each.name, each.digest) for each in file.functions}
            outlines[file.path] = {
                each: None if (each.name, each.digest) in kept else edits.get(each.name)
                for each in file.former_functions
            }
        self._add(base, places, outlines, -1)

    def _add(self, side: RecordedCalls, places: Places, outlines: _Outlines, sign: int) -> None:
        @cache
        def edit_at(place: SourcePlace) -> SourceEdit | None:
            own = outlines.get(place.file, {})
            around = [each for each in own if place.line in _span(each)]
            return own[min(around, key=lambda each: len(_span(each)))] if around else None

        @cache
        def is_called(name: str, edit: SourceEdit) -> bool:
            return last_word(edit.name) == last_word(bare[name])

        names = side.graph.names
        bare = dict(zip(names, side.graph.bare, strict=True))
        for program, stretches in side.code.items() if places else ():
            for stretch in stretches:
                name, innermost = names[stretch.function], None
                chains = (places.get((program, address), ()) for address in addresses_of(stretch))
                for chain, alike in groupby([*map(edit_at, each)] for each in chains):
                    innermost, runs = next(filter(None, chain), None), len([*alike]) * stretch.runs
                    self._instructions[CodePart(name, None, innermost)] += sign * runs
                    for depth, edit in enumerate(reversed(chain) if sign > 0 else ()):
                        if edit and is_called(name, edit) and edit is chain[-1]:
                            edit.own.add(name)
                        elif edit:
                            (edit.hosts if depth and edit is not chain[-1] else edit.parts).add(
                                name
                            )
                if stretch.called is not None:
                    work = CodePart(name, names[stretch.called], innermost)
                    self._calls[work] += sign * stretch.runs
                    self._instructions[work] += sign * stretch.called_instructions

    def _find_by_name(self, graph: CallGraph) -> None:
        """For those without lines. A name counts only if it can mean no other function."""
        own = (n for n, bare in enumerate(graph.bare) if not is_library(bare, graph.files[n]))
        by_word = grouped(own, lambda each: last_word(graph.bare[each]))
        for file in self._files:
            for function in file.edited:
                edit = self._edits[file.path, function]
                if edit.holders or function.name.endswith(")"):
                    continue
                named = self._narrowed(by_word.get(function.word, []), graph, file, function)
                if len({graph.bare[each] for each in named}) == 1:
                    edit.own.update(graph.names[each] for each in named)

    def _narrowed(
        self, named: list[int], graph: CallGraph, file: EditedFile, function: Function
    ) -> list[int]:
        """Those that its script, its class and its module do not rule out."""
        scripts = {each: self._diff.repository_path(graph.files[each]) for each in named}
        if file.suffix in RUNTIMES and any(scripts.values()):
            named = [each for each in named if scripts[each] == file.path]
        # Debug information has shown that these are other functions.
        named = [each for each in named if not self._lines.has_lines(graph.names[each])]

        def within(scope: str) -> list[int]:
            return [each for each in named if scope.lower() in _words(graph.names[each].lower())]

        for owner in _words(function.name.replace(".prototype.", "."))[-2:-1]:
            # V8 names a method without its class.
            named = within(owner) or (named if RUNTIMES.get(file.suffix) == "Node" else [])
        return within(PurePosixPath(file.path).stem) or named

    def edits(self) -> Edits:
        parsed = list(self._edits.values())
        seen = [each for each in parsed if each.holders]
        # Where code has no lines, a function may have run unseen, inlined or without a name.
        unseen = [
            each
            for each in (parsed if not (seen and self._lines.places) else ())
            if not (each.holders or is_beside_the_compiler(each.file))
        ]
        listed = [EditedFunction(file=each.file, function=each.name, ran=None) for each in parsed]
        return Edits(
            functions=[*seen, *unseen, *self._unparsed(seen)],
            is_all=not changes_more(self._diff, self._files, listed),
            touched=self._lines.touched_functions.union(*(each.own for each in seen)),
            more_calls=self._calls,
            more_instructions=self._instructions,
        )

    def _unparsed(self, seen: Sequence[SourceEdit]) -> Iterator[SourceEdit]:
        """The functions with an edited line that the parser did not find, as those of a macro."""
        known = {name for each in seen for name in each.holders}
        for name, place in self._lines.edited_functions.items():
            if name not in known:
                yield SourceEdit(name, *place, own={name})


def _span(function: Function) -> range:
    return range(function.first_line, function.last_line + 1)


def _words(name: str) -> list[str]:
    return re.findall(r"\w+", name)
