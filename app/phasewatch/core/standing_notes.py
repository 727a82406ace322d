"""Tells the notes that would hold for any change from those that are news about this one."""

from collections.abc import Sequence

from phasewatch.core.records import Note

# Both sides have these, but the report makes no sense without them.
ALWAYS_NEWS = frozenset({"foreign-code", "phases-changed", "unknown-kind"})
# These are about the project, even where only one side happened to show it.
ALWAYS_STANDING = frozenset({"no-debug-info", "noisy", "waited"})


def standing_notes(base: Sequence[Note], head: Sequence[Note]) -> list[Note]:
    on_both = set(base) & set(head)
    return [
        note
        for note in dict.fromkeys([*base, *head])
        if note.kind in ALWAYS_STANDING or (note in on_both and note.kind not in ALWAYS_NEWS)
    ]
