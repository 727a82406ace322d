"""The call graphs of a base and a head, laid over each other."""

import re
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field

from phasewatch.core.call_analysis.libraries import is_library
from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.records import grouped

BASE, HEAD = 0, 1


@dataclass(slots=True)
class Amounts:
    """Each number is a pair: the base's and the head's."""

    calls: list[int] = field(default_factory=lambda: [0, 0])
    outer_calls: list[int] = field(default_factory=lambda: [0, 0])
    # With callees, of the outer calls.
    cost: list[int] = field(default_factory=lambda: [0, 0])

    @property
    def more_calls(self) -> int:
        return self.calls[HEAD] - self.calls[BASE]

    @property
    def more_cost(self) -> int:
        return self.cost[HEAD] - self.cost[BASE]

    def add(self, side: int, calls: int, outer_calls: int, cost: int) -> None:
        self.calls[side] += calls
        self.outer_calls[side] += outer_calls
        self.cost[side] += cost


@dataclass(eq=False, slots=True)
class PairedFunction:
    name: str
    is_library: bool
    # Whether the diff is known to touch its source.
    is_touched: bool
    has_another_size: bool = False
    ran: list[bool] = field(default_factory=lambda: [False, False])
    own: list[int] = field(default_factory=lambda: [0, 0])
    whole: Amounts = field(default_factory=Amounts)
    callers: dict["PairedFunction", Amounts] = field(default_factory=dict)
    callees: dict["PairedFunction", Amounts] = field(default_factory=dict)

    @property
    def is_edited(self) -> bool:
        return self.is_touched or self.has_another_size

    @property
    def is_one_sided(self) -> bool:
        return not all(self.ran)


def paired(
    base: CallGraph, head: CallGraph, renamed: dict[str, str], metric: str, touched: Collection[str]
) -> list[PairedFunction]:
    """`touched` names the functions that the diff is known to touch."""
    functions: dict[str, PairedFunction] = {}
    sizes: dict[str, int] = {}
    for side, graph in enumerate((base, head)):
        names = [renamed.get(name, name) for name in graph.names] if side == BASE else graph.names
        numbered = []
        for name, bare, file, size, own in zip(
            names, graph.bare, graph.files, graph.sizes, graph.own[metric], strict=True
        ):
            if not (function := functions.get(name)):
                function = functions[name] = PairedFunction(
                    name, is_library(bare, file), name in touched
                )
            function.ran[side] = True
            function.own[side] += own
            function.has_another_size = sizes.setdefault(name, size) != size
            numbered.append(function)
        counts = zip(graph.calls, graph.outer_calls, graph.costs[metric], strict=True)
        for first, second, amounts in zip(graph.callers, graph.callees, counts, strict=True):
            caller, callee = numbered[first], numbered[second]
            if not (edge := caller.callees.get(callee)):
                edge = caller.callees[callee] = callee.callers[caller] = Amounts()
            edge.add(side, *amounts)
            callee.whole.add(side, *amounts)
    return list(functions.values())


def renames(base: CallGraph, head: CallGraph) -> dict[str, str]:
    """The head's name for each function of the base that only changed its name."""
    found: dict[str, str] = {}
    on_both = set(base.names) & set(head.names)
    left = [
        [number for number, name in enumerate(graph.names) if name not in on_both]
        for graph in (base, head)
    ]
    uses = [_uses(graph, on_both) for graph in (base, head)]

    def stem(graph: CallGraph, number: int) -> str:
        # Lambdas, closures and OCaml's functions are numbered in the order of the source.
        return re.sub(r"\d+", "", graph.bare[number])

    likenesses: Iterable[Callable[[CallGraph, int, int], Hashable]] = (
        lambda graph, side, number: (stem(graph, number), uses[side][number]),
        lambda graph, side, number: graph.bare[number],
        lambda graph, side, number: stem(graph, number),
        lambda graph, side, number: (uses[side][number], graph.sizes[number]),
        lambda graph, side, number: uses[side][number],
    )
    for likeness in likenesses:
        before = grouped(left[BASE], lambda number: likeness(base, BASE, number))  # noqa: B023
        after = grouped(left[HEAD], lambda number: likeness(head, HEAD, number))  # noqa: B023
        pairs = {
            old[0]: after[key][0]
            for key, old in before.items()
            if len(old) == 1 == len(after.get(key, ()))
        }
        found |= {base.names[old]: head.names[new] for old, new in pairs.items()}
        left = [sorted({*left[BASE]} - {*pairs}), sorted({*left[HEAD]} - {*pairs.values()})]
    return found


def _uses(graph: CallGraph, on_both: Collection[str]) -> list[tuple[int, frozenset[str]]]:
    """How often each function is called, and by which of those that kept their names."""
    calls, callers = [0] * len(graph.names), [set[str]() for _ in graph.names]
    for caller, callee, count in zip(graph.callers, graph.callees, graph.calls, strict=True):
        calls[callee] += count
        if graph.names[caller] in on_both:
            callers[callee].add(graph.names[caller])
    return list(zip(calls, map(frozenset, callers), strict=True))
