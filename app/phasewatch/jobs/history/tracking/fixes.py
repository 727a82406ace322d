"""Finds the later commit that took a regression back."""

from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy.orm import Session

from phasewatch.core.metrics import worsening
from phasewatch.core.records import grouped
from phasewatch.core.verdicts import Verdict
from phasewatch.store.history import shifts, snapshots
from phasewatch.store.history.marks import TriageState
from phasewatch.store.history.shifts import Coincidence, ShiftKind, StoredShift

# A fix gives back what the regression took, to within this share.
_LEFT_OVER = 0.1


def note_fixes(
    session: Session, recent: Sequence[StoredShift], changed: Sequence[StoredShift]
) -> list[StoredShift]:
    """Returns the shifts whose fix is new, or gone. `recent` has all that follow the `changed`."""
    noted = []
    by_series = grouped(recent, lambda each: each.series_id)
    for series_id, own in grouped(changed, lambda each: each.series_id).items():
        start = min(each.position for each in own)
        later = [each for each in by_series[series_id] if each.position >= start]
        if all(
            each.verdict is Verdict.REGRESSED and not each.fixed_at_id for each in (*own, *later)
        ):
            continue
        is_ours = StoredShift.series_id == series_id
        every = shifts.newest_first(session, own[0].series.repository_id, is_ours)[::-1]
        # One that left the branch may have stood anywhere.
        is_known = all(each.after.position for each in own)
        fixes = dict(_fixes(session, every, start if is_known else None))
        for shift in (each for each in every if each.fixed_at_id != fixes.get(each.id)):
            # Whoever opened it again did not know of this fix.
            if not shift.fixed_at_id and shift.mark and shift.mark.state is TriageState.OPEN:
                shift.mark = None
            shift.fixed_at_id = fixes.get(shift.id)
            session.expire(shift, ["fixed_at"])
            noted.append(shift)
    return noted


def _fixes(
    session: Session, oldest_first: Sequence[StoredShift], start: int | None
) -> Iterator[tuple[int, int]]:
    """Each fixed shift with its commit. What was worked out before the position `start` holds."""
    waiting: list[StoredShift] = []
    for shift in oldest_first:
        if shift.verdict is Verdict.REGRESSED:
            waiting.append(shift)
        elif shift.verdict is Verdict.INCONCLUSIVE:
            # Levels before and after it cannot be compared, unless the work is done again.
            waiting = waiting if shift.coincides_with is Coincidence.WORK_DONE else []
        elif shift.kind is ShiftKind.STEP:
            if start is not None and shift.position < start:
                fixed = [each for each in waiting if each.fixed_at_id == shift.after_id]
            else:
                fixed = _taken_back(session, waiting, shift)
            for each in fixed:
                waiting.remove(each)
                yield each.id, shift.after_id


def _taken_back(
    session: Session, waiting: Sequence[StoredShift], gain: StoredShift
) -> list[StoredShift]:
    """An improvement takes back the regressions whose old level it reaches, or one of its size."""
    undone = [each for each in waiting if _is_back(each, gain)]
    alike = [each for each in waiting if abs(each.difference + gain.difference) <= _slack(each)]
    hidden = {each for each in {*undone, *alike} if not _reaches_its_phase(session, each, gain)}
    undone = [each for each in undone if each not in hidden]
    alike = [each for each in alike if each not in hidden]
    return alike[-1:] if alike and alike[-1] not in undone else undone


def _is_back(regression: StoredShift, later: StoredShift) -> bool:
    left = worsening(later.after_value - regression.before_value, later.series.better)
    return left <= _slack(regression)


def _reaches_its_phase(session: Session, regression: StoredShift, later: StoredShift) -> bool:
    """A gain in another phase hides a regression, and does not fix it."""
    ends = regression.before_id, regression.after_id, later.before_id, later.after_id
    at_ends = snapshots.phases_at(session, regression.series, ends)
    if not all(at_ends):
        return True
    before, after, later_before, later_after = at_ends

    def worse(phase: str, first: Mapping[str, float], second: Mapping[str, float]) -> float:
        return worsening(second.get(phase, 0) - first.get(phase, 0), regression.series.better)

    phase = max(sorted({*before, *after}), key=lambda each: worse(each, before, after))
    half = worse(phase, before, after) / 2
    is_back = worse(phase, before, later_after) <= half
    return is_back or worse(phase, later_after, later_before) >= half


def _slack(regression: StoredShift) -> float:
    size = abs(regression.difference)
    return max(_LEFT_OVER * size, min(regression.series.margin(regression.before_value), size / 2))
