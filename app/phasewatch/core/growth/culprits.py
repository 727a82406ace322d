"""Finds the functions whose cost outruns the size, from the calls at three sizes.

A small quadratic vanishes in the sum of a large function, or of a helper that all code shares. So
each straight piece of code and each call has an exponent of its own.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import field
from typing import NamedTuple, TypeVar

from phasewatch.core.call_analysis.libraries import is_library
from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.calls.growth import WHOLE_RUN, Growth
from phasewatch.core.growth.exponents import Three, blows_up, exponent, projected, summed
from phasewatch.core.records import grouped
from phasewatch.frozen import frozen

Key = TypeVar("Key", bound=Hashable)

_FAR = 100
_SHARE_THAT_MATTERS = 0.05
# A blow-up just short of mattering is kept, or any small change could make it look new.
_SHARE_KEPT = 0.005
# Less than this is no curve, but a few events.
_LEAST_COSTS = {"instructions": 10_000, "allocations": 100, "peak-heap": 16 << 10}
_FUNCTIONS_KEPT = 40
# Up to a million times the size, in steps of 2%.
_FACTORS = [1.02**step for step in range(700)]

GROWING_METRICS = tuple(_LEAST_COSTS)


@frozen
class SizedRun:
    totals: Mapping[str, int]
    graph: CallGraph
    # The instructions of each straight piece of code, by its function and a key of its own.
    pieces: Mapping[tuple[str, Hashable], int] = field(default_factory=dict)


class GrowingFunction(NamedTuple):
    growth: Growth
    # The keys of its pieces that blow up, and the names of the callees in which it does.
    pieces: Sequence[Hashable]


class _Part(NamedTuple):
    costs: Three
    piece: Hashable = None


def culprits(sizes: Three, runs: Sequence[SizedRun], metric: str) -> list[GrowingFunction]:
    """All that matter or nearly do, the steepest first."""
    [total] = _by_key([{metric: run.totals[metric]} for run in runs]).values()
    steep, plain = _Calls(sizes, runs, metric).parts_by_function()
    # Each blow-up is held against this alone, so that one does not hide the next.
    linear = _less(total, summed(each.costs for parts in steep.values() for each in parts))
    if blows_up(sizes, total) and not steep:
        steep, linear = {WHOLE_RUN: [_Part(total)]}, (0, 0, 0)

    def if_worth_a_look(
        name: str, parts: Sequence[_Part], is_steep: bool
    ) -> GrowingFunction | None:
        costs = summed(each.costs for each in parts)
        share = _far_share(sizes, costs, linear if is_steep else _less(total, costs))
        least_share = _SHARE_KEPT if is_steep else _SHARE_THAT_MATTERS
        if costs[2] < _LEAST_COSTS[metric] or share < least_share:
            return None
        growth = Growth(
            function=name,
            metric=metric,
            head=round(exponent(sizes, costs), 2),
            cost=costs[2],
            share=min(1, costs[2] / max(total[2], 1)),
            matters=share >= _SHARE_THAT_MATTERS,
            half_at=_half_at(sizes, costs, linear) if is_steep else None,
        )
        return GrowingFunction(growth, [each.piece for each in parts if is_steep])

    def of_function(name: str) -> GrowingFunction | None:
        """Its steepest parts that are worth a look, or else the rest of it."""
        by_power = grouped(steep.get(name, ()), lambda e: max(2, round(exponent(sizes, e.costs))))
        for power in sorted(by_power, reverse=True):
            if found := if_worth_a_look(name, by_power[power], is_steep=True):
                return found
        return if_worth_a_look(name, plain.get(name, []), is_steep=False)

    listed = filter(None, map(of_function, {**plain, **steep}))
    return sorted(listed, key=lambda each: worst_first(each.growth))[:_FUNCTIONS_KEPT]


def worst_first(growth: Growth) -> tuple[bool, bool, int, float]:
    is_regression = growth.verdict == "regressed"
    return not is_regression, not growth.blows_up, -round(growth.exponent), -growth.share


class _Calls:
    def __init__(self, sizes: Three, runs: Sequence[SizedRun], metric: str) -> None:
        self._sizes = sizes
        graphs, largest = [run.graph for run in runs], runs[-1].graph
        self._own = _by_key(dict(zip(g.names, g.own.get(metric, ()), strict=False)) for g in graphs)
        self._costs = _by_key(_by_edge(g, g.costs.get(metric, ())) for g in graphs)
        self._calls = _by_key(_by_edge(g, g.outer_calls) for g in graphs)
        self._pieces = _by_key(run.pieces for run in runs) if metric == "instructions" else {}
        self._callers = grouped(self._costs, lambda edge: edge[1])
        named = zip(largest.names, largest.bare, largest.files, strict=True)
        self._libraries = {name for name, bare, file in named if is_library(bare, file)}
        # The library's functions that never call back, and so are all their caller's cost.
        self._leaves = self._libraries - self._above(set(largest.names) - self._libraries)

    def parts_by_function(self) -> tuple[dict[str, list[_Part]], dict[str, list[_Part]]]:
        """Those that blow up, and the others."""
        steep, plain = defaultdict[str, list[_Part]](list), {}
        for name, parts in self._parts().items():
            by_kind = grouped(parts, lambda each: blows_up(self._sizes, each.costs))
            rising = summed(each.costs for each in by_kind.get(True, ()))
            if name not in self._libraries:
                plain[name] = by_kind.get(False, [])
            if 2 * self._cost_of_extra_calls(name) < rising[2]:
                *_, callee, owner = name, *self._way_to_owner(name)
                steep[owner] += by_kind[True] if owner == name else [_Part(rising, callee)]
        return {name: own for name, own in steep.items() if name not in self._libraries}, plain

    def _parts(self) -> dict[str, list[_Part]]:
        parts = defaultdict[str, list[_Part]](list)
        for (name, piece), costs in self._pieces.items():
            parts[name] += [_Part(costs, piece)] * all(costs)
        for name, own in self._own.items():
            parts[name].append(_Part(_less(own, summed(each.costs for each in parts[name]))))
        for edge, costs in self._costs.items():
            if edge[1] in self._leaves or blows_up(self._sizes, self._calls[edge]):
                parts[edge[0]].append(_Part(costs, edge[1]))
        return {name: own for name, own in parts.items() if name not in self._leaves}

    def _cost_of_extra_calls(self, name: str) -> int:
        """A function is not to blame for being called ever more often."""
        edges = self._callers.get(name, ())
        return sum(self._costs[e][2] for e in edges if blows_up(self._sizes, self._calls[e]))

    def _way_to_owner(self, name: str) -> list[str]:
        """A loop in the library, such as `std::find_if`, is that of the code that calls it."""
        way = [name]
        while way[-1] in self._libraries:
            if not (edges := [e for e in self._callers.get(way[-1], ()) if e[0] not in way]):
                break
            way.append(max(edges, key=lambda edge: self._beyond_a_line(self._costs[edge]))[0])
        return way

    def _beyond_a_line(self, costs: Three) -> float:
        first, second, third = self._sizes
        return costs[2] - costs[1] - (costs[1] - costs[0]) * (third - second) / (second - first)

    def _above(self, names: set[str]) -> set[str]:
        above, pending = set[str](), list(names)
        while pending:
            new = {caller for caller, _ in self._callers.get(pending.pop(), ())} - above
            above |= new
            pending += new
        return above


def _by_edge(graph: CallGraph, values: Sequence[int]) -> dict[tuple[str, str], int]:
    edges = zip(graph.callers, graph.callees, values, strict=False)
    return {(graph.names[caller], graph.names[callee]): value for caller, callee, value in edges}


def _by_key(runs: Iterable[Mapping[Key, int]]) -> dict[Key, Three]:
    first, second, third = runs
    return {key: (first.get(key, 0), second.get(key, 0), cost) for key, cost in third.items()}


def _less(whole: Three, part: Three) -> Three:
    return max(0, whole[0] - part[0]), max(0, whole[1] - part[1]), max(0, whole[2] - part[2])


def _far_share(sizes: Three, costs: Three, rest: Three) -> float:
    own = projected(sizes, costs, exponent(sizes, costs), _FAR)
    return own / max(own + projected(sizes, rest, 1, _FAR), 1)


def _half_at(sizes: Three, costs: Three, linear: Three) -> int | None:
    power = exponent(sizes, costs)
    for factor in _FACTORS:
        if projected(sizes, costs, power, factor) >= projected(sizes, linear, 1, factor):
            return sizes[2] if factor == 1 else round(float(f"{sizes[2] * factor:.2g}"))
    return None
