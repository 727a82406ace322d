"""The stages of a call tree: the functions that a phase, or `main`, runs one after another."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.structure.forest import Forest, Starts
from phasewatch.core.structure.modules import FEW_CALLS
from phasewatch.core.structure.vocabulary import is_plumbing, says_something

# A share of the compiler's own work.
LEAST_PHASE = 0.015
# A share of one function's cost.
_NEARLY_ALL = 0.9
# A stage that others also run, as parsing does for imports, is rarely called and calls much.
_MANY_FUNCTIONS = 40
_FEW_FUNCTIONS = 5
_MAX_NAME_LENGTH = 200

_Entries = list[int]


class StageFinder:
    def __init__(self, forest: Forest, passed_over: set[str]) -> None:
        """It looks through the functions that are `passed_over`."""
        self.forest, self.passed_over = forest, passed_over

    def stages_of(self, part: str | None, starts: Starts) -> list[str]:
        """The largest first. None stands for all that no phase has."""
        forest = self.forest
        owners = forest.owners(starts)
        inside = forest.summed([c * (o == part) for o, c in zip(owners, forest.own, strict=True)])
        tops = [way.entry for way in forest.ways_in(starts)[part]] if part else []
        below = [e for top in tops for e in forest.callees[top]] if part else forest.callees[None]
        # Loading the program is no part of what `main` wraps.
        size, driver = sum(inside[top] for top in tops), None
        while stages := self._first_stages(below, inside, starts, part is None):
            name, entries = next(iter(stages.items()))
            cost = sum(inside[each] for each in entries)
            if cost < _NEARLY_ALL * size or len(stages) > 1:
                return list(stages)
            # It only wraps the real stages.
            size, driver = cost, name
            below = [each for entry in entries for each in forest.callees[entry]]
        return [driver] if driver and part is None else []

    def is_rarely_called(self, name: str) -> bool:
        entries = zip(self.forest.names, self.forest.calls, strict=True)
        return sum(calls for each, calls in entries if each == name) <= FEW_CALLS

    def _first_stages(
        self, entries: _Entries, inside: Sequence[float], starts: Starts, is_top: bool
    ) -> dict[str, _Entries]:
        """The outermost functions at or below these that could be phases, the largest first."""
        found: dict[str, _Entries] = defaultdict(list)
        stack, seen = list(entries), set(entries)
        while stack:
            name = self.forest.names[entry := stack.pop()]
            if name in self.passed_over or name in starts:
                stack += [each for each in self.forest.callees[entry] if each not in seen]
            else:
                found[name].append(entry)
        costs = {name: sum(inside[each] for each in own) for name, own in found.items()}
        ranked = sorted(found, key=lambda name: (-costs[name], name))
        return {
            name: found[name]
            for name in ranked
            if costs[name] >= LEAST_PHASE and not self._is_helper(name, found[name], is_top)
        }

    def _is_helper(self, name: str, entries: _Entries, is_top: bool) -> bool:
        forest = self.forest
        here = sum(forest.with_callees[each] for each in entries)
        below = {forest.names[each] for each in forest.outermost(entries)} - self.passed_over
        is_rare = sum(forest.calls[each] for each in entries) <= FEW_CALLS
        if here < _NEARLY_ALL * forest.cost_of[name]:
            return not is_rare or len(below) < _MANY_FUNCTIONS
        return not (is_top or is_rare or len(below) > _FEW_FUNCTIONS)


def mere_runners_of_lambdas(graph: CallGraph) -> Iterator[str]:
    """Such as a timer or an error handler, around whatever each of its callers hands it."""
    is_lambda = [is_plumbing(name) for name in graph.bare]
    callers, calls, lambdas_run = Counter[int](), Counter[int](), Counter[int]()
    for caller, callee, count in zip(graph.callers, graph.callees, graph.calls, strict=True):
        callers[callee] += 1
        calls[callee] += count
        lambdas_run[caller] += count * is_lambda[callee]
    for function, count in calls.items():
        if callers[function] > 1 and count / 2 < lambdas_run[function] <= count:
            yield graph.bare[function]


def reads_well(bare_name: str) -> bool:
    return len(bare_name) <= _MAX_NAME_LENGTH and says_something(bare_name)
