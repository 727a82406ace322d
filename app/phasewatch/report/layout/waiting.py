"""What people wait for beyond instructions: threads that stand idle, and what the clock found."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from phasewatch.core.calls.findings import ClockCause, Timeline
from phasewatch.core.comparison import Comparison, Row, WorkloadChange
from phasewatch.core.results import OTHER_PHASE, SeriesKey
from phasewatch.core.verdicts import Verdict
from phasewatch.report.document import (
    PHASE_COLOURS,
    Block,
    Code,
    Heading,
    Limits,
    Line,
    Name,
    Span,
    Threads,
    left_out,
)
from phasewatch.report.labels import amount, case_label, short_name
from phasewatch.report.layout.breakdowns import explained_workloads

_CASES_TOLD = 3
# By how much the number of threads at work must differ, and up to where it is as good as one.
_MORE_THREADS, _SERIAL = 1.02, 1.1
# Of the critical path's change.
_SHARE_OF_A_LOCK = 0.2
_CAUSES = {
    "waiting": "The time goes to waiting, as for a sleep, a lock or the disk: {}.",
    "system-calls": "The time goes to the kernel, for system calls: {}.",
    "page-faults": "The time goes to the kernel, for page faults: {}.",
    "kernel": "The time goes to the kernel: {}.",
    "cache-misses": "The time goes to cache misses, by simulation: {}.",
    "branch-misses": "The time goes to wrongly predicted branches, by simulation: {}.",
    "instructions": "Neither the kernel, waiting nor simulated misses explain that. "
    "Some instructions, such as a division, take longer than others.",
    "unknown": "Neither the kernel nor waiting explains that, so cache or branch misses may.",
}


def headline_news(comparison: Comparison) -> Iterator[str]:
    """What the numbers of regressions and improvements would leave a riddle."""
    moved = {row.key: row for row in comparison.moved}
    for key, path in moved.items():
        work = moved.get(key._replace(metric="instructions"))
        if key.metric == "critical-path" and work and work.verdict is not path.verdict:
            is_sooner = path.verdict is Verdict.IMPROVED
            words = ("more", "shorter") if is_sooner else ("fewer", "longer")
            yield "{} instructions but a {} critical path".format(*words)
    objecting = [row for row in moved.values() if row.objects]
    waited_for = {row.key[:3] for row in objecting if row.metric == "wall"}
    for row in objecting:
        if row.metric == "wall" or row.key[:3] not in waited_for:
            yield f"{'slower' if row.verdict is Verdict.REGRESSED else 'faster'} by the clock"


def reasons(comparison: Comparison) -> list[Line]:
    rows, lines = {row.key: row for row in comparison.rows}, list[Line]()
    explained = explained_workloads(comparison)
    for workload, totals in explained[:_CASES_TOLD]:
        own = [
            _about_the_clock(each)
            for each in workload.clock
            if any(row.objects and row.subject == each.subject for row in totals)
        ]
        for path in (row for row in totals if row.metric == "critical-path"):
            own += [*_about_threads(path, rows), *_about_locks(path, workload)]
        name: Line = [*case_label(workload.workload, workload.variant), ": "]
        lines += [[*name, *line] if len(explained) > 1 else line for line in own]
    return lines


def _about_the_clock(cause: ClockCause) -> Line:
    unit = "seconds" if cause.kind in ("waiting", "kernel") else "count"
    ends = [each if unit == "seconds" else round(each) for each in (cause.base, cause.head)]
    numbers = " → ".join(amount(each, unit, beside=max(ends)) for each in ends)
    whose = "" if cause.subject == "compiler" else "program's "
    line: list[Span] = [f"The {whose}instructions do not explain the clock. "]
    line.append(_CAUSES[cause.kind].format(numbers))
    for number, each in enumerate(cause.functions):
        share = f"{each.share:.0%} " + "of that change is " * (not number)
        line += [", " if number else " ", f"{share}in ", Code(short_name(each.function))]
    return [*line, "."] if cause.functions else line


def _threads_at_work(path: Row, rows: Mapping[SeriesKey, Row]) -> tuple[float, float] | None:
    """None unless that differs between the sides, in the way that the path moved."""
    work = rows.get(path.key._replace(metric="instructions"))
    if not (work and min(path.base, path.head, work.base, work.head) > 0):
        return None
    before, after = work.base / path.base, work.head / path.head
    ratio = before / after if path.difference > 0 else after / before
    return (before, after) if ratio > _MORE_THREADS else None


def _about_threads(path: Row, rows: Mapping[SeriesKey, Row]) -> Iterator[Line]:
    if not (whole := _threads_at_work(path, rows)):
        return
    phases = [row for key, row in rows.items() if key.phase and key[:-1] == path.key[:-1]]
    most = max(phases, key=lambda row: row.difference * path.difference, default=None)
    if not (most and most.phase != OTHER_PHASE and most.difference / path.difference > 1 / 2):
        most = None
    # The instructions of threads that only help in a phase are not among its own.
    own = most and _threads_at_work(most, rows)
    before, after = own if own and min(own) * _MORE_THREADS > 1 else whole
    what = "runs less in parallel" if before > after else "runs more in parallel"
    if min(before, after) < _SERIAL < max(before, after):
        what = "became serial" if before > after else "became parallel"
    subject: Span = Name(most.phase or "") if most else "The work"
    yield [subject, f" {what}: on average {before:.2f} → {after:.2f} threads work at once."]


def _about_locks(path: Row, workload: WorkloadChange) -> Iterator[Line]:
    moves = {each: (each.head - each.base) / path.difference for each in workload.locks}
    if moves and moves[lock := max(moves, key=moves.__getitem__)] > _SHARE_OF_A_LOCK:
        ends = (amount(each, "count", beside=path.head) for each in (lock.base, lock.head))
        how = f" holds: {' → '.join(ends)} instructions, added up over the threads."
        yield ["Threads wait for a lock that ", Code(short_name(lock.function)), how]


def timelines(comparison: Comparison, head_name: str, limits: Limits) -> list[Block]:
    drawn = [
        each for each, _ in explained_workloads(comparison) if each.timelines and limits.flames
    ]
    blocks: list[Block] = []
    for each in drawn[: limits.flames]:
        sides = [(head_name if name == "head" else "Base", t) for name, t in each.timelines.items()]
        blocks += [Heading(case_label(each.workload, each.variant)), threads_block(sides)]
    return blocks + left_out(len(drawn), limits.flames, "timelines")


def threads_block(sides: Sequence[tuple[str, Timeline]]) -> Threads:
    times = Counter[str]()
    for stint in (each for _, side in sides for thread in side.threads for each in thread):
        times[stint.phase] += stint.end - stint.start
    times.pop(OTHER_PHASE, None)
    phases = [name for name, _ in times.most_common(PHASE_COLOURS)]
    titled = [(f"{name}: {amount(t.length, 'count')} instructions", t) for name, t in sides]
    return Threads(titled, max(1, *(side.length for _, side in sides)), phases)
