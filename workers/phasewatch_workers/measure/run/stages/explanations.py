"""Choosing the cases whose confirming runs record their calls, and explaining those that moved."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from phasewatch.core.calls.findings import Explanation, LockWait
from phasewatch.core.doubts import Change
from phasewatch.core.metrics import margin_of
from phasewatch.core.records import grouped
from phasewatch.core.results import Measurement, Subject
from phasewatch.core.runtime.calls import with_luck_of
from phasewatch.core.runtime.luck import luck_between
from phasewatch.core.verdicts import counted_difference, judge
from phasewatch_workers.measure.engines.interface import RecordedCalls
from phasewatch_workers.measure.explain import EXPLAINED
from phasewatch_workers.measure.explain.output_diff import output_diff
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.run.job import JobContext, Kind, Result, working
from phasewatch_workers.measure.run.stages.clock import ClockFinding
from phasewatch_workers.measure.run.stages.first_counts import MAX_TREES, Samples
from phasewatch_workers.measure.run.stages.native_runs import NativeRuns

if TYPE_CHECKING:
    from phasewatch_workers.measure.explain.guilty_calls import Findings

# In one job.
MAX_OUTPUT_DIFFS = 16
_LOCKS_KEPT = 5


class ToExplain(Result):
    """Its second seed is to record its calls."""

    lasts = True


class _ShowsOutputDiff(Result):
    """It has used up one of the job's output diffs."""

    lasts = True


def trees_left(earlier: Sequence[Result]) -> int:
    return MAX_TREES - sum(not each.runnable.side.is_base for each in working(earlier, ToExplain))


def choose(first: Sequence[Result], earlier: Sequence[Result]) -> list[Result]:
    """The heads that moved furthest under the first seed, and their bases."""
    pairs = (pair for pair in _pairs(first, Samples) if pair[0].runnable.sees_functions)
    moves = {pair: move for pair in pairs if (move := _largest_move(*pair))}
    furthest = sorted(moves, key=lambda pair: -moves[pair])[: trees_left(earlier)]
    return [ToExplain(each.runnable) for pair in furthest for each in pair]


def explain_moves(
    job: JobContext, results: Sequence[Result], earlier: Sequence[Result]
) -> list[Result]:
    """For each head whose counts or output differ from the base's."""
    revision, explained = job.sides[0].revision, list[Result]()
    against = revision.sha if isinstance(revision, Commit) else revision.label
    counted = {head.runnable.where: (base, head) for base, head in _pairs(results, Samples)}
    for base, head in _pairs(results, NativeRuns):
        fields, pair = dict[str, object](), counted.get(head.runnable.where)
        if pair and (why := _guilty_calls(job, *pair)):
            fields = {"paths": why.paths, "lines": why.lines}
            explained += [Result(each.runnable, found=why.notes) for each in pair]
        if pair and pair[1].confirming_calls:
            fields |= _threads(*pair)
        causes = (
            e for e in working(results, ClockFinding) if e.runnable.where == head.runnable.where
        )
        if clock := [each.cause for each in causes]:
            fields["clock"] = clock
        has_room = len(working([*earlier, *explained], _ShowsOutputDiff)) < MAX_OUTPUT_DIFFS
        if has_room and (changed := _output_diff(base, head)):
            fields |= changed
            explained.append(_ShowsOutputDiff(head.runnable))
        if fields:
            explanation = Explanation.model_validate({"against": against, **fields})
            explained.append(Result(head.runnable, found=[{"explanation": explanation}]))
    return explained


def _guilty_calls(job: JobContext, base: Samples, head: Samples) -> "Findings | None":
    moved = [old.metric for old, new in _totals(base, head) if judge(old, new, old.threshold).moved]
    before, after, runnable = base.confirming_calls, head.confirming_calls, head.runnable
    if not (moved and before and after):
        return None
    from phasewatch_workers.measure.explain.guilty_calls import Recording, explain

    runnable.bench.tracker.expect(1)
    with runnable.bench.tracker.step(f"Explaining {runnable.case.title}"):
        change = job.changes.get(runnable.side)
        after = _without_luck(base, head, before, after)
        sides = Recording(before, base.runnable.setting), Recording(after, runnable.setting)
        return explain(runnable.bench, sides, moved, change, _change_in_plain_run(base, head))


def _change_in_plain_run(base: Samples, head: Samples) -> Change | None:
    """Only where the calls come from a second run."""
    totals = (pair for pair in _totals(base, head) if pair[0].metric == "instructions")
    changes = (Change(old.value, counted_difference(old, new)) for old, new in totals)
    return next(changes, None) if head.first.counts.hides_functions else None


def _threads(base: Samples, head: Samples) -> dict[str, object]:
    timelines = {"base": base.first.counts.timeline, "head": head.first.counts.timeline}
    if not (base.first.counts.is_shared or head.first.counts.is_shared):
        return {}
    before, after = (
        e.confirming_calls.lock_waits if e.confirming_calls else {} for e in (base, head)
    )
    locks = [
        LockWait(function=name, base=before.get(name, 0), head=after.get(name, 0))
        for name in {**before, **after}
    ]
    locks.sort(key=lambda each: -abs(each.head - each.base))
    drawn = {side: each for side, each in timelines.items() if each}
    return {"locks": locks[:_LOCKS_KEPT], "timelines": drawn}


def _without_luck(
    base: Samples, head: Samples, before: RecordedCalls, after: RecordedCalls
) -> RecordedCalls:
    """So that no function is blamed for what the verdict leaves out."""
    totals = (pair for pair in _totals(base, head) if pair[0].runtime and pair[1].runtime)
    luck = next((luck_between(old.runtime, new.runtime) for old, new in totals), {})
    return replace(after, graph=with_luck_of(before.graph, after.graph, luck))


def _output_diff(before: NativeRuns, after: NativeRuns) -> dict[str, object]:
    # An output that varies by itself has no one digest, and differs through no fault of the change.
    digests = {before.runnable.native_output, after.runnable.native_output} - {None}
    if not (len(digests) == 2 and before.output and after.output):
        return {}
    diff, is_cut = output_diff(before.output, after.output)
    return {"output_diff": diff, "output_diff_is_cut": is_cut} if diff else {}


def _pairs(results: Sequence[Result], kind: type[Kind]) -> Iterator[tuple[Kind, Kind]]:
    """The base's compiler with each head's, case by case."""
    compilers = (r for r in working(results, kind) if r.runnable.subject is Subject.COMPILER)
    for own in grouped(compilers, lambda each: each.runnable.case.title).values():
        for base in (each for each in own if each.runnable.side.is_base):
            yield from ((base, head) for head in own if head is not base)


def _totals(base: Samples, head: Samples) -> list[tuple[Measurement, Measurement]]:
    before, after = ({each.metric: each for each in side.totals} for side in (base, head))
    both = (name for name in (*EXPLAINED, "critical-path") if name in before and name in after)
    return [(before[name], after[name]) for name in both]


def _largest_move(base: Samples, head: Samples) -> float:
    """As a share of the base. 0 unless a total has passed its threshold."""
    moves = (
        move / max(abs(before.value), 1)
        for before, after in _totals(base, head)
        if before.threshold is not None
        if (move := abs(counted_difference(before, after)))
        > margin_of(before.metric, before.value, before.threshold)
    )
    return max(moves, default=0)
