"""A pattern matches nothing only if it does so in every part of a split job."""

from collections.abc import Sequence

from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.results import RevisionResult


def without_disproved_notes(parts: Sequence[RevisionResult]) -> list[RevisionResult]:
    """`parts` are of one side."""
    details = [each for part in parts for each in part.details if not each.discovered]
    missed = {
        (p, glob) for each in details for p, globs in each.unmatched.items() for glob in globs
    }
    disproved = tuple(
        NoteKind.UNMATCHED_PATTERN.note(glob=glob)
        for phase, glob in missed
        if any(e.matched.get(phase) and glob not in e.unmatched.get(phase, ()) for e in details)
    )
    kept = ([note for note in part.notes if not note.startswith(disproved)] for part in parts)
    return [part.model_copy(update={"notes": own}) for part, own in zip(parts, kept, strict=True)]
