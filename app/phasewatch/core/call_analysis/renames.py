"""Finds the functions that only changed their names."""

import re
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import NamedTuple

from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.records import grouped

# These are numbered in the order of the source, so one name may mean two things.
_NUMBERED = re.compile(r"lambda|\$_\d|\.func\d|__foreachbody|__dgliteral|\.fun_\d")


class _Features(NamedTuple):
    name: str
    bare: str
    without_numbers: str
    size: int
    instructions: int
    calls: int
    # Of those that kept their names.
    callers: frozenset[str]


# The surest first. Two functions are paired if no other is as like them.
_LIKENESSES: Sequence[Callable[[_Features], Hashable]] = (
    lambda it: (it.without_numbers, it.size, it.calls, it.instructions),
    lambda it: (it.without_numbers, it.size),
    lambda it: (it.without_numbers, it.calls, it.callers),
    lambda it: it.name,
    lambda it: it.bare,
    lambda it: it.without_numbers,
    lambda it: (it.callers, it.calls, it.size),
    lambda it: (it.callers, it.calls),
    lambda it: (it.callers, it.size) if it.size else it.name,
)


def renames(base: CallGraph, head: CallGraph) -> dict[str, str]:
    """What to call a function of the base, so that equal names are the same function."""
    on_both = set(base.names) & set(head.names)
    steady = {name for name in on_both if not _NUMBERED.search(name)}
    before, after = _unsteady(base, steady), _unsteady(head, steady)
    found: dict[str, str] = {}
    for likeness in _LIKENESSES:
        candidates = grouped(after, likeness)
        for key, old in grouped(before, likeness).items():
            if len(old) == 1 == len(new := candidates.get(key, [])):
                found[old[0].name] = new[0].name
        taken = set(found.values())
        before = [each for each in before if each.name not in found]
        after = [each for each in after if each.name not in taken]
    return found | {each.name: f"{each.name} (base)" for each in before if each.name in taken}


def _unsteady(graph: CallGraph, steady: Collection[str]) -> list[_Features]:
    calls, callers = [0] * len(graph.names), [set[str]() for _ in graph.names]
    for caller, callee, count in zip(graph.callers, graph.callees, graph.calls, strict=True):
        calls[callee] += count
        if graph.names[caller] in steady:
            callers[callee].add(graph.names[caller])
    columns = graph.names, graph.bare, graph.sizes, graph.own["instructions"], calls, callers
    return [
        _Features(name, bare, re.sub(r"\d+", "", bare), size, own, count, frozenset(by))
        for name, bare, size, own, count, by in zip(*columns, strict=True)
        if name not in steady
    ]
