"""All the kinds of note, against which the config's `report.silence` is checked."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from phasewatch import report
from phasewatch.core.config.placeholders import hint
from phasewatch.core.records import Note
from phasewatch.report.notes import NoteKind, Wording

_WORDED_IN_CORE = ("idle-gate", "matches-differ")


@cache
def known_kinds() -> frozenset[str]:
    """Those of every `*_notes.py` in this folder."""
    for module in iter_modules(report.__path__):
        if module.name.endswith("_notes"):
            import_module(f"{report.__name__}.{module.name}")
    worded = (each.kind for wording in Wording.__subclasses__() for each in wording)
    return frozenset([*_WORDED_IN_CORE, *worded])


def unknown_kinds(kinds: Iterable[str]) -> list[Note]:
    """A note and no error, since a config may be shared with a release that has other kinds."""
    return [
        NoteKind.UNKNOWN_KIND.note(kind=kind, hint=hint(kind, known_kinds()))
        for kind in kinds
        if kind not in known_kinds()
    ]
