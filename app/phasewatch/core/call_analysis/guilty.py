"""The few calls that explain how a metric changed from a base to a head."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from phasewatch.core.call_analysis.blame import Kept, blame
from phasewatch.core.call_analysis.edits import Edits, SourceEdit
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
from phasewatch.frozen import frozen

PATHS_PER_METRIC = 3
LEAST_SHARE = 0.1
# Of the base's whole cost, for a slowdown to be named beside a larger gain.
_LARGE_SLOWDOWN = 0.01
# Of a function's change, for one caller or callee to stand for it.
_MOST = 0.8
# How well a rise in one function must match a fall in another, to be the same work.
_SAME_WORK = 0.03


def guilty_paths(
    base: Profile, head: Profile, metrics: Sequence[str], edits: Edits | None = None
) -> list[GuiltyPath]:
    """The most telling first."""
    if base.graph is None or head.graph is None:
        return []
    renamed, edits, found = renames(base.graph, head.graph), edits or Edits(), list[GuiltyPath]()
    for metric in (each for each in metrics if each in base.graph.own and each in head.graph.own):
        functions = paired(base.graph, head.graph, renamed, metric, edits.touched)
        found += _Findings(functions, _TreeChange(base, head, renamed, metric), metric, edits)
    # A slowdown that a gain hides is as telling as any.
    return found[:1] + sorted(found[1:], key=lambda each: -each.share if 0 < each.share < 1 else -1)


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


@frozen
class _Story:
    changed: PairedFunction
    way: list[PairedFunction]
    cause: Cause
    amounts: Amounts


class _Findings:
    """Of one metric."""

    def __init__(
        self, functions: Sequence[PairedFunction], tree: _TreeChange, metric: str, edits: Edits
    ) -> None:
        self._tree, self._metric, self._edits = tree, metric, edits
        self._by_name = {each.name: each for each in functions}
        self._whole = sum(each.own[BASE] for each in functions)
        self._total = sum(each.own[HEAD] for each in functions) - self._whole
        self._kept = blame(functions) if self._total else {}
        self._net = {function: sum(parts.values()) for function, parts in self._kept.items()}

    def __iter__(self) -> Iterator[GuiltyPath]:
        if not self._total:
            return
        sign = 1 if self._total > 0 else -1
        found = list(self._largest(sign, abs(self._total) * LEAST_SHARE))
        # The effect of a single edit may be spread thinly, and it is still worth naming.
        yield from found if found or not self._edits.only_one else islice(self._largest(sign, 1), 1)
        if sign < 0:
            least = max(self._whole * _LARGE_SLOWDOWN, 1)
            hidden = [*self._largest(1, least), *self._added_calls(least)]
            yield from sorted(hidden, key=lambda each: -each.explains)[:1]

    def _added_calls(self, least: float) -> Iterator[GuiltyPath]:
        """Of edited functions. Blame cancels them if a gain spares more calls of the callee."""
        for function in self._by_name.values():
            whole = function.whole
            if not function.is_touched or function.is_one_sided or whole.more_calls > 0:
                continue
            for callee, edge in function.callees.items():
                amount = min(edge.more_cost, whole.more_cost)
                others = (each.more_cost for each in callee.callers.values())
                if amount < least or edge.more_calls <= 0 or not callee.ran[BASE]:
                    continue
                has_moved = any(_is_same_work(edge.more_cost, each) for each in others)
                if not (has_moved or function.is_library):
                    way = [*self._way_to(function, 1), callee]
                    story = _Story(function, way, _cause_of(edge, 1), edge)
                    yield self._with_edit(self._told(story, amount), story)

    def _largest(self, sign: int, least: float) -> Iterator[GuiltyPath]:
        net, is_against = self._net, sign * self._total < 0
        ranked = sorted(net, key=lambda each: -sign * net[each])
        opposite = [each for each in ranked[-PATHS_PER_METRIC:] if is_against or not each.is_edited]
        groups = grouped(ranked, lambda each: self._culprit_for(each, sign))
        explained = {culprit: sum(net[each] for each in group) for culprit, group in groups.items()}
        for culprit in sorted(explained, key=lambda e: -sign * explained[e])[:PATHS_PER_METRIC]:
            function, amount = groups[culprit][0], explained[culprit]
            may_have_moved = is_against or not function.is_edited
            has_moved = any(_is_same_work(net[function], net[each]) for each in opposite)
            if sign * amount < least or (may_have_moved and has_moved):
                continue
            if path := self._path(culprit, groups[culprit], amount, sign):
                yield path

    def _culprit_for(self, function: PairedFunction, sign: int) -> PairedFunction | SourceEdit:
        """An edited function answers for all those that it is inlined into, or used to be."""
        kept = self._kept[function]
        if function.is_library:
            return function
        callee = _callee_behind(kept, sign)
        by_calls = bool(callee and sign * function.callees[callee].more_calls > 0)
        parts = [callee.name if callee else None]
        if not callee and self._metric != "instructions":
            # What it allocates, or asks of the kernel, shows as instructions of the library's.
            parts += [each.name for each in function.callees if each.is_library]
        inlined = self._edits.inlined_cause(function.name, parts, sign, by_calls=by_calls)
        return inlined or _grown_out_of(function, kept, sign) or function

    def _path(
        self,
        culprit: PairedFunction | SourceEdit,
        group: list[PairedFunction],
        amount: float,
        sign: int,
    ) -> GuiltyPath | None:
        function = group[0]
        last = _largest_part(self._kept[function], sign) if function.is_library else function
        if last is None or last.is_library:
            return None
        way = self._way_to(last, sign)
        if function.is_library:
            # Such as a script's top level, or a static constructor.
            story = _Story(
                last, way, _cause_of(function.callees[last], sign), function.callees[last]
            )
        elif isinstance(culprit, PairedFunction) and culprit is not function:
            cost = culprit.whole.cost[HEAD]
            amounts = replace(culprit.whole, cost=[max(cost - round(amount), 0), cost])
            story = _Story(culprit, [*way, culprit], "cost", amounts)
        else:
            story = _story(way, self._kept[function], sign)
        path = self._told(story, amount, culprit)
        if not isinstance(culprit, SourceEdit):
            return self._with_edit(path, story)
        hosts = sum(sign * self._net[each] > 0 for each in group)
        names = [*path.path[: len(way)], culprit.name, *path.path[len(way) :]]
        inlined = {"path": names, "changed": culprit.name, "inlined_in": hosts}
        return path.model_copy(update=inlined | _place_of(culprit))

    def _way_to(self, function: PairedFunction, sign: int) -> list[PairedFunction]:
        return _from_main([self._by_name[name] for name in self._tree.path_to(function.name, sign)])

    def _told(self, story: _Story, amount: float, not_new: object = None) -> GuiltyPath:
        return GuiltyPath(
            path=[each.name for each in story.way],
            metric=self._metric,
            base=story.amounts.cost[BASE],
            head=story.amounts.cost[HEAD],
            base_calls=story.amounts.calls[BASE],
            head_calls=story.amounts.calls[HEAD],
            cause=story.cause,
            changed=story.changed.name,
            new=[each.name for each in story.way if not each.ran[BASE] and each is not not_new],
            explains=round(amount),
            share=amount / self._total,
        )

    def _with_edit(self, path: GuiltyPath, story: _Story) -> GuiltyPath:
        if edit := self._edits.nearest(story.changed, story.way):
            return path.model_copy(update={"edit": edit.name} | _place_of(edit))
        own = (each for each in self._edits.functions if story.changed.name in each.own)
        return path.model_copy(update=next(map(_place_of, own), {}))


def _place_of(edit: SourceEdit) -> dict[str, object]:
    return {"file": edit.file, "line": edit.line}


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


def _callee_behind(kept: Kept, sign: int) -> PairedFunction | None:
    callee = _largest_part(kept, sign)
    # A callee that took over work from its caller, or handed it back, is no finding.
    return None if sign * kept[callee] > 2 * sign * sum(kept.values()) else callee


def _story(way: list[PairedFunction], kept: Kept, sign: int) -> _Story:
    """`way` ends in the function that `kept` stayed with."""
    function, callee = way[-1], _callee_behind(kept, sign)
    if callee is None:
        return _dearer_calls(way, sign)
    edge = function.callees[callee]
    way = [*way, callee]
    if callee.is_one_sided and not callee.is_library:
        inner = max(callee.callees.items(), key=lambda each: sign * each[1].more_cost, default=None)
        if inner and sign * inner[1].more_cost > _MOST * sign * callee.whole.more_cost > 0:
            way, edge = [*way, inner[0]], inner[1]
    return _Story(function, way, _cause_of(edge, sign), edge)


def _cause_of(edge: Amounts, sign: int) -> Cause:
    if sign * edge.more_calls <= 0:
        return "cost"
    return "calls" if all(edge.calls) else "new" if edge.calls[HEAD] else "gone"


def _dearer_calls(way: list[PairedFunction], sign: int) -> _Story:
    function = way[-1]
    if sign * function.whole.more_cost <= 0 < sign * (function.own[HEAD] - function.own[BASE]):
        # Its callees went the other way, and further.
        return _Story(function, way, "own", replace(function.whole, cost=function.own))
    edge = function.callers.get(way[-2]) if len(way) > 1 else None
    if not (edge and all(edge.calls)) or edge.more_cost / (function.whole.more_cost or 1) < _MOST:
        return _Story(function, way, "cost", function.whole)
    # The same code is dearer for one caller alone, so that one gave it more to do.
    is_shared = sum(each is not function for each in function.callers) > 1
    by_caller = not function.is_edited and (way[-2].is_edited or is_shared)
    return _Story(way[-2] if by_caller and not way[-2].is_library else function, way, "cost", edge)
