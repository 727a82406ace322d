"""Which commit a step belongs to, and whether the compiler's speed is its cause."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy.orm import Session

from phasewatch.core.giving_up import is_emptied, sign_of_giving_up
from phasewatch.core.metrics import Probe, metric_named
from phasewatch.core.records import grouped
from phasewatch.core.results import Series, Subject
from phasewatch.jobs.history.tracking.seen import Ends, SeenShift
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.measurements import (
    StoredSeries,
    binary_at,
    context_key,
    method_of,
    produced_at,
    tools_of,
)
from phasewatch.store.history.shifts import Coincidence, ShiftKind

# A count explains a noisy step only if it moved by at least this share of that.
_EXPLAINS = 0.1


class _Commits(dict[int, StoredCommit]):
    """A session forgets the rows that nobody holds, and a commit's context is large."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def __missing__(self, id: int) -> StoredCommit:
        return self.setdefault(id, self._session.get_one(StoredCommit, id))

    def at(self, ends: Ends) -> list[StoredCommit]:
        return [self[each.commit_id] for each in ends]


def with_causes(session: Session, seen: Sequence[SeenShift]) -> Iterator[SeenShift]:
    commits = _Commits(session)
    seen = [_unless_same_binary(commits, each) for each in seen]
    yield from (each for each in seen if each.kind is ShiftKind.DRIFT or each.coincides_with)
    steps = (each for each in seen if each.kind is ShiftKind.STEP and not each.coincides_with)
    for of_case in grouped(steps, lambda each: _case(each.series)).values():
        counts = [each for each in of_case if each.series.has_steps]
        placed = [_with_coincidence(commits, _settled(each, counts)) for each in of_case]
        at_commit = grouped(placed, lambda each: each.position)
        for own in grouped(placed, lambda each: each.series.id).values():
            yield from _without_giving_up(commits, own, at_commit)


def _case(series: StoredSeries) -> tuple[str | None, str | None, str]:
    return series.derived_from or series.workload, series.variant, series.testbed


def _unless_same_binary(commits: _Commits, seen: SeenShift) -> SeenShift:
    """LNT's `score` is its program's too."""
    series = seen.series
    if seen.coincides_with or not (series.subject is Subject.PROGRAM or series.metric == "score"):
        return seen
    spans = filter(None, (seen.ends, seen.sure_ends))
    digests = {binary_at(commit, series) for each in spans for commit in commits.at(each)}
    is_same = len(digests) == 1 and None not in digests
    return replace(seen, coincides_with=Coincidence.SAME_BINARY) if is_same else seen


def _settled(step: SeenShift, counts: Sequence[SeenShift]) -> SeenShift:
    """A noisy step lies where a count of the same case moved the same way."""
    if step.sure_ends is None:
        return step
    fitting = (
        each
        for each in counts
        if each.position in step.suspects and each.is_worse == step.is_worse
        if each.series.subject is step.series.subject and each.size >= _EXPLAINS * step.size
    )
    count = min(fitting, key=lambda each: abs(each.position - step.position), default=None)
    return replace(step, ends=count.ends, sure_ends=None) if count else step


def _with_coincidence(commits: _Commits, step: SeenShift) -> SeenShift:
    spans = filter(None, (step.ends, step.sure_ends))
    causes = (coincidence(step.series, *commits.at(each)) for each in spans)
    return replace(step, coincides_with=next(filter(None, causes), None))


def _without_giving_up(
    commits: _Commits, steps: Sequence[SeenShift], at_commit: Mapping[int, Sequence[SeenShift]]
) -> Iterator[SeenShift]:
    """Of one series, oldest first. Giving up is no gain, and doing the work again no loss."""
    stop = None
    for step in steps:
        if step.coincides_with:
            stop = None
            yield step
        elif not step.is_worse and _gives_up(commits, step, at_commit[step.position]):
            stop = stop or step
            yield replace(step, coincides_with=Coincidence.WORK_DONE)
        elif stop and step.is_worse and _has_sign(commits, step.series, step.ends[::-1]):
            # What it lost meanwhile shows only now, and any commit since may be the cause.
            ends = stop.ends[0], step.ends[1]
            lost = replace(step, ends=ends, sure_ends=None, before_value=stop.before_value)
            is_lost, stop = lost.is_worse and lost.counts, None
            yield lost if is_lost else replace(step, coincides_with=Coincidence.WORK_DONE)
        else:
            yield step


def _gives_up(commits: _Commits, step: SeenShift, beside: Sequence[SeenShift]) -> bool:
    """As in a comparison: the output is empty, or the work fell while the result collapsed."""
    costs = [each for each in beside if each.series.subject is Subject.COMPILER]
    counted = [each for each in costs if each.series.metric == "instructions"]
    works_less = any(not each.is_worse for each in counted or costs)
    return _has_sign(commits, step.series, step.sure_ends or step.ends, works_less=works_less)


def _has_sign(
    commits: _Commits, series: StoredSeries, ends: Ends, *, works_less: bool = True
) -> bool:
    workload, variant, _ = _case(series)
    if workload is None:
        return False
    before, after = (produced_at(each, workload, variant) for each in commits.at(ends))
    return is_emptied(before, after) or (works_less and bool(sign_of_giving_up(before, after)))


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
