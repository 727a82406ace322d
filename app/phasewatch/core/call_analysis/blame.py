"""Hands each function's change in cost up to the function that caused it.

A function that only ran more often passes its change on to those that called it more often. What
its number of calls does not explain stays with it. Work that only moved cancels on the way, and
all that stays adds up to the whole change.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from operator import itemgetter

from phasewatch.core.call_analysis.pairing import BASE, HEAD, Amounts, PairedFunction
from phasewatch.core.records import grouped

# How many times the cost of an average call an added call may have. Where the code is the same,
# even a much dearer call is the doing of its caller.
_TOLERANCE = 30
_TOLERANCE_IF_EDITED = 2
# So that blame cannot circle for ever among functions that call each other.
_LEAST_KEPT = 1e-7
# Those that changed less keep their change. This bounds the equations, whatever a report claims.
_MAX_FOLLOWED = 4000

# What stays with a function: by the callee that it came through, or None for its own code.
Kept = dict[PairedFunction | None, float]
# A callee, one of its callers, the share that goes to it, and the share of that which goes on.
_Route = tuple[int, int, float, float]


def blame(functions: Sequence[PairedFunction]) -> dict[PairedFunction, Kept]:
    numbers = {function: number for number, function in enumerate(functions)}
    largest = set(nlargest(_MAX_FOLLOWED, functions, key=lambda each: abs(each.whole.more_cost)))
    causes = {function: _Cause(function, function in largest) for function in functions}
    kept: dict[PairedFunction, Kept] = defaultdict(lambda: defaultdict(float))
    passed, routes, dead_ends = [], list[_Route](), _dead_ends(causes)
    for function, cause in causes.items():
        own = function.own[HEAD] - function.own[BASE]
        passed.append(own * cause.passes_on(function.own))
        if own != passed[-1]:
            kept[function][None] = own - passed[-1]
        for caller, share in cause.shares.items():
            onward = causes[caller].passes_on(caller.callees[function].calls)
            if caller in dead_ends and not function.is_library:
                onward = 0
            routes.append((numbers[function], numbers[caller], share, onward))
    leaving = _solve(passed, [route for route in routes if route[3]])
    for callee, caller_number, share, onward in routes:
        if amount := leaving[callee] * share * (1 - onward):
            kept[functions[caller_number]][functions[callee]] += amount
    return kept


def _dead_ends(causes: Mapping[PairedFunction, "_Cause"]) -> set[PairedFunction]:
    """The library's functions with none of the compiler's above them, as those that start it."""
    feeders = defaultdict(list)
    ends = {function for function in causes if function.is_library}
    for function in ends:
        for caller in causes[function].shares:
            feeders[caller].append(function)
    reached = [function for function in causes if not function.is_library]
    while reached:
        below = ends.intersection(feeders[reached.pop()])
        ends -= below
        reached += below
    return ends


def _solve(passed: list[float], routes: Sequence[_Route]) -> list[float]:
    """What leaves each function is what it passes on of its own, and of what reaches it."""
    onward_from, waiting_for = grouped(routes, itemgetter(0)), Counter(map(itemgetter(1), routes))
    passed, ready = [*passed], [each for each in onward_from if not waiting_for[each]]
    while ready:
        for callee, caller, share, more in onward_from.pop(ready.pop(), ()):
            passed[caller] += share * more * passed[callee]
            waiting_for[caller] -= 1
            ready += [caller] * (not waiting_for[caller])
    circling = [route for own in onward_from.values() for route in own]
    return _solve_cycles(passed, circling) if circling else passed


def _solve_cycles(passed: list[float], routes: Sequence[_Route]) -> list[float]:
    # To import it takes longer than a small comparison's counts.
    from scipy.sparse import csc_array, identity
    from scipy.sparse.linalg import spsolve

    callees, callers, shares, onward = zip(*routes, strict=True)
    rates = [share * more for share, more in zip(shares, onward, strict=True)]
    flow = csc_array((rates, (callers, callees)), shape=(len(passed), len(passed)))
    return list(map(float, spsolve(identity(len(passed), format="csc") - flow, passed)))


class _Cause:
    """How far a function's callers are behind its change, and which of them."""

    def __init__(self, function: PairedFunction, is_followed: bool) -> None:
        self._function = function
        self._tolerance = _TOLERANCE_IF_EDITED if function.is_edited else _TOLERANCE
        weights = _by_calls(function) if is_followed else {}
        self._by_volume = self._explained_by_volume() if weights else 0.0
        if is_followed and function.is_library and (not weights or self._by_volume < 1 / 2):
            # Nobody edited it, so it was given more to do.
            weights = _by_cost(function) or weights
        total = sum(weights.values())
        self.shares = {caller: weight / total for caller, weight in weights.items()}

    def passes_on(self, part: Sequence[int]) -> float:
        """The share of the change in one part: its own cost, or its calls of one callee."""
        function = self._function
        if not self.shares:
            return 0.0
        if function.is_library or function.is_one_sided:
            return 1 - _LEAST_KEPT
        whole, change = function.whole, part[HEAD] - part[BASE]
        expected = whole.more_calls * part[BASE] / max(whole.calls[BASE], 1)
        if not part[BASE] and not function.is_edited:
            # The same code took a way that it never took before.
            expected = whole.more_calls
        explained = self._tolerance * expected / change if change else 0
        return min(max(explained, self._by_volume, 0), 1 - _LEAST_KEPT)

    def _explained_by_volume(self) -> float:
        """The share of its change, callees included, that lies in calls that came or went."""
        function = self._function
        volume = 0.0
        for edge in function.callers.values():
            before, after = edge.outer_calls
            if not (before and after):
                volume += edge.more_cost
            elif (limit := (after - before) * edge.cost[BASE] / before) * edge.more_cost > 0:
                volume += min(self._tolerance * limit, edge.more_cost, key=abs)
        # Calls that only moved to another caller bring their change in cost along.
        whole = function.whole
        added = whole.outer_calls[HEAD] - whole.outer_calls[BASE]
        came = sum(abs(_more_outer_calls(edge)) for edge in function.callers.values())
        if came > abs(added):
            average = whole.cost[BASE] / max(whole.outer_calls[BASE], 1)
            volume = min(volume, self._tolerance * added * average, key=abs)
        return volume / whole.more_cost if whole.more_cost else 0.0


