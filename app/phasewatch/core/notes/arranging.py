"""Says where a note applies, joins repeats, and finds those that would hold for any change."""

import re
from collections.abc import Iterable, Sequence

from phasewatch.core.records import Note

_WORKLOADS_NAMED = 2
_LOCATED = re.compile(r"(.{1,2000}?\.) \((`.{1,2000})\)")
# Both sides have these, but the report makes no sense without them.
_ALWAYS_NEWS = frozenset({"foreign-code", "phases-changed", "unknown-kind"})
# These are about the project, even where only one side happened to show it.
_ALWAYS_STANDING = frozenset({"no-debug-info", "noisy", "waited"})
# These tell how something was measured, and ask nothing of the reader.
_ROUTINE = frozenset(
    {"set-to-repeat", "took-turns", "set-to-run", "managed-heap", "phases-from-own-run"}
    | {"helper-without-allocator", "traced-total", "per-side-training", "no-peaks-by-phase"}
)


def is_routine(note: Note) -> bool:
    return note.kind in _ROUTINE


def standing_notes(base: Sequence[Note], head: Sequence[Note]) -> list[Note]:
    on_both = set(base) & set(head)
    return [
        note
        for note in dict.fromkeys([*base, *head])
        if note.kind in _ALWAYS_STANDING or (note in on_both and note.kind not in _ALWAYS_NEWS)
    ]


def without_repeats(notes: Iterable[Note]) -> list[Note]:
    """Each sentence once. The parts of a split job each say it of their own workloads."""
    places: dict[tuple[str, str], list[str]] = {}
    for note in dict.fromkeys(notes):
        match = _LOCATED.fullmatch(note)
        own = places.setdefault((match[1] if match else str(note), note.kind), [])
        own += [match[2]] if match else []
    return [
        Note(f"{sentence} ({'; '.join(own)})" if own else sentence, kind)
        for (sentence, kind), own in places.items()
    ]


def located(note: Note, workloads: Sequence[str], only_on: Sequence[str]) -> Note:
    """Adds which workloads it is about and, unless it holds for all, which sides."""
    where = ", ".join(f"`{name}`" for name in workloads[:_WORKLOADS_NAMED])
    if len(workloads) > _WORKLOADS_NAMED:
        where += f" and {len(workloads) - _WORKLOADS_NAMED} more"
    if only_on:
        where += f", on {' and '.join(only_on)} only"
    return Note(f"{note} ({where})", note.kind)
