"""Per-function counts in Callgrind's format, which KCachegrind and callgrind_annotate open."""

from collections import Counter
from collections.abc import Iterator, Sequence

from phasewatch.core.results import RevisionResult
from phasewatch.report.text_safety import printable


def callgrind_lines(results: Sequence[RevisionResult]) -> Iterator[str]:
    """A flat profile: one event for each revision, and one object for each workload."""
    events = ["Ir"] if len(results) == 1 else ["Base", *_head_events(len(results) - 1)]
    cases: dict[str, list[Counter[str]]] = {}
    for number, result in enumerate(results):
        for each in result.details:
            title = f"{each.workload} [{each.variant}]" if each.variant else each.workload
            cases.setdefault(title, [Counter() for _ in results])[number] = each.calls.by_function()
    totals = [
        sum(sides[number].total() for sides in cases.values()) for number in range(len(results))
    ]
    yield from ("# callgrind format", "version: 1", "creator: phasewatch", "positions: line")
    for event, result in zip(events, results, strict=True):
        yield f"event: {event} : Instructions {printable(result.revision.short_name)}".rstrip()
    yield f"events: {' '.join(events)}"
    yield f"summary: {' '.join(map(str, totals))}"
    # Every name gets a number, or one that starts with "(1)" would be taken for a reference.
    functions_written = 0
    for number, (title, sides) in enumerate(cases.items(), start=1):
        yield from ("", f"ob=({number}) {printable(title)}", f"fl=({number}) {printable(title)}")
        for name in sorted(set().union(*sides)):
            functions_written += 1
            yield f"fn=({functions_written}) {printable(name)}"
            yield f"0 {' '.join(str(side[name]) for side in sides)}"


def _head_events(count: int) -> list[str]:
    return ["Head"] if count == 1 else [f"Head{number}" for number in range(1, count + 1)]
