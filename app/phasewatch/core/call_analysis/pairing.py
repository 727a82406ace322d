"""The call graphs of a base and a head, laid over each other."""

from collections.abc import Collection
from dataclasses import dataclass, field

from phasewatch.core.call_analysis.libraries import is_library
from phasewatch.core.calls.graph import CallGraph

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
