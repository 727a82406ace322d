"""Counting one case on one side with the first seed, and the samples that later seeds add to."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property, partial

from phasewatch.core.errors import MeasurementError
from phasewatch.core.metrics import Probe
from phasewatch.core.notes.kinds import NoteKind, noise_note
from phasewatch.core.results import Measurement, SeriesKey, Subject
from phasewatch.core.seeds import (
    ENOUGH_SEEDS,
    seeds_for_both_levels,
    seeds_for_each_way,
    with_samples,
)
from phasewatch.frozen import frozen
from phasewatch_workers.measure.engines.interface import Counts, Reach, RecordedCalls
from phasewatch_workers.measure.run import counted_runs, noise_memory
from phasewatch_workers.measure.run.counted_runs import Counted, measurements_of
from phasewatch_workers.measure.run.job import FailedCase, Finding, JobContext, Result, working
from phasewatch_workers.measure.run.own_code import foreign_subjects
from phasewatch_workers.measure.run.requests import (
    Done,
    RunRequest,
    Stage,
    counted_run,
    outcomes_of,
    together,
)
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.run.stages.traces import counting_timers, trace_run
from phasewatch_workers.measure.sides import is_noisy_total

# In one job. Each tree takes megabytes, and a report shows three calls.
MAX_TREES = 16
# About three seconds at native speed.
_LONG_RUN_INSTRUCTIONS = 10**10
_OF_THE_HEAP = ("allocations", "allocated-bytes", "allocator-instructions", "peak-heap")
_OF_BYTES = ("allocated-bytes", "peak-heap")
# These are stored with every commit, so only the sizes with the most bytes are kept.
_BLOCK_SIZES_KEPT = 32


@frozen(eq=False)
class Foreign(Result):
    """The numbers of these subjects say nothing about the side, since none of its code ran."""

    subjects: Sequence[Subject]


@frozen(eq=False)
class Samples(Result):
    """The counts of a compiler or of its program: one sample for each seed."""

    first: Counted
    was_cached: bool
    is_foreign: bool = False
    # The calls under the first seed, where a tree is wanted even if nothing moves.
    calls: RecordedCalls | None = None
    known_noise: Mapping[str, float] = field(default_factory=dict)
    # So many seeds are needed before any verdict: to learn the noise, or to take each path.
    least_seeds: int = 1
    # Whether an earlier job has sampled this very case enough.
    knows_its_noise: bool = False
    # The values under the second seed and each one after it, and the calls under the second.
    later: tuple[dict[SeriesKey, Measurement], ...] = ()
    confirming_calls: RecordedCalls | None = None
    later_reaches: tuple[Reach | None, ...] = ()

    @property
    def reaches(self) -> list[Reach]:
        return [*filter(None, [self.first.counts.reach, *self.later_reaches])]

    @property
    def seeds(self) -> int:
        return 1 + len(self.later)

    @property
    def draws(self) -> bool:
        chances = {"random-numbers", "processes"}.intersection(self.first.counts.chances)
        return bool(chances) and not self.is_foreign

    def needs_its_path(self, job: JobContext) -> bool:
        """One thread's critical path is just its instructions. But a series of it must go on."""
        if self.first.counts.is_shared or "critical-path" in self.runnable.case.named_metrics:
            return True
        paths = [each for each in self.totals if each.metric == "critical-path"]
        return job.joins_history and (
            any((each.key, each.testbed) in job.settings.known_noise for each in paths)
            or "critical-path" in noise_memory.last_counts(self.runnable)
        )

    @cached_property
    def totals(self) -> list[Measurement]:
        """They are looked at after every seed, so the many rows of phases are left out."""
        return list(self._measurements(replace(self.first.counts, matches={}, marks=[])))

    def findings(self) -> Iterator[Finding]:
        runnable, counts = self.runnable, self.first.counts
        yield from self._measurements(counts)
        yield from counted_runs.notes_about(runnable, counts)
        yield from self.found
        yield from (noise_note(each.chances) for each in self.totals if is_noisy_total(each))
        is_other_output = runnable.native_output not in (None, self.first.output_digest)
        if is_other_output and not self.first.was_traced:
            yield NoteKind.COUNTED_OUTPUT_DIFFERS.note()
        yield {"setup": {runnable.subject: counts.setup}}
        if runnable.subject is Subject.COMPILER:
            yield counted_runs.details_of(runnable, counts, self.calls or self.confirming_calls)
            if self.first.produced and runnable.native_s is None:
                yield {"produced": self.first.produced}

    def finish(self, job: JobContext) -> None:
        if self.later:
            noise_memory.keep_noise(self.runnable, self.totals)
        if self.seeds >= ENOUGH_SEEDS and self.draws and self.runnable.side.is_base:
            noise_memory.keep_lesson(self.runnable, self.totals, self.telling_seeds)
        if job.joins_history:
            hidden = None if self.needs_its_path(job) else "critical-path"
            noise_memory.keep_counts(self.runnable, (m for m in self.totals if m.metric != hidden))

    @cached_property
    def telling_seeds(self) -> int:
        """How many it takes to see each level of the counts, and each way through the code."""
        ways = [repr((each.code, each.entered)) for each in self.reaches]
        levels = (seeds_for_both_levels(each) for each in self.totals if each.threshold is not None)
        # The code of a collector or a scheduler takes other ways with each seed, to no effect.
        is_plain = set(self.first.counts.chances) <= {"random-numbers", "clock"}
        is_telling = is_plain or any(each.entered for each in self.reaches)
        return max(seeds_for_each_way(ways) if is_telling else 1, *levels, 1)

    def _measurements(self, counts: Counts) -> Iterator[Measurement]:
        repeats: dict[str, bool] = {}
        for first in measurements_of(self.runnable, counts, cached=self.was_cached):
            later = [values[first.key] for values in self.later if first.key in values]
            # With a gap, the samples would no longer pair up with the other side's.
            seeds = [first, *later] if len(later) == len(self.later) else [first]
            samples = [each.value for each in seeds]
            if later and first.runtime:
                runtime = tuple(work for each in seeds for work in each.runtime)
                first = first.model_copy(update={"runtime": runtime})
            if first.phase is None:
                total = with_samples(first, samples, self.known_noise.get(first.metric))
                repeats[total.metric] = total.repeats
                yield total.model_copy(update=self._evidence(total.metric))
            elif later:
                # It then sums up its samples as its total does, and the phases still add up.
                like_total = {"repeats": repeats[first.metric]}
                yield with_samples(first, samples).model_copy(update=like_total)
            else:
                yield first

    def _evidence(self, metric: str) -> dict[str, object]:
        counts, allocators = self.first.counts, self.runnable.phases.allocators
        evidence: dict[str, object] = {"foreign": self.is_foreign, "chances": tuple(counts.chances)}
        if metric in _OF_THE_HEAP:
            evidence["unmatched"] = tuple(each for each in allocators if each in counts.unmatched)
        if metric in _OF_BYTES:
            blocks = sorted(counts.large_blocks.items(), key=lambda each: -each[0] * each[1])
            evidence["large_blocks"] = dict(blocks[:_BLOCK_SIZES_KEPT])
        return evidence


