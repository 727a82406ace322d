"""A call tree that is short enough to read: the compiler's own functions, with their callees."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count

from phasewatch.core.call_analysis.libraries import is_library, is_toolchains_source
from phasewatch.core.profiles import Profile, callees_by_caller, without_parameters
from phasewatch.core.structure.vocabulary import says_something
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


class _OwnCall:
    """All the entries of one function below one caller. Few are shown, so each finds its callees
    only when it is asked."""

    def __init__(self, name: str, below: Sequence[int], cost: int, tree: "_Tree") -> None:
        self.name, self.cost, self._below, self._tree = name, cost, below, tree

    def chain(self) -> list["_OwnCall"]:
        chain = [self]
        while (below := chain[-1].dearest) and below[0].cost >= _NEARLY_ALL * self.cost:
            chain.append(below[0])
        return chain

    @cached_property
    def dearest(self) -> list["_OwnCall"]:
        """A library's function or a mere wrapper is part of its caller, which gets its callees."""
        tree, waiting = self._tree, list(self._below)
        found = defaultdict[str, list[int]](list)
        for entry in waiting:
            if label := tree.label_of(entry):
                found[label].append(entry)
            else:
                waiting += tree.callees[entry]
        calls = (
            _OwnCall(
                label,
                [callee for entry in entries for callee in tree.callees[entry]],
                sum(tree.costs[entry] for entry in entries),
                tree,
            )
            for label, entries in found.items()
        )
        return sorted(calls, key=lambda each: (-each.cost, each.name))


class _Tree:
    def __init__(self, tree: Profile) -> None:
        self._names, self._graph, self.costs = tree.names, tree.graph, tree.with_callees()
        self._functions = {name: n for n, name in enumerate(tree.graph.names if tree.graph else ())}
        self.callees = callees_by_caller(tree.callers)

    def label_of(self, entry: int) -> str | None:
        """Its name without parameters, if it is one of the compiler's own functions."""
        name, graph = self._names[entry], self._graph
        if graph and (function := self._functions.get(name)) is not None:
            bare, file = graph.bare[function], graph.files[function]
            source = graph.sources[function] if graph.sources else ""
        else:
            bare, file, source = without_parameters(name), "", ""
        is_foreign = is_library(bare, file) or is_toolchains_source(source)
        return bare.lstrip("*:") if not is_foreign and says_something(bare) else None


def outline(tree: Profile, most: int) -> list[OutlineLine]:
    indexed = _Tree(tree)
    root = _OwnCall("", indexed.callees[None], 0, indexed)
    least = _LEAST_SHOWN * sum(tree.costs.get("instructions", ()))
    shown: set[_OwnCall] = set()
    waiting = [(-float(each.cost), n, 0, each) for n, each in enumerate(root.dearest)]
    order = count(len(waiting))
    while waiting and len(shown) < most:
        *_, depth, call = heapq.heappop(waiting)
        if call.cost >= max(least, 1):
            shown.add(call)
            for each in call.chain()[-1].dearest:
                weight = each.cost * _FADING ** (depth + 1)
                heapq.heappush(waiting, (-weight, next(order), depth + 1, each))

    def lines(caller: _OwnCall, depth: int) -> Iterator[OutlineLine]:
        for call in filter(shown.__contains__, caller.dearest):
            chain = call.chain()
            yield OutlineLine(depth, tuple(each.name for each in chain), call.cost)
            yield from lines(chain[-1], depth + 1)

    return list(lines(root, 0))
