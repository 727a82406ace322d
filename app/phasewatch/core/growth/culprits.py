"""Finds the functions whose cost outruns the size, from the calls at three sizes.

A small quadratic vanishes in the sum of a large function, or of a helper that all code shares. So
each straight piece of code and each call has an exponent of its own.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from phasewatch.core.call_analysis.libraries import is_library
from phasewatch.core.calls.graph import OUTSIDE, CallGraph
from phasewatch.core.calls.growth import WHOLE_RUN, Growth
from phasewatch.core.growth.exponents import Three, blows_up, exponent, projected, summed
from phasewatch.core.records import grouped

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


@dataclass(frozen=True)
class SizedRun:
    totals: Mapping[str, int]
    graph: CallGraph
    # The instructions of each straight piece of code, by its function and a key of its own.
    pieces: Mapping[tuple[str, Hashable], int] = field(default_factory=dict)


class Culprit(NamedTuple):
    growth: Growth
    # The keys of its pieces that blow up, and the names of the callees in which it does.
    pieces: Sequence[Hashable]


class _Part(NamedTuple):
    costs: Three
    piece: Hashable = None


def culprits(sizes: Three, runs: Sequence[SizedRun], metric: str) -> list[Culprit]:
    """All that matter or nearly do, the steepest first."""
    [total] = _by_key([{metric: run.totals[metric]} for run in runs]).values()
    found = dict(_Calls(sizes, runs, metric).steepest_parts(total))
    wholes = {name: summed(each.costs for each in parts) for name, parts in found.items()}
    steep = {name: costs for name, costs in wholes.items() if blows_up(sizes, costs)}
    if blows_up(sizes, total) and not steep and total[2] >= _LEAST_COSTS[metric]:
        wholes[WHOLE_RUN] = steep[WHOLE_RUN] = total
    listed, linear = [], _less(total, summed(steep.values()))
    for name, costs in wholes.items():
        matters = _far_share(sizes, costs, total) >= _SHARE_THAT_MATTERS
        growth = Growth(
            function=name,
            metric=metric,
            head=round(exponent(sizes, costs), 2),
            cost=costs[2],
            share=min(1, costs[2] / max(total[2], 1)),
            matters=matters,
            half_at=_half_at(sizes, costs, linear) if matters and name in steep else None,
        )
        pieces = [each.piece for each in found.get(name, ()) if each.piece and name in steep]
        listed += [Culprit(growth, pieces)] * (matters or name in steep)
    return sorted(listed, key=lambda each: worst_first(each.growth))[:_FUNCTIONS_KEPT]


def worst_first(growth: Growth) -> tuple[bool, bool, int, float]:
    is_regression = growth.verdict == "regressed"
    return not is_regression, not growth.blows_up, -round(growth.exponent), -growth.share


class _Calls:
    def __init__(self, sizes: Three, runs: Sequence[SizedRun], metric: str) -> None:
        self._sizes, self._metric = sizes, metric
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

    def steepest_parts(self, total: Three) -> Iterator[tuple[str, list[_Part]]]:
        """For each function, what blows up most steeply in it, or else all of it."""
        sizes, steep, plain = self._sizes, defaultdict[str, list[_Part]](list), {}

        def is_worth_a_look(parts: Iterable[_Part]) -> bool:
            costs = summed(each.costs for each in parts)
            is_large = costs[2] >= _LEAST_COSTS[self._metric]
            return is_large and _far_share(sizes, costs, total) >= _SHARE_KEPT

        for name, parts in self._parts().items():
            rising = [each for each in parts if blows_up(sizes, each.costs)]
            if not rising:
                plain[name] = parts
            elif 2 * self._cost_of_extra_calls(name) < sum(each.costs[2] for each in rising):
                steep[self._owner(name)] += rising
                plain[name] = [each for each in parts if each not in rising]
        for name in {**plain, **steep}.keys() - self._libraries:
            by_power = grouped(steep[name], lambda each: max(2, round(exponent(sizes, each.costs))))
            kinds = [*(by_power[n] for n in sorted(by_power, reverse=True)), plain.get(name, [])]
            if parts := next(filter(is_worth_a_look, kinds), []):
                yield name, parts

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

    def _owner(self, name: str) -> str:
        """A loop in the library, such as `std::find_if`, is that of the code that calls it."""
        seen = {name}
        while name in self._libraries:
            edges = [edge for edge in self._callers.get(name, ()) if edge[0] not in seen]
            if not edges:
                return OUTSIDE
            name = max(edges, key=lambda edge: self._beyond_a_line(self._costs[edge]))[0]
            seen.add(name)
        return name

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


def _far_share(sizes: Three, costs: Three, total: Three) -> float:
    """As if all else were linear, so that one blow-up does not hide the next."""
    own = projected(sizes, costs, exponent(sizes, costs), _FAR)
    return own / max(own + projected(sizes, _less(total, costs), 1, _FAR), 1)


def _half_at(sizes: Three, costs: Three, linear: Three) -> int | None:
    power = exponent(sizes, costs)
    for factor in _FACTORS:
        if projected(sizes, costs, power, factor) >= projected(sizes, linear, 1, factor):
            return sizes[2] if factor == 1 else round(float(f"{sizes[2] * factor:.2g}"))
    return None