def count_run(step: str, runnable: Runnable) -> RunRequest[Counted]:
    # Where the config turns seeds off, the engine's request is the same for every seed.
    request = counted_runs.request_for(runnable)
    asked = request if runnable.seed == 1 else (request, runnable.seed)
    return counted_run(step, runnable, asked, Counted, partial(counted_runs.count, runnable))


def first_count(
    job: JobContext, runnables: Sequence[Runnable], calls: RecordedCalls | None
) -> Stage[list[Result]]:
    """Of a compiler and any program that it made. Known `calls` need not be recorded again."""
    compiler, *programs = runnables
    wants_tree = job.settings.call_trees != "where-moved" and compiler.sees_functions
    wants_tree = wants_tree and compiler.case in job.plan.cases[:MAX_TREES]
    compiler = replace(compiler, records_calls=wants_tree and not calls)
    stages = [_count(job, compiler, calls if wants_tree else None)]
    results = yield from together([*stages, *(_count(job, each, None) for each in programs)])
    samples = working(results, Samples)
    counts = next((each.first.counts for each in samples if each.runnable is compiler), None)
    if failed := [each for each in results if isinstance(each, FailedCase)]:
        return [failed[0]]
    if not (job.settings.purpose.compares and (foreign := foreign_subjects(compiler, counts))):
        return results
    marked = [replace(each, is_foreign=each.runnable.subject in foreign) for each in samples]
    return [*marked, Foreign(compiler, foreign, found=[NoteKind.FOREIGN_CODE.note()])]


def _count(job: JobContext, runnable: Runnable, calls: RecordedCalls | None) -> Stage[list[Result]]:
    timers = counting_timers(job, runnable)
    is_counted = job.bench.machine.engine and runnable.wanted(Probe.COUNTER)
    if not is_counted or (timers and timers.with_totals):
        return []
    if timers and timers.with_functions:
        # An untraced run that records its calls would be more than half of a profile's cost.
        [traced] = yield from outcomes_of([trace_run(timers)])
        counts = traced.value.counts if isinstance(traced, Done) else None
        if counts and counts.total.instructions > _LONG_RUN_INSTRUCTIONS:
            counts = replace(counts, warnings=[*counts.warnings, NoteKind.LONG_PROFILE.note()])
            return [Samples(runnable, Counted(counts, None, was_traced=True), was_cached=False)]
    [done] = yield from outcomes_of([count_run(f"Counting {runnable.title}", runnable)])
    if isinstance(done, MeasurementError):
        return [FailedCase(runnable, runnable.failure(done))]
    return [Samples(runnable, done.value, done.was_cached, calls=calls or done.value.counts.calls)]
