"""Cutting a call tree into phases, for a config that names none.

A phase is a function of the compiler's own, and holds all work for which it is the innermost
phase. The largest part is split into the stages that it calls, again and again.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from phasewatch.core.call_analysis.libraries import is_library
from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.profiles import Profile

MAX_PHASES = 12
# Shares of the whole run.
_LEAST_PHASE = 0.015
_SMALL_ENOUGH = 0.45
_LARGEST_OTHER = 0.05
# Shares of one function's cost.
_NEARLY_ALL = 0.9
# A stage that others also run, as parsing does for imports, is rarely called and calls much.
_FEW_CALLS = 300
_MANY_FUNCTIONS = 40
_FEW_FUNCTIONS = 5
_MAX_NAME_LENGTH = 200
# Lambdas are numbered anew with each edit, and these say nothing to a reader.
_PLUMBING = re.compile(
    r"lambda|\{closure|\$_|\.func\d|__foreachbody|(^|[.:])<\w+>$|\.(fun|anon_fn)(_\d+|\[.*)?$"
    r"|::detail::|_short_backtrace"
)

_Entries = list[int]


def cut(trees: Sequence[Profile], kept: Collection[str] = ()) -> list[str]:
    """The functions, by their bare names. Those of `kept` that still run stay among them."""
    forest = _Forest(trees)
    chosen = [name for name in kept if name in forest.cost_of]
    whole: set[str | None] = set()
    while len(chosen) < MAX_PHASES:
        own = forest.own_costs(chosen)
        # What was kept is not cut any further, since that would put a step into its series.
        large = [
            name
            for name, cost in sorted(own.items(), key=lambda each: -each[1])
            if name not in whole and name not in kept
            if cost > (_SMALL_ENOUGH if name else _LARGEST_OTHER)
        ]
        if not large:
            break
        part = None if None in large else large[0]
        stages = forest.stages_of(part, chosen)[: MAX_PHASES - len(chosen)]
        if not stages:
            whole.add(part)
        chosen += stages
        own = forest.own_costs(chosen)
        hollow = {name for name in chosen if own[name] < _LEAST_PHASE and name not in kept}
        forest.passed_over |= hollow
        chosen = [name for name in chosen if name not in hollow]
    return sorted(chosen, key=forest.first_entry.__getitem__) if len(chosen) > 1 else []


def share_of_other(trees: Sequence[Profile], chosen: Collection[str]) -> float:
    return _Forest(trees).own_costs(chosen)[None]


class _Forest:
    """Several trees side by side, with costs as shares of the whole, and overloads as one."""

    def __init__(self, trees: Sequence[Profile]) -> None:
        self.names: list[str] = []
        self.callers: list[int | None] = []
        self.calls: list[int] = []
        self.own: list[float] = []
        self.passed_over: set[str] = set()
        for tree in trees:
            self._add(tree, 1 / len(trees))
        self.callees: dict[int | None, _Entries] = defaultdict(list)
        self.first_entry: dict[str, int] = {}
        self.cost_of: dict[str, float] = defaultdict(float)
        for entry, caller in enumerate(self.callers):
            self.callees[caller].append(entry)
            self.first_entry.setdefault(self.names[entry], entry)
        self.with_callees = self._summed(self.own)
        for entry in self._outermost(self.callees[None]):
            self.cost_of[self.names[entry]] += self.with_callees[entry]

    def _add(self, tree: Profile, weight: float) -> None:
        graph, start = tree.graph, len(self.names)
        assert graph, "only a recorded tree can be cut"
        bare = dict(zip(graph.names, graph.bare, strict=True))
        self.passed_over.update(
            name
            for name, file in zip(graph.bare, graph.files, strict=True)
            if is_library(name, file) or not _reads_well(name)
        )
        self.passed_over.update(_mere_runners_of_lambdas(graph))
        self.names += [bare[name] for name in tree.names]
        self.callers += [None if each is None else start + each for each in tree.callers]
        # An entry's own number has the calls that it makes of itself, as a pass over a tree does.
        outer = Counter[tuple[str, str]]()
        for caller, callee, count in zip(
            graph.callers, graph.callees, graph.outer_calls, strict=True
        ):
            outer[graph.names[caller], graph.names[callee]] += count
        self.calls += [
            count if above is None else min(count, outer[tree.names[above], name] or count)
            for name, above, count in zip(tree.names, tree.callers, tree.calls, strict=True)
        ]
        total = sum(tree.costs["instructions"])
        self.own += [weight * cost / total for cost in tree.costs["instructions"]]

    def _summed(self, own: Sequence[float]) -> list[float]:
        costs = list(own)
        for entry in reversed(range(len(costs))):
            if (caller := self.callers[entry]) is not None:
                costs[caller] += costs[entry]
        return costs

    def _outermost(self, entries: _Entries) -> Iterator[int]:
        """All below these, but for the calls of an overload of one that is running."""
        running: Counter[str] = Counter()
        stack = [(entry, True) for entry in entries]
        while stack:
            entry, is_entering = stack.pop()
            running[self.names[entry]] += 1 if is_entering else -1
            if is_entering:
                if running[self.names[entry]] == 1:
                    yield entry
                stack += [(entry, False), *((each, True) for each in self.callees[entry])]

    def _owners(self, chosen: Collection[str]) -> list[str | None]:
        owners: list[str | None] = []
        for name, caller in zip(self.names, self.callers, strict=True):
            owners.append(name if name in chosen else None if caller is None else owners[caller])
        return owners

    def own_costs(self, chosen: Collection[str]) -> dict[str | None, float]:
        costs: dict[str | None, float] = defaultdict(float)
        for owner, cost in zip(self._owners(chosen), self.own, strict=True):
            costs[owner] += cost
        return costs

    def stages_of(self, part: str | None, chosen: Collection[str]) -> list[str]:
        """The largest first. None stands for all that no phase has."""
        owners = self._owners(chosen)
        inside = self._summed([c * (o == part) for o, c in zip(owners, self.own, strict=True)])
        tops = [e for e in self._outermost(self.callees[None]) if self.names[e] == part]
        below = [each for top in tops for each in self.callees[top]] if part else self.callees[None]
        # Loading the program is no part of what `main` wraps.
        size, driver = sum(inside[top] for top in tops), None
        while stages := self._first_stages(below, inside, chosen, part is None):
            name, entries = next(iter(stages.items()))
            cost = sum(inside[each] for each in entries)
            if cost < _NEARLY_ALL * size or len(stages) > 1:
                return list(stages)
            # It only wraps the real stages.
            size, driver = cost, name
            below = [each for entry in entries for each in self.callees[entry]]
        return [driver] if driver and part is None else []

    def _first_stages(
        self, entries: _Entries, inside: Sequence[float], chosen: Collection[str], is_top: bool
    ) -> dict[str, _Entries]:
        """The outermost functions at or below these that could be phases, the largest first."""
        found: dict[str, _Entries] = defaultdict(list)
        stack = list(entries)
        while stack:
            name = self.names[entry := stack.pop()]
            if name in self.passed_over or name in chosen:
                stack += self.callees[entry]
            else:
                found[name].append(entry)
        costs = {name: sum(inside[each] for each in own) for name, own in found.items()}
        ranked = sorted(found, key=lambda name: (-costs[name], name))
        return {
            name: found[name]
            for name in ranked
            if costs[name] >= _LEAST_PHASE and not self._is_helper(name, found[name], is_top)
        }

    def _is_helper(self, name: str, entries: _Entries, is_top: bool) -> bool:
        here = sum(self.with_callees[each] for each in entries)
        below = {self.names[each] for each in self._outermost(entries)} - self.passed_over
        is_rare = sum(self.calls[each] for each in entries) <= _FEW_CALLS
        if here < _NEARLY_ALL * self.cost_of[name]:
            return not is_rare or len(below) < _MANY_FUNCTIONS
        return not (is_top or is_rare or len(below) > _FEW_FUNCTIONS)


def _mere_runners_of_lambdas(graph: CallGraph) -> Iterator[str]:
    """Such as a timer or an error handler, around whatever each of its callers hands it."""
    is_lambda = [bool(_PLUMBING.search(name)) for name in graph.bare]
    callers, calls, lambdas_run = Counter[int](), Counter[int](), Counter[int]()
    for caller, callee, count in zip(graph.callers, graph.callees, graph.calls, strict=True):
        callers[callee] += 1
        calls[callee] += count
        lambdas_run[caller] += count * is_lambda[callee]
    for function, count in calls.items():
        if callers[function] > 1 and count / 2 < lambdas_run[function] <= count:
            yield graph.bare[function]


def _reads_well(name: str) -> bool:
    return len(name) <= _MAX_NAME_LENGTH and not _PLUMBING.search(name)
