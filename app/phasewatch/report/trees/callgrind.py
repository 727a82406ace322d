"""Functions and their calls in Callgrind's format, for KCachegrind and callgrind_annotate."""

from collections import Counter
from collections.abc import Iterator, Sequence

from phasewatch.core.calls.graph import OUTSIDE
from phasewatch.core.profiles import Profile
from phasewatch.core.results import RevisionResult
from phasewatch.report.text_safety import printable
from phasewatch.report.trees.merged import case_title

# By caller and callee: the number of calls, and each side's instructions in them.
_Edges = dict[str, dict[str, tuple[int, list[int]]]]


def callgrind_lines(results: Sequence[RevisionResult]) -> Iterator[str]:
    """One event for each revision, and one object for each workload."""
    events = ["Ir"] if len(results) == 1 else ["Base", *_head_events(len(results) - 1)]
    cases: dict[str, list[Profile]] = {}
    for number, result in enumerate(results):
        for each in result.details:
            title = case_title((each.workload, each.variant))
            cases.setdefault(title, [Profile() for _ in results])[number] = each.calls
    own = {title: [side.by_function() for side in sides] for title, sides in cases.items()}
    totals = [sum(sides[n].total() for sides in own.values()) for n in range(len(results))]
    yield from ("# callgrind format", "version: 1", "creator: phasewatch", "positions: line")
    for event, result in zip(events, results, strict=True):
        yield f"event: {event} : Instructions {printable(result.revision.short_name)}".rstrip()
    yield f"events: {' '.join(events)}"
    yield f"summary: {' '.join(map(str, totals))}"
    numbers: dict[str, int] = {}
    for number, (title, sides) in enumerate(cases.items(), start=1):
        yield from ("", f"ob=({number}) {printable(title)}", f"fl=({number}) {printable(title)}")
        yield from _functions(own[title], _edges(sides), number, numbers)


def _functions(
    own: Sequence[Counter[str]], edges: _Edges, case: int, numbers: dict[str, int]
) -> Iterator[str]:
    def named(name: str) -> str:
        # Every name gets a number, or one that starts with "(1)" would be taken for a reference.
        # KCachegrind ties a number to the object that first had it, so no two cases share one.
        key = f"{case} {name}"
        if key in numbers:
            return f"({numbers[key]})"
        numbers[key] = len(numbers) + 1
        return f"({numbers[key]}) {printable(name).strip() or '?'}"

    for name in sorted(set(edges).union(*own)):
        yield f"fn={named(name)}"
        yield f"0 {' '.join(str(side[name]) for side in own)}"
        for callee, (calls, costs) in edges.get(name, {}).items():
            yield from (f"cfn={named(callee)}", f"calls={calls} 0")
            yield f"0 {' '.join(map(str, costs))}"


def _edges(sides: Sequence[Profile]) -> _Edges:
    """The format has room for one number of calls: that of the last side to make the call."""
    edges: _Edges = {}
    for number, side in enumerate(sides):
        if (graph := side.graph) is None:
            continue
        columns = graph.callers, graph.callees, graph.calls, graph.costs["instructions"]
        for caller, callee, calls, cost in zip(*columns, strict=True):
            # Readers take a call that was made 0 times for the caller's own cost.
            if calls and graph.names[callee] != OUTSIDE:
                callees = edges.setdefault(graph.names[caller], {})
                _, costs = callees.get(graph.names[callee], (0, [0] * len(sides)))
                costs[number] += cost
                callees[graph.names[callee]] = calls, costs
    return edges


def _head_events(count: int) -> list[str]:
    return ["Head"] if count == 1 else [f"Head{number}" for number in range(1, count + 1)]
