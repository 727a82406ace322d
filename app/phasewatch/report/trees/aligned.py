"""Gives two call trees the same paths where only a wrapper or a name differs.

Frames are paired by their paths. So one new function under `main` would otherwise make all below
it new on the head, and gone from the base.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from phasewatch.core.profiles import Profile
from phasewatch.core.records import grouped

# How many wrappers in a row are looked through.
_MAX_WRAPPERS = 6
# How far apart the costs of a renamed function without callees may be.
_SAME_COST = 0.1


@dataclass(eq=False)
class _Frame:
    calls: int = 0
    own: Counter[str] = field(default_factory=Counter)
    callees: dict[str, "_Frame"] = field(default_factory=dict)


def aligned(base: Profile, head: Profile) -> list[Profile]:
    """A side that lacks a wrapper gets it, with no calls and no cost of its own."""
    roots = _root_of(base), _root_of(head)
    gone, new = {*base.names} - {*head.names}, {*head.names} - {*base.names}
    pending = [roots]
    while pending:
        before, after = pending.pop()
        if before.callees.keys() != after.callees.keys():
            _follow_renames(before, after, gone, new)
            _add_wrappers(before, after)
            _add_wrappers(after, before)
        shared = (name for name in before.callees if name in after.callees)
        pending += [(before.callees[name], after.callees[name]) for name in shared]
    return [_tree_of(root, side) for root, side in zip(roots, (base, head), strict=True)]


def _follow_renames(
    before: _Frame, after: _Frame, gone: Collection[str], new: Collection[str]
) -> None:
    def by_shape(frame: _Frame, names: Collection[str]) -> dict[object, list[str]]:
        def shape(name: str) -> object:
            callees = frame.callees[name].callees
            steady = frozenset(each for each in callees if each not in names)
            return frame.callees[name].calls, len(callees), steady

        return grouped((name for name in frame.callees if name in names), shape)

    candidates = by_shape(after, new)
    for shape, olds in by_shape(before, gone).items():
        if len(olds) == 1 == len(news := candidates.get(shape, [])):
            old, renamed = before.callees[olds[0]], after.callees[news[0]]
            cost, now = old.own["instructions"], renamed.own["instructions"]
            if old.callees or abs(now - cost) <= _SAME_COST * cost:
                before.callees[news[0]] = before.callees.pop(olds[0])


def _add_wrappers(plain: _Frame, wrapped: _Frame) -> None:
    lone = plain.callees.keys() - wrapped.callees.keys()
    wrappers = [name for name in wrapped.callees if name not in plain.callees] if lone else []
    # A callee goes to the wrapper that calls it most nearly as often.
    homes: dict[str, tuple[int, str]] = {}
    for wrapper in wrappers:
        for name, frame in _found_below(wrapped.callees[wrapper], lone, _MAX_WRAPPERS):
            home = abs(frame.calls - plain.callees[name].calls), wrapper
            homes[name] = min(homes.get(name, home), home)
    for name, (_, wrapper) in homes.items():
        plain.callees.setdefault(wrapper, _Frame()).callees[name] = plain.callees.pop(name)


def _found_below(frame: _Frame, names: Collection[str], depth: int) -> Iterator[tuple[str, _Frame]]:
    for name, callee in frame.callees.items():
        if name in names:
            yield name, callee
        elif depth > 1:
            yield from _found_below(callee, names, depth - 1)


def _root_of(tree: Profile) -> _Frame:
    root, frames = _Frame(), list[_Frame]()
    for entry, (name, caller) in enumerate(zip(tree.names, tree.callers, strict=True)):
        frame = (root if caller is None else frames[caller]).callees.setdefault(name, _Frame())
        frame.calls += tree.calls[entry] if entry < len(tree.calls) else 0
        frame.own.update({m: own[entry] for m, own in tree.costs.items() if entry < len(own)})
        frames.append(frame)
    return root


def _tree_of(root: _Frame, like: Profile) -> Profile:
    entries: list[tuple[str, int | None, _Frame]] = [(n, None, f) for n, f in root.callees.items()]
    for number, (_, _, frame) in enumerate(entries):
        entries += [(name, number, callee) for name, callee in frame.callees.items()]
    return Profile.model_construct(
        names=[name for name, _, _ in entries],
        callers=[caller for _, caller, _ in entries],
        calls=[frame.calls for _, _, frame in entries],
        costs={metric: [frame.own[metric] for _, _, frame in entries] for metric in like.costs},
    )
