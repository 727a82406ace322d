"""Looks for shifts and drift in a repository's history."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import Any

from sqlalchemy.orm import Session

from phasewatch.core.metrics import EXACT_THRESHOLD, Probe, margin_of, metric_named
from phasewatch.core.results import Series
from phasewatch.core.shifts import find_drift, find_shifts, find_steps
from phasewatch.core.verdicts import judge
from phasewatch.jobs.history.steady_values import without_luck
from phasewatch.store.database import Database
from phasewatch.store.history import shifts, snapshots
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.measurements import StoredSeries, context_key, method_of, tools_of
from phasewatch.store.history.shifts import Coincidence, ShiftKind, StoredShift
from phasewatch.store.history.snapshots import CommitValue

# Older shifts are kept as they were found.
RECENT_COMMITS = 1000
_SERIES_AT_ONCE = 200
_VALUES_IN_A_LEVEL = 5
_NOISY_THRESHOLD = 0.02


def analyse(database: Database, repository_id: int, commits: int | None) -> None:
    """Brings the stored shifts of the newest `commits`, or of all, up to date."""
    with database.reading() as session:
        since = snapshots.position_before_last(session, repository_id, commits)
        found = list(_shifts(session, repository_id, since))
    with database.transaction() as session:
        shifts.replace(session, repository_id, found, since)


def has_steps(series: StoredSeries) -> bool:
    """Whether two commits can show a shift: it is exact, or seeds have measured its noise."""
    return series.repeats or series.noise is not None


def margin(series: StoredSeries, level: float) -> float:
    """As for a verdict, a change of no more than this is none."""
    return margin_of(series.metric, level, series.threshold or 0)


def _counts(series: StoredSeries, shift: StoredShift) -> bool:
    return abs(shift.difference) > margin(series, shift.before_value)


def _threshold(series: StoredSeries) -> float:
    usual = EXACT_THRESHOLD if series.repeats else _NOISY_THRESHOLD
    return usual if series.threshold is None else series.threshold


def _shifts(session: Session, repository_id: int, since: int) -> Iterator[StoredShift]:
    totals = snapshots.totals(session, repository_id)
    # By what is measured, each testbed's first and last few values.
    ends: dict[object, list[tuple[StoredSeries, list[CommitValue], list[CommitValue]]]] = {}
    for start in range(0, len(totals), _SERIES_AT_ONCE):
        batch = {each.id: each for each in totals[start : start + _SERIES_AT_ONCE]}
        found = snapshots.values_since(session, repository_id, list(batch), since)
        for id, values in found.items():
            series = batch[id]
            yield from (s for s in _within_testbed(session, series, values) if _counts(series, s))
            kept = 1 if series.repeats else _VALUES_IN_A_LEVEL
            ends.setdefault(series.key, []).append((series, values[:kept], values[-kept:]))
    for testbeds in ends.values():
        testbeds.sort(key=lambda each: each[1][0].position)
        for (_, _, old), (series, new, _) in pairwise(testbeds):
            yield from (s for s in _between_testbeds(series, old, new) if _counts(series, s))


def _within_testbed(
    session: Session, series: StoredSeries, values: Sequence[CommitValue]
) -> Iterator[StoredShift]:
    numbers = without_luck(session, series, values)

    def is_earned(first: int, second: int, threshold: float) -> bool:
        ends = values[first], values[second]
        before, after = (snapshots.stored_value(session, series, each.commit_id) for each in ends)
        if not (before.evidence() or after.evidence()):
            return True
        return judge(before, after, threshold).moved

    if has_steps(series):
        steps = find_steps(numbers, _threshold(series), is_earned)
    else:
        steps = find_shifts(numbers)
    for step in steps:
        before, after = values[step.index - 1], values[step.index]
        luck = before.value - numbers[step.index - 1]
        levels = step.before + luck, step.after + luck
        shift = _shift(series, ShiftKind.STEP, (before, after), *levels)
        shift.coincides_with = _coincidence(session, series, before, after)
        yield shift
    for drift in find_drift(numbers, steps):
        level = median(each.value for each in values[drift.start :][:_VALUES_IN_A_LEVEL])
        first, last = values[drift.start], values[drift.end]
        yield _shift(series, ShiftKind.DRIFT, (first, last), level, level * (1 + drift.change))


def _between_testbeds(
    series: StoredSeries, old: Sequence[CommitValue], new: Sequence[CommitValue]
) -> Iterator[StoredShift]:
    """Testbeds that take turns are separate lines. One that replaces another makes a step."""
    before, after = (median(each.value for each in side) for side in (old, new))
    threshold = _threshold(series)
    if old[-1].position < new[0].position and abs(after - before) > threshold * abs(before):
        shift = _shift(series, ShiftKind.STEP, (old[-1], new[0]), before, after)
        shift.coincides_with = Coincidence.TESTBED
        yield shift


def _shift(
    series: StoredSeries, kind: ShiftKind, ends: Sequence[CommitValue], old: float, new: float
) -> StoredShift:
    commits = {"before_id": ends[0].commit_id, "after_id": ends[1].commit_id}
    return StoredShift(series_id=series.id, kind=kind, before_value=old, after_value=new, **commits)


def _coincidence(
    session: Session, series: StoredSeries, *values: CommitValue
) -> Coincidence | None:
    return coincidence(series, *(session.get_one(StoredCommit, each.commit_id) for each in values))


def coincidence(series: StoredSeries | Series, *commits: StoredCommit) -> Coincidence | None:
    """What differs between two commits for this series, besides the compiler."""
    if len({method_of(each, series) for each in commits}) > 1:
        return Coincidence.CONFIG
    key = context_key(series.derived_from or series.workload, series.variant)
    old, new = ((each.context or {}).get(key, {}) for each in commits)
    if _seeding_changed(series, old, new):
        return Coincidence.CONFIG
    # A commit that starts to use another tool is still to blame.
    before, after = map(tools_of, commits)
    if any(after.get(name, digest) != digest for name, digest in before.items()):
        return Coincidence.TESTBED
    if not old or not new:
        return None
    changed = (kind for kind in (Coincidence.CONFIG, Coincidence.INPUTS) if old[kind] != new[kind])
    return next(changed, None)


def _seeding_changed(series: StoredSeries | Series, *contexts: dict[str, Any]) -> bool:
    """By an upgrade or the config. A commit that starts to use what seeds fix is still to blame."""
    keys = {each.get("repeatable") for each in contexts}
    if len(keys) == 1 or metric_named(series.metric).probe is not Probe.COUNTER:
        return False
    return None not in keys or any(each.get("setup", {}).get(series.subject) for each in contexts)
