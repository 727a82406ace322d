"""The few calls that explain how a metric changed from a base to a head."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from phasewatch.core.call_analysis.blame import Kept, blame
from phasewatch.core.call_analysis.pairing import (
    BASE,
    HEAD,
    Amounts,
    PairedFunction,
    paired,
)
from phasewatch.core.call_analysis.renames import renames
from phasewatch.core.calls.findings import Cause, GuiltyPath
from phasewatch.core.profiles import Profile
from phasewatch.core.records import grouped

PATHS_PER_METRIC = 3
LEAST_SHARE = 0.1
# Of a function's change, for one caller or callee to stand for it.
_MOST = 0.8
# How well a rise in one function must match a fall in another, to be the same work.
_SAME_WORK = 0.03


def guilty_paths(
    base: Profile, head: Profile, metrics: Sequence[str], touched: Collection[str] = ()
) -> list[GuiltyPath]:
    """The most telling first. `touched` names the functions that the diff is known to touch."""
    if base.graph is None or head.graph is None:
        return []
    renamed, found = renames(base.graph, head.graph), list[GuiltyPath]()
    for metric in (each for each in metrics if each in base.graph.own and each in head.graph.own):
        functions = paired(base.graph, head.graph, renamed, metric, touched)
        found += _paths(functions, _TreeChange(base, head, renamed, metric), metric)
    return found[:1] + sorted(found[1:], key=lambda path: -min(path.share, 1))


class _TreeChange:
    def __init__(
        self, base: Profile, head: Profile, renamed: Mapping[str, str], metric: str
    ) -> None:
        # Both trees as one: a path is the number of its caller's path, and a name.
        self._numbers: dict[tuple[int | None, str], int] = {}
        self._change: Counter[int] = Counter()
        for tree, names, sign in ((base, renamed, -1), (head, {}, 1)):
            numbers: list[int] = []
            for name, caller, cost in zip(
                tree.names, tree.callers, tree.with_callees(metric), strict=True
            ):
                key = None if caller is None else numbers[caller], names.get(name, name)
                numbers.append(self._numbers.setdefault(key, len(self._numbers)))
                self._change[numbers[-1]] += sign * cost

    def path_to(self, name: str, sign: int) -> list[str]:
        """That on which the function changed most."""
        keys = list(self._numbers)
        own = (number for number, key in enumerate(keys) if key[1] == name)
        number = max(own, key=lambda each: sign * self._change[each], default=None)
        path = []
        while number is not None:
            number, step = keys[number]
            path.append(step)
        return path[::-1] or [name]


def _paths(
    functions: Sequence[PairedFunction], tree: _TreeChange, metric: str
) -> Iterator[GuiltyPath]:
    total = sum(each.own[HEAD] - each.own[BASE] for each in functions)
    if total == 0:
        return
    sign, by_name = (1 if total > 0 else -1), {each.name: each for each in functions}
    kept = blame(functions)
    net = {function: sum(parts.values()) for function, parts in kept.items()}
    ranked = sorted(net, key=lambda each: -sign * net[each])
    falls = [net[each] for each in ranked[-PATHS_PER_METRIC:] if not each.is_edited]
    groups = grouped(ranked, lambda each: _grown_out_of(each, kept[each], sign) or each)
    explained = {culprit: sum(net[each] for each in group) for culprit, group in groups.items()}
    for culprit in sorted(explained, key=lambda each: -sign * explained[each])[:PATHS_PER_METRIC]:
        function, amount = groups[culprit][0], explained[culprit]
        last = _largest_part(kept[function], sign) if function.is_library else function
        if amount / total < LEAST_SHARE or last is None or last.is_library:
            continue
        if not function.is_edited and any(_is_same_work(net[function], each) for each in falls):
            continue
        way = _from_main([by_name[name] for name in tree.path_to(last.name, sign)])
        if function.is_library:
            # Such as a script's top level, or a static constructor.
            changed, amounts = last, function.callees[last]
            cause = _cause_of(amounts, sign)
        else:
            changed, way, cause, amounts = _story(way, kept[function], sign)
        if culprit is not function:
            changed, way, cause = culprit, [*way[: way.index(function) + 1], culprit], "cost"
            cost = culprit.whole.cost[HEAD]
            amounts = replace(culprit.whole, cost=[max(cost - round(amount), 0), cost])
        yield GuiltyPath(
            path=[each.name for each in way],
            metric=metric,
            base=amounts.cost[BASE],
            head=amounts.cost[HEAD],
            base_calls=amounts.calls[BASE],
            head_calls=amounts.calls[HEAD],
            cause=cause,
            changed=changed.name,
            new=[each.name for each in way if not each.ran[BASE] and each is not culprit],
            explains=round(amount),
            share=amount / total,
        )


def _largest_part(kept: Kept, sign: int) -> PairedFunction | None:
    return max(kept, key=lambda each: sign * kept[each])


def _is_same_work(rise: float, fall: float) -> bool:
    """The growth of a table lands in whichever function happens to run."""
    return abs(rise + fall) < _SAME_WORK * abs(rise)


def _from_main(way: Sequence[PairedFunction]) -> list[PairedFunction]:
    """Without what starts a program. In Rust and D, that includes a `main` before the real one."""
    own = [number for number, each in enumerate(way) if not each.is_library]
    is_shim = way[own[0]].name == "main" and own[1:] and way[own[1]].name.endswith("main")
    return list(way[own[1] if is_shim and own[1] > own[0] + 1 else own[0] :])


def _grown_out_of(function: PairedFunction, kept: Kept, sign: int) -> PairedFunction | None:
    """A callee that used to be inlined here, until the diff made it larger."""
    callee = _largest_part(kept, sign)
    is_new_and_touched = callee and not callee.ran[BASE] and callee.is_touched
    is_untouched = not (function.is_touched or function.is_library)
    return callee if is_new_and_touched and is_untouched else None


def _story(
    way: list[PairedFunction], kept: Kept, sign: int
) -> tuple[PairedFunction, list[PairedFunction], Cause, Amounts]:
    """`way` ends in the function that `kept` stayed with."""
    function, callee = way[-1], _largest_part(kept, sign)
    # A callee that took over work from its caller, or handed it back, is no finding.
    if callee is None or sign * kept[callee] > 2 * sign * sum(kept.values()):
        return _dearer_calls(way)
    edge = function.callees[callee]
    way = [*way, callee]
    if callee.is_one_sided and not callee.is_library:
        inner = max(callee.callees.items(), key=lambda each: sign * each[1].more_cost, default=None)
        if inner and sign * inner[1].more_cost > _MOST * sign * callee.whole.more_cost > 0:
            way, edge = [*way, inner[0]], inner[1]
    return function, way, _cause_of(edge, sign), edge


def _cause_of(edge: Amounts, sign: int) -> Cause:
    if not all(edge.calls):
        return "new" if edge.calls[HEAD] else "gone"
    return "calls" if sign * edge.more_calls > 0 else "cost"


def _dearer_calls(
    way: list[PairedFunction],
) -> tuple[PairedFunction, list[PairedFunction], Cause, Amounts]:
    function = way[-1]
    edge = function.callers.get(way[-2]) if len(way) > 1 else None
    if not (edge and all(edge.calls)) or edge.more_cost / (function.whole.more_cost or 1) < _MOST:
        return function, way, "cost", function.whole
    # The same code is dearer for one caller alone, so that one gave it more to do.
    is_shared = sum(each is not function for each in function.callers) > 1
    by_caller = not function.is_edited and (way[-2].is_edited or is_shared)
    return way[-2] if by_caller and not way[-2].is_library else function, way, "cost", edge
