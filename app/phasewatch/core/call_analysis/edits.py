"""What the diff tells about the functions of a call graph, and which edit lies behind a finding."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from phasewatch.core.call_analysis.pairing import PairedFunction
from phasewatch.frozen import frozen


@dataclass(eq=False)
class SourceEdit:
    """A function of the source that the change edits."""

    name: str
    file: str
    line: int
    is_new: bool = False
    # The graph's functions: those that are this one, and those that it was inlined into.
    own: set[str] = field(default_factory=set)
    hosts: set[str] = field(default_factory=set)
    # Those made of a part of it, such as a lambda.
    parts: set[str] = field(default_factory=set)

    @property
    def holders(self) -> set[str]:
        return self.own | self.hosts | self.parts


class CodePart(NamedTuple):
    """The calls of `callee` in a function's code, or with None its own instructions."""

    function: str
    callee: str | None
    # The edited function that this code is from, if any.
    edit: SourceEdit | None


@frozen
class Edits:
    # Those that ran or may have.
    functions: Sequence[SourceEdit] = ()
    # Whether the change does nothing else to the compiler.
    is_all: bool = False
    # The graph's functions that have an edited line, or one next to it.
    touched: Collection[str] = ()
    # From base to head, where an edited function is inlined.
    more_calls: Mapping[CodePart, int] = field(default_factory=dict)
    more_instructions: Mapping[CodePart, int] = field(default_factory=dict)

    @property
    def only_one(self) -> SourceEdit | None:
        return _one_of(self.functions) if self.is_all else None

    def inlined_cause(
        self, host: str, callees: Collection[str | None], sign: int, *, by_calls: bool
    ) -> SourceEdit | None:
        """The inlined function that has most of the change in this part of its host's work."""
        changes = self.more_calls if by_calls else self.more_instructions
        held = [each for each in self.functions if host in each.holders]
        if not any(host in each.hosts for each in held):
            return None
        moved = {
            edit: sign * sum(changes.get(CodePart(host, callee, edit), 0) for callee in callees)
            for edit in (None, *held)
        }
        most = max(moved, key=moved.__getitem__)
        return most if most and moved[most] > 0 and host in most.hosts else None

    def nearest(self, function: PairedFunction, way: Sequence[PairedFunction]) -> SourceEdit | None:
        """For a function that is not edited itself. None if several edits are as near."""
        if any(function.name in each.own for each in self.functions):
            return None
        for ring in _rings(function, way):
            names = {each.name for each in ring}
            if near := [each for each in self.functions if names & each.holders]:
                return _one_of(near)
        return self.only_one


def _one_of(edits: Sequence[SourceEdit]) -> SourceEdit | None:
    """A new function runs because of the edit to an old one."""
    old = [each for each in edits if not each.is_new] or edits
    return old[0] if len(old) == 1 else None


def _rings(
    function: PairedFunction, way: Sequence[PairedFunction]
) -> Iterator[Sequence[PairedFunction]]:
    """Ever further from it. A helper's other callers are not near: they only share the helper."""
    yield [function]
    yield [*function.callers, *function.callees]
    above = [each for caller in function.callers for each in (*caller.callers, *caller.callees)]
    yield [*above, *(each for callee in function.callees for each in callee.callees)]
    yield way
