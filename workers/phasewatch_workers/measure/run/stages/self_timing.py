"""Finding the workloads that go on until their time is up. Their counts would say nothing.

Such a one does less work when its clock runs faster. What a workload has shown is kept.
"""

from collections.abc import Sequence
from functools import partial

from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import grouped
from phasewatch.frozen import frozen
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.run.counted_runs import instructions_at_pace
from phasewatch_workers.measure.run.job import JobContext, Result, working
from phasewatch_workers.measure.run.requests import Done, Stage, counted_run, outcomes_of, together
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.run.stages.first_counts import Samples

# In nanoseconds for an instruction. A real clock is slower than either.
_USUAL_PACE, _FAST_PACE = 1, 4
# Under the fast clock. Start-up stays, so the work does not fall in proportion.
_SHARE_LEFT = 0.8


@frozen(eq=False)
class SelfTimed(Result):
    """The subject's counts and times are left out."""


@frozen(eq=False)
class _Steady(Result):
    """The base's workload does the same work under any clock."""

    lasts = True

    def finish(self, job: JobContext) -> None:
        base = self.runnable.side.revision
        if not (isinstance(base, Commit) and base.foreign_to):
            job.bench.cache.keep("steady", _key_of(self.runnable), "yes")


def unless_self_timed(
    job: JobContext, first: Sequence[Result], earlier: Sequence[Result]
) -> Stage[list[Result]]:
    """The same results, but without the samples of those."""
    readers = [each for each in working(first, Samples) if _may_follow_the_clock(each)]
    settled = {_key_of(each.runnable) for each in working(earlier, _Steady)}
    bases = [each for each in readers if each.runnable.side.is_base and job.settings.discovers]
    doubted = [
        own
        for key, own in grouped(bases, lambda each: _key_of(each.runnable)).items()
        if key not in settled and not job.bench.cache.recall("steady", key)
    ]
    found = yield from together(map(_probe, doubted))
    timed = {
        (each.runnable.case.title, each.runnable.subject) for each in working(found, SelfTimed)
    }

    def checked(result: Result) -> Result:
        runnable = result.runnable
        if isinstance(result, Samples) and (runnable.case.title, runnable.subject) in timed:
            return SelfTimed(runnable, found=[NoteKind.SELF_TIMED.note()])
        return result

    return [*map(checked, first), *working(found, _Steady)]


def _may_follow_the_clock(samples: Samples) -> bool:
    runnable = samples.runnable
    is_read = "clock" in samples.first.counts.chances
    return is_read and runnable.sees_functions and not runnable.case.harness


def _probe(files: Sequence[Samples]) -> Stage[list[Result]]:
    """The cheapest of a workload's files speaks for the others, unless it does follow the clock."""
    cheapest = min(files, key=lambda each: each.first.counts.total.instructions)
    if not (yield from _follows_the_clock(cheapest)):
        return [_Steady(cheapest.runnable)]
    found: list[Result] = []
    for each in files:
        found += [SelfTimed(each.runnable)] * (yield from _follows_the_clock(each))
    return found


def _follows_the_clock(samples: Samples) -> Stage[bool]:
    runnable = samples.runnable

    def at(pace: int) -> Stage[int | None]:
        step, perform = (
            f"Trying {runnable.title} on another clock",
            partial(instructions_at_pace, runnable, pace),
        )
        [done] = yield from outcomes_of([counted_run(step, runnable, ("pace", pace), int, perform)])
        return done.value if isinstance(done, Done) else None

    fast = yield from at(_FAST_PACE)
    if fast is None or fast >= _SHARE_LEFT * samples.first.counts.total.instructions:
        return False
    # A later run may also find its work done, or its first count have had the real clock.
    usual = yield from at(_USUAL_PACE)
    return usual is not None and fast < _SHARE_LEFT * usual


def _key_of(runnable: Runnable) -> str:
    case = runnable.case
    work = case.workload.name, runnable.commands, case.config_digest
    return cache_key(runnable.project, *work, case.variant.name, runnable.subject)
