"""Which functions a workload's cost went to, and which of them changed."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeVar

from pydantic import Field

from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.records import Record, Text, all_storable

# Innermost parentheses that follow a name, unlike "(anonymous namespace)" and Go's ".(*T)".
_PARAMETERS = re.compile(r"(?<=[^\s:(,<.])\([^()]*\)")
_MAX_NESTING = 8
_Cost = TypeVar("_Cost", int, float)


class Profile(Record):
    """A tree of calls, as columns with one entry for each call. A flat list has depth one."""

    names: list[str] = []
    # The entry of each one's caller, which comes before it. None at the top.
    callers: list[int | None] = []
    # By metric, each one's own cost, without that of its callees.
    costs: dict[str, list[int]] = {}
    # False once it is cut short: a function that it lacks may still have run.
    complete: bool = True
    # The rest is for a recorded tree. In that, a recursive call joins the call that is running,
    # very small calls are their caller's own cost, and `peak-heap` is what was live at the peak.
    calls: list[int] = []
    # Each function's own instructions, which such a tree no longer tells.
    exact: dict[str, int] = {}
    graph: CallGraph | None = Field(None, exclude=True)

    @property
    def is_tree(self) -> bool:
        return bool(self.calls)

    def with_callees(self, metric: str = "instructions") -> list[int]:
        """Each entry's cost with that of all below it."""
        return summed_to_callers(self.costs.get(metric) or [0] * len(self.names), self.callers)

    @classmethod
    def flat(cls, instructions: Mapping[str, int], *, complete: bool = True) -> "Profile":
        names, costs = all_storable(list(instructions)), {"instructions": [*instructions.values()]}
        callers: list[int | None] = [None] * len(names)
        return cls.model_construct(names=names, callers=callers, costs=costs, complete=complete)

    def by_function(self, metric: str = "instructions") -> Counter[str]:
        """Each function's own cost, whoever called it."""
        if self.exact and metric == "instructions":
            return Counter(self.exact)
        costs = self.costs.get(metric, ())
        summed = Counter(dict(zip(self.names, costs, strict=False)))
        if len(summed) < len(costs):
            summed.clear()
            for name, cost in zip(self.names, costs, strict=True):
                summed[name] += cost
        return summed


class FunctionChange(Record):
    """A function's own instructions. It did not run on a side that has None."""

    name: Text
    base: int | None
    head: int | None

    @property
    def difference(self) -> int:
        return (self.head or 0) - (self.base or 0)


def trimmed(sides: Sequence[Profile], shown: int, alone: int) -> list[Profile]:
    """Several sides keep the same functions: the `shown` largest and most changed.

    A lone one keeps its `alone` largest, since nobody knows yet what it will be compared with.
    """
    costs = [each.by_function() for each in sides]
    if len(costs) == 1:
        kept = dict(costs[0].most_common(max(shown, alone)))
        return [Profile.flat(kept, complete=len(kept) == len(costs[0]))]
    rankings = [*costs, *((each - costs[0]) + (costs[0] - each) for each in costs)]
    names = {name for each in rankings for name, _ in each.most_common(shown)}
    return [Profile.flat({name: each[name] for name in each if name in names}) for each in costs]


def profile_changes(base: Profile, head: Profile, limit: int | None) -> list[FunctionChange]:
    """Only a complete profile can show that a function did not run."""
    if base.complete and head.complete:
        return function_changes(base.by_function(), head.by_function(), limit)
    changes = function_changes(base.by_function(), head.by_function())
    known = (each for each in changes if base.complete or each.base is not None)
    return [each for each in known if head.complete or each.head is not None][:limit]


def function_changes(
    base: Mapping[str, int], head: Mapping[str, int], limit: int | None = None
) -> list[FunctionChange]:
    """The largest change first. Empty unless both sides have their functions counted."""
    if not base or not head:
        return []
    # A function whose signature changed is one function, not a removed and a new one.
    removed, added = (
        {name: without_parameters(name) for name in one if name not in other}
        for one, other in ((base, head), (head, base))
    )
    on_both = set(removed.values()) & set(added.values())
    renamed = {name: short for name, short in (removed | added).items() if short in on_both}
    before, after = dict(base), dict(head)
    for counts in (before, after):
        for name in renamed.keys() & counts.keys():
            count = counts.pop(name)
            counts[renamed[name]] = counts.get(renamed[name], 0) + count
    changed = {name for name, _ in before.items() ^ after.items()}
    ranked = sorted(
        changed, key=lambda name: (-abs(after.get(name, 0) - before.get(name, 0)), name)
    )
    return [
        FunctionChange(name=name, base=before.get(name), head=after.get(name))
        for name in ranked[:limit]
    ]


def without_parameters(name: str) -> str:
    for _ in range(_MAX_NESTING):
        name, removed = _PARAMETERS.subn("", name)
        if not removed:
            break
    return name


def callees_by_caller(callers: Sequence[int | None]) -> dict[int | None, list[int]]:
    """The entries below each one of a tree, which for a leaf are none. None stands for the top."""
    callees = defaultdict[int | None, list[int]](list)
    for entry, caller in enumerate(callers):
        callees[caller].append(entry)
    return callees


def summed_to_callers(own: Sequence[_Cost], callers: Sequence[int | None]) -> list[_Cost]:
    """For a tree in which each entry comes after its caller."""
    costs = list(own)
    for entry in reversed(range(len(costs))):
        if (caller := callers[entry]) is not None:
            costs[caller] += costs[entry]
    return costs
