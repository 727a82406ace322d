"""A command that runs in the user's own folder may find its work done when it runs again."""

from collections.abc import Sequence
from functools import partial

from phasewatch.core.notes.kinds import NoteKind
from phasewatch_workers.measure.run.counted_runs import Counted, count
from phasewatch_workers.measure.run.job import Result, working
from phasewatch_workers.measure.run.requests import Done, Outcomes, RunRequest, Stage, outcomes_of
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.run.stages.first_counts import Samples
from phasewatch_workers.measure.run.stages.native_runs import NativeRuns
from phasewatch_workers.measure.run.stages.traces import Traces
from phasewatch_workers.measure.run.tracing.traced_runs import Trace

# Few compilers run faster than this, so a native run that seems to is worth another count.
_INSTRUCTIONS_A_SECOND = 10**10


def unless_work_was_skipped(
    runnable: Runnable, results: Sequence[Result], outcomes: Outcomes
) -> Stage[list[Result]]:
    """Only the first run's numbers, if a later one did less than half of its work."""
    runs = [
        (done, done.value.counts)
        for done in outcomes.values()
        if isinstance(done, Done) and isinstance(done.value, Counted | Trace) and done.value.counts
    ]
    totals = [counts.total.instructions for _, counts in runs]
    times = [s for each in working(results, NativeRuns) for s in each.samples.get("cpu", ())]
    if len(totals) == 1 and times and min(times) * _INSTRUCTIONS_A_SECOND < totals[0]:
        again = RunRequest(partial(count, runnable), f"Counting {runnable.title} again")
        [done] = yield from outcomes_of([again])
        totals += [done.value.counts.total.instructions] if isinstance(done, Done) else []
    if not totals or 2 * min(totals) >= totals[0]:
        return [*results]
    first, counts = runs[0]
    found, is_traced = [NoteKind.WORK_SKIPPED.note()], isinstance(first.value, Trace)
    counted = Counted(counts, None, was_traced=is_traced)
    samples = Samples(runnable, counted, was_cached=False, calls=counts.calls, found=found)
    return [samples, *([Traces(runnable, [first])] if is_traced else [])]
