"""The call trees of several revisions, laid over each other."""

from collections.abc import Iterator, Sequence

from phasewatch.core.profiles import Profile
from phasewatch.core.results import RevisionResult
from phasewatch.frozen import frozen

Case = tuple[str, str | None]


@frozen
class MergedTree:
    """Columns with an entry for each path that any side has. A caller comes before its callees."""

    names: list[str]
    callers: list[int | None]
    # By metric, a column for each side. Only the metrics that every side has.
    own: dict[str, list[list[int]]]
    calls: list[list[int]]

    def with_callees(self, metric: str) -> list[list[int]]:
        shape = Profile.model_construct(names=self.names, callers=self.callers)
        sides = (shape.model_copy(update={"costs": {metric: own}}) for own in self.own[metric])
        return [side.with_callees(metric) for side in sides]

    def stack(self, entry: int) -> Iterator[int]:
        """The entry, its caller, and so on outwards."""
        at: int | None = entry
        while at is not None:
            yield at
            at = self.callers[at]


def merge_trees(sides: Sequence[Profile]) -> MergedTree:
    entries: dict[tuple[int | None, str], int] = {}
    places: list[list[int]] = []
    for side in sides:
        own: list[int] = []
        for name, caller in zip(side.names, side.callers, strict=True):
            path = None if caller is None else own[caller], name
            own.append(entries.setdefault(path, len(entries)))
        places.append(own)

    def spread(columns: Sequence[Sequence[int]]) -> list[list[int]]:
        spread_out = [[0] * len(entries) for _ in sides]
        for merged, own_places, column in zip(spread_out, places, columns, strict=True):
            for place, value in zip(own_places, column, strict=False):
                merged[place] += value
        return spread_out

    metrics = [name for name in sides[0].costs if all(name in side.costs for side in sides)]
    return MergedTree(
        names=[name for _, name in entries],
        callers=[caller for caller, _ in entries],
        own={metric: spread([side.costs[metric] for side in sides]) for metric in metrics},
        calls=spread([side.calls for side in sides]),
    )


def profiles_by_case(results: Sequence[RevisionResult]) -> dict[Case, list[Profile]]:
    """Of the cases that every revision counted. One that failed did not cost nothing."""
    sides = [
        {(each.workload, each.variant): each.calls for each in result.details if each.calls.names}
        for result in results
    ]
    shared = (case for case in sides[0] if all(case in side for side in sides))
    return {case: [side[case] for side in sides] for case in shared}


def case_title(case: Case) -> str:
    workload, variant = case
    return f"{workload} [{variant}]" if variant else workload