def _more_outer_calls(edge: Amounts) -> int:
    return edge.outer_calls[HEAD] - edge.outer_calls[BASE]


def _by_calls(function: PairedFunction) -> dict[PairedFunction, float]:
    """The callers that made it run more often, or less, each with a weight."""
    edges = {caller: edge for caller, edge in function.callers.items() if caller is not function}
    net = sum(edge.more_calls for edge in edges.values())
    if net == 0:
        return {}
    sign = 1 if net > 0 else -1
    gained = {caller: n for caller, edge in edges.items() if (n := sign * edge.more_calls) > 0}
    lost = {caller: -n for caller, edge in edges.items() if (n := sign * edge.more_calls) < 0}
    for old, new in _likely_moves(lost, gained):
        moved = min(lost[old], gained[new])
        lost[old] -= moved
        gained[new] -= moved
    whole = function.whole
    average = max(whole.cost) / max(*whole.outer_calls, 1)

    def cost_per_call(edge: Amounts) -> float:
        is_known = edge.more_calls == _more_outer_calls(edge) and sign * edge.more_cost > 0
        return edge.more_cost / edge.more_calls if is_known else max(average, _LEAST_KEPT)

    return {caller: n * cost_per_call(edges[caller]) for caller, n in gained.items() if n}


def _likely_moves(
    lost: dict[PairedFunction, int], gained: dict[PairedFunction, int]
) -> Iterator[tuple[PairedFunction, PairedFunction]]:
    """Callers whose calls went to another: as many of them, or by a change in inlining."""
    by_count = defaultdict(list)
    for caller, count in gained.items():
        by_count[count].append(caller)
    for old in lost:
        if by_count[lost[old]]:
            yield old, by_count[lost[old]].pop()
    for old in (each for each in lost if lost[each]):
        yield from ((old, new) for new in (*old.callers, *old.callees) if new in gained)


def _by_cost(function: PairedFunction) -> dict[PairedFunction, float]:
    change = function.whole.more_cost
    return {
        caller: abs(edge.more_cost)
        for caller, edge in function.callers.items()
        if edge.more_cost * change > 0 and caller is not function
    }
