"""A call tree that is short enough to read: the compiler's own functions, with their callees."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from phasewatch.core.call_analysis.libraries import is_library, is_toolchains_source
from phasewatch.core.profiles import Profile, without_parameters
from phasewatch.core.structure.stages import says_something
from phasewatch.frozen import frozen

# A share of the whole run.
_LEAST_SHOWN = 0.01
# A function with so much of its caller's cost goes on its caller's line.
_NEARLY_ALL = 0.95
# For each level down, a call counts this much less, or one recursive descent would take every line.
_FADING = 0.6


@frozen
class OutlineLine:
    depth: int
    # Each hands nearly all of its work to the next. The cost is the first one's, with its callees.
    functions: tuple[str, ...]
    cost: int


@dataclass(eq=False)
class _OwnCall:
    name: str
    cost: int = 0
    callees: dict[str, "_OwnCall"] = field(default_factory=dict)

    def chain(self) -> list["_OwnCall"]:
        chain = [self]
        while (below := chain[-1].dearest()) and below[0].cost >= _NEARLY_ALL * self.cost:
            chain.append(below[0])
        return chain

    def dearest(self) -> list["_OwnCall"]:
        return sorted(self.callees.values(), key=lambda each: (-each.cost, each.name))


def outline(tree: Profile, most: int) -> list[OutlineLine]:
    root, least = _own_calls(tree), _LEAST_SHOWN * sum(tree.costs.get("instructions", ()))
    shown: set[_OwnCall] = set()
    waiting = [(-float(each.cost), n, 0, each) for n, each in enumerate(root.dearest())]
    order = count(len(waiting))
    while waiting and len(shown) < most:
        *_, depth, call = heapq.heappop(waiting)
        if call.cost >= max(least, 1):
            shown.add(call)
            for each in call.chain()[-1].dearest():
                weight = each.cost * _FADING ** (depth + 1)
                heapq.heappush(waiting, (-weight, next(order), depth + 1, each))

    def lines(caller: _OwnCall, depth: int) -> Iterator[OutlineLine]:
        for call in filter(shown.__contains__, caller.dearest()):
            chain = call.chain()
            yield OutlineLine(depth, tuple(each.name for each in chain), call.cost)
            yield from lines(chain[-1], depth + 1)

    return list(lines(root, 0))


def _own_calls(tree: Profile) -> _OwnCall:
    """A library's function or a mere wrapper is part of its caller, which gets its callees."""
    own, root = _own_functions(tree), _OwnCall("")
    calls: list[_OwnCall] = []
    for name, caller, cost in zip(tree.names, tree.callers, tree.with_callees(), strict=True):
        call = root if caller is None else calls[caller]
        if label := own.get(name):
            call = call.callees.setdefault(label, _OwnCall(label))
            call.cost += cost
        calls.append(call)
    return root


def _own_functions(tree: Profile) -> dict[str, str]:
    """Each with its name without parameters."""
    if graph := tree.graph:
        sources = graph.sources or [""] * len(graph.names)
        functions = [*zip(graph.names, graph.bare, graph.files, sources, strict=True)]
    else:
        functions = [(name, without_parameters(name), "", "") for name in set(tree.names)]
    return {
        name: bare.lstrip("*:")
        for name, bare, file, source in functions
        if says_something(bare) and not (is_library(bare, file) or is_toolchains_source(source))
    }
