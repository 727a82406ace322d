"""Sorts shifts into findings, one for each cause. A finding keeps its id as its shifts move."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from sqlalchemy.orm import Session

from phasewatch.core.records import grouped
from phasewatch.frozen import frozen
from phasewatch.jobs.history.tracking.seen import overlap
from phasewatch.store.history import findings
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.findings import StoredFinding
from phasewatch.store.history.shifts import ShiftKind, StoredShift

_STRAYS_BY, _STRAY_SHARE = 2, 0.25


@frozen
class _Group:
    commit: StoredCommit
    shifts: list[StoredShift]


def regroup(session: Session, recent: Sequence[StoredShift]) -> set[StoredFinding]:
    """Returns the findings that gained or lost a shift, or moved. A withdrawn shift stays put."""
    known = findings.with_ids(session, {each.finding_id for each in recent if each.finding_id})
    every = dict.fromkeys([*(shift for each in known for shift in each.shifts), *recent])
    standing = grouped((each for each in every if not each.withdrawn), lambda each: each.kind)
    groups = [
        *_of_steps(standing.get(ShiftKind.STEP, [])),
        *_of_drifts(standing.get(ShiftKind.DRIFT, [])),
    ]
    by_id = {each.id: each for each in known}
    heirs, touched = _heirs(groups, by_id), set()
    for n, group in enumerate(groups):
        finding = heirs.get(n) or findings.add(session, group.shifts[0])
        for shift in (each for each in group.shifts if each.finding_id != finding.id):
            if former := by_id.get(shift.finding_id or 0):
                _move(shift, former, finding)
                touched.add(former)
            else:
                finding.shifts.append(shift)
            touched.add(finding)
        if finding.commit is not group.commit:
            finding.commit = group.commit
            touched.add(finding)
    session.flush()
    return touched


def _move(shift: StoredShift, former: StoredFinding, finding: StoredFinding) -> None:
    """With its last standing shift, the whole of a finding goes over."""
    is_last = all(each.withdrawn or each is shift for each in former.shifts)
    for each in list(former.shifts) if is_last else [shift]:
        former.shifts.remove(each)
        finding.shifts.append(each)
    former.merged_into = finding.key if is_last else None
    finding.merged_into = None


def _heirs(groups: Sequence[_Group], known: dict[int, StoredFinding]) -> dict[int, StoredFinding]:
    """By group, the finding that it goes on as.

    A finding follows its counts, and else most of its shifts. Where two meet, a marked one goes on.
    """
    claims = []
    for n, group in enumerate(groups):
        for id, own in grouped(group.shifts, lambda each: each.finding_id).items():
            if id is not None:
                has_counts = any(each.series.has_steps for each in own)
                claims.append((has_counts, bool(known[id].marks), len(own), -id, -n))
    heirs: dict[int, StoredFinding] = {}
    taken = set()
    for *_, id, n in sorted(claims, reverse=True):
        if -n not in heirs and id not in taken:
            heirs[-n] = known[-id]
            taken.add(id)
    return heirs


def _of_steps(steps: Sequence[StoredShift]) -> Iterator[_Group]:
    """Those whose place is known go by commit. The others gather where most of them may lie."""
    placed = (each for each in steps if not each.is_uncertain)
    groups = {
        position: _Group(own[0].after, own)
        for position, own in grouped(placed, lambda each: each.position).items()
    }
    uncertain = (each for each in steps if each.is_uncertain)
    for own in grouped(uncertain, lambda each: each.is_worse).values():
        # A time that a count has settled tells where other workloads' times moved.
        settled = {
            position
            for position, group in groups.items()
            if any(not e.series.has_steps and e.is_worse == own[0].is_worse for e in group.shifts)
            if not group.shifts[0].is_uncertain
        }
        for commit, gathered in _gather(own, {at: groups[at].commit for at in settled}):
            groups.setdefault(commit.position or 0, _Group(commit, [])).shifts.extend(gathered)
    yield from groups.values()


def _gather(
    steps: Sequence[StoredShift], settled: dict[int, StoredCommit]
) -> Iterator[tuple[StoredCommit, list[StoredShift]]]:
    commits = {each.position: each.after for each in steps} | settled
    suspects = {each: each.suspects.positions for each in steps}
    for left in _overlapping(sorted(steps, key=lambda each: suspects[each].start)):
        span = range(suspects[left[0]].start, max(suspects[each].stop for each in left))
        places = [at for at in commits if at in span]
        while left:
            votes, middle = Counter(e.position for e in left), median(e.position for e in left)
            fitting = {at: [each for each in left if at in suspects[each]] for at in places}
            best = max(
                (at for at in places if fitting[at]),
                key=lambda at: (at in settled, len(fitting[at]) + votes[at], -abs(at - middle), at),
            )
            gathered = fitting[best] + _strays(best, fitting[best], left)
            yield commits[best], gathered
            left = [each for each in left if each not in gathered]


def _strays(
    position: int, gathered: Sequence[StoredShift], others: Sequence[StoredShift]
) -> list[StoredShift]:
    """Among many series, chance leads the range of a few just past the commit."""
    near = range(position - _STRAYS_BY, position + _STRAYS_BY + 1)
    there = {each.series_id for each in gathered}
    strays = [e for e in others if e.series_id not in there and overlap(near, e.suspects.positions)]
    return strays if len(strays) <= _STRAY_SHARE * len(gathered) else []


def _overlapping(by_start: Sequence[StoredShift]) -> list[list[StoredShift]]:
    runs: list[list[StoredShift]] = []
    stop = 0
    for shift in by_start:
        positions = shift.suspects.positions
        if not runs or positions.start >= stop:
            runs.append([])
            stop = positions.stop
        runs[-1].append(shift)
        stop = max(stop, positions.stop)
    return runs


def _of_drifts(drifts: Sequence[StoredShift]) -> Iterator[_Group]:
    """A new one joins those that crept its way for most of the same time, and stays with them."""
    groups = list(grouped((e for e in drifts if e.finding_id), lambda e: e.finding_id).values())
    for drift in (each for each in drifts if not each.finding_id):
        alike = (own for own in groups if any(_creep_together(drift, each) for each in own))
        if (joined := next(alike, None)) is None:
            groups.append([drift])
        else:
            joined.append(drift)
    for own in groups:
        yield _Group(max(own, key=lambda each: each.position).after, own)


def _creep_together(first: StoredShift, second: StoredShift) -> bool:
    spans = first.suspects.positions, second.suspects.positions
    return first.is_worse == second.is_worse and 2 * len(overlap(*spans)) >= max(map(len, spans))
