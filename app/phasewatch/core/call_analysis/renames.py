"""Finds the functions that only changed their names."""

import re
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import NamedTuple

from phasewatch.core.call_analysis.libraries import is_library
from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.records import grouped

# These are numbered in the order of the source, so one name may mean two things.
_NUMBERED = re.compile(r"lambda|\$_\d|\.func\d|__foreachbody|__dgliteral|\.fun_\d")

# Unlike those in `read_u16`, which are part of the name.
_COUNTERS = re.compile(r"(?<![A-Za-z\d])\d+")


class _Features(NamedTuple):
    name: str
    bare: str
    without_numbers: str
    size: int
    instructions: int
    calls: int
    # Of those that kept their names.
    callers: frozenset[str]
    callees: frozenset[str]
    is_library: bool


# The surest first. Two functions are paired if no other is as like them.
_LIKENESSES: Sequence[Callable[[_Features], Hashable]] = (
    lambda it: (it.without_numbers, it.size, it.calls, it.instructions),
    lambda it: (it.without_numbers, it.size),
    lambda it: (it.without_numbers, it.calls, it.callers),
    lambda it: it.name,
    lambda it: it.bare,
    lambda it: it.without_numbers,
)
# For two of different names. Having one caller is not enough: one may have replaced the other.
_SAME_CODE: Sequence[Callable[[_Features], Hashable]] = (
    lambda it: (it.callers, it.callees, it.size, it.calls),
    lambda it: (it.callers, it.callees, it.size),
)
# How far apart their own instructions for each call may be, where they have no size.
_SAME_COST = 0.1


def renames(base: CallGraph, head: CallGraph) -> dict[str, str]:
    """What to call a function of the base, so that equal names are the same function."""
    on_both = set(base.names) & set(head.names)
    steady = {name for name in on_both if not _NUMBERED.search(name)}
    before, after = _unsteady(base, steady), _unsteady(head, steady)
    found: dict[str, str] = {}
    for likeness in (*_LIKENESSES, *_SAME_CODE):
        candidates = grouped(after, likeness)
        for key, old in grouped(before, likeness).items():
            is_unique = len(old) == 1 == len(new := candidates.get(key, []))
            if is_unique and (likeness in _LIKENESSES or _may_be_renamed(old[0], new[0])):
                found[old[0].name] = new[0].name
        taken = set(found.values())
        before = [each for each in before if each.name not in found]
        after = [each for each in after if each.name not in taken]
    return found | {each.name: f"{each.name} (base)" for each in before if each.name in taken}


def _may_be_renamed(old: _Features, new: _Features) -> bool:
    """A change renames none of the library's functions."""
    before, after = (each.instructions / max(each.calls, 1) for each in (old, new))
    is_alike = old.size > 0 or abs(after - before) <= _SAME_COST * before
    return is_alike and not (old.is_library or new.is_library)


def _unsteady(graph: CallGraph, steady: Collection[str]) -> list[_Features]:
    calls = [0] * len(graph.names)
    callers, callees = ([set[str]() for _ in graph.names] for _ in range(2))
    for caller, callee, count in zip(graph.callers, graph.callees, graph.calls, strict=True):
        calls[callee] += count
        if graph.names[caller] in steady:
            callers[callee].add(graph.names[caller])
        if graph.names[callee] in steady:
            callees[caller].add(graph.names[callee])
    return [
        _Features(
            name,
            bare,
            re.sub(r"\d+" if _NUMBERED.search(name) else _COUNTERS, "", bare),
            graph.sizes[number],
            graph.own["instructions"][number],
            calls[number],
            frozenset(callers[number]),
            frozenset(callees[number]),
            is_library(bare, graph.files[number]),
        )
        for number, (name, bare) in enumerate(zip(graph.names, graph.bare, strict=True))
        if name not in steady
    ]
