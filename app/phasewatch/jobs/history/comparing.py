"""Compares two commits of history, which were not measured side by side."""

from sqlalchemy.orm import Session

from phasewatch.core.comparison import Comparison, compare
from phasewatch.core.records import Note
from phasewatch.core.results import RevisionResult, Unmeasured
from phasewatch.frozen import frozen
from phasewatch.jobs.history.tracking.causes import coincidence
from phasewatch.report.labels import counted
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.shifts import Coincidence
from phasewatch.store.history.snapshots import with_thresholds


@frozen
class StoredComparison:
    comparison: Comparison
    # What a reader must know first.
    cautions: list[Note]


def compare_sides(
    session: Session,
    commits: list[StoredCommit],
    sides: list[RevisionResult],
    functions_kept: int | None,
) -> StoredComparison:
    """A series gets no verdict where something else changed beside the compiler."""
    base, head = with_thresholds(session, commits[0].repository_id, sides)
    testbeds = {each.key: each.testbed for each in head.measurements}
    changed = {
        each.key: Coincidence.TESTBED
        if testbeds[each.key] != each.testbed
        else coincidence(each, *commits)
        for each in base.measurements
        if each.key in testbeds
    }
    judged = [
        each.model_copy(update={"threshold": None}) if changed.get(each.key) else each
        for each in base.measurements
    ]
    base = base.model_copy(update={"measurements": judged})
    comparison = compare(base, head, functions_kept=functions_kept)
    has_rows = any(row.workload for row in comparison.rows)
    one_sided = [
        Unmeasured.model_validate(vars(each) | {"cause": "one-side"})
        for each in (*base.measurements, *head.measurements)
        if each.workload and not each.phase and each.key not in changed
        if each.threshold is not None or not has_rows
    ]
    cautions = _about_the_branch(*commits)
    for kind in Coincidence:
        if totals := sum(why is kind and not key.phase for key, why in changed.items()):
            text = f"The {kind} changed between these commits, so there is no verdict for "
            cautions.append(Note(f"{text}{counted(totals, 'total')}.", f"other-{kind}"))
    return StoredComparison(comparison.model_copy(update={"unmeasured": one_sided}), cautions)


def _about_the_branch(base: StoredCommit, head: StoredCommit) -> list[Note]:
    text = "A force push took the {} off the branch, so this shows two versions, not a change."
    sides = ("base", base), ("head", head)
    notes = [Note(text.format(name), "off-branch") for name, each in sides if each.position is None]
    if not notes and (base.position or 0) > (head.position or 0):
        notes.append(
            Note("The base is newer than the head, so each change is reversed.", "reversed")
        )
    return notes
