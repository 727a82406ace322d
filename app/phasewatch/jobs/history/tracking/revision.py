"""Revises the stored shifts by what a search saw. A shift keeps its row wherever it moves."""

from collections.abc import Iterator, Sequence

from sqlalchemy.orm import Session

from phasewatch.core.records import grouped
from phasewatch.jobs.history.tracking.seen import SeenShift, overlap
from phasewatch.store.history import measurements
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.shifts import ShiftKind, StoredShift, Withdrawal


def revise(
    session: Session, stored: Sequence[StoredShift], seen: Sequence[SeenShift], since: int
) -> list[StoredShift]:
    """Returns those that are new or changed. What lies before the position `since` is settled."""
    changed = []
    old = grouped(stored, lambda each: (each.series_id, each.kind, each.difference > 0))
    new = grouped(seen, lambda each: (each.series.id, each.kind, each.difference > 0))
    for key in {**old, **new}:
        own = old.get(key, [])
        marked = [(e.suspects.positions, e.mark_id) for e in own if e.mark_id and not e.withdrawn]
        for shift, found in _pairs(own, new.get(key, [])):
            is_recent = shift is not None and (shift.position >= since or _has_left(shift))
            if shift and not found:
                if is_recent and _withdraw(session, shift):
                    changed.append(shift)
            elif found and (is_recent or found.position >= since):
                row = shift or _new(found, marked)
                if _update(row, found):
                    session.add(row)
                    changed.append(row)
    session.flush()
    for shift in changed:
        session.expire(shift, ["before", "after", "surely_before", "surely_after"])
    return changed


def _has_left(shift: StoredShift) -> bool:
    return shift.after.position is None


def _pairs(
    stored: Sequence[StoredShift], seen: Sequence[SeenShift]
) -> Iterator[tuple[StoredShift | None, SeenShift | None]]:
    """Of one series, kind and direction. Most have not moved, and only the rest are searched."""
    free = dict(enumerate(seen))
    at = {each.ends[1].commit_id: n for n, each in free.items()}
    moved = []
    for shift in sorted(stored, key=lambda each: bool(each.withdrawn)):
        same = free.get(at.get(shift.after_id, -1))
        if same and same.ends[0].commit_id == shift.before_id and not shift.withdrawn:
            yield shift, free.pop(at[shift.after_id])
        else:
            moved.append(shift)
    fitting = sorted(
        (bool(shift.withdrawn), _misfit(shift, found), shift.id, n)
        for shift in moved
        for n, found in free.items()
        if _may_be(shift, found)
    )
    left = {each.id: each for each in moved}
    for *_, id, n in fitting:
        if id in left and n in free:
            yield left.pop(id), free.pop(n)
    yield from ((each, None) for each in left.values())
    yield from ((None, each) for each in free.values())


def _may_be(shift: StoredShift, found: SeenShift) -> bool:
    if _has_left(shift):
        # A drift outlives the commit that happened to be its last.
        first = shift.before.position
        return shift.kind is ShiftKind.DRIFT and first == found.ends[0].position
    is_near = shift.position in found.reach and not shift.withdrawn
    return is_near or bool(overlap(shift.suspects.positions, found.suspects))


def _misfit(shift: StoredShift, found: SeenShift) -> float:
    """Of the steps into which a bisection splits one, the largest goes on as that one."""
    if shift.kind is ShiftKind.DRIFT:
        return abs((shift.before.position or 0) - found.ends[0].position)
    return abs(shift.position - found.position) if found.reach else -found.size


def _new(found: SeenShift, marked: Sequence[tuple[range, int]]) -> StoredShift:
    """One that proves to be a part of a marked step has its mark."""
    is_exact_step = found.kind is ShiftKind.STEP and not found.reach
    marks = (id for suspects, id in marked if is_exact_step and found.position in suspects)
    return StoredShift(series_id=found.series.id, kind=found.kind, mark_id=next(marks, None))


def _update(shift: StoredShift, found: SeenShift) -> bool:
    sure: Sequence[int | None]
    sure = [e.commit_id for e in found.sure_ends] if found.sure_ends else (None, None)
    columns = {
        "before_id": found.ends[0].commit_id,
        "after_id": found.ends[1].commit_id,
        "surely_before_id": sure[0],
        "surely_after_id": sure[1],
        "before_value": found.before_value,
        "after_value": found.after_value,
        "coincides_with": found.coincides_with,
        "withdrawn": None,
    }
    differing = {name: value for name, value in columns.items() if getattr(shift, name) != value}
    for name, value in differing.items():
        setattr(shift, name, value)
    return bool(differing)


def _withdraw(session: Session, shift: StoredShift) -> bool:
    was = shift.withdrawn
    if _has_left(shift):
        shift.withdrawn = Withdrawal.OFF_BRANCH
    elif was in (None, Withdrawal.OFF_BRANCH):
        is_back = _is_taken_back(session, shift)
        shift.withdrawn = Withdrawal.TAKEN_BACK if is_back else Withdrawal.UNCONFIRMED
    return shift.withdrawn is not was


def _is_taken_back(session: Session, shift: StoredShift) -> bool:
    series = shift.series
    if shift.kind is ShiftKind.DRIFT or not series.has_steps:
        return False
    later = StoredCommit.position >= shift.position
    values = measurements.points(session, series.repository_id, [series.id], later, limit=2)
    return len(values) == 2 and abs(values[1].value - values[0].value) > abs(shift.difference) / 2
