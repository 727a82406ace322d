"""Counting again with more seeds, until each verdict is earned or the budget is spent."""

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial

from phasewatch.core.errors import MeasurementError
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import grouped
from phasewatch.core.results import Measurement
from phasewatch.core.seeds import SEEDS_TO_LEARN, next_seed_count
from phasewatch.core.verdicts import needs_another_seed
from phasewatch_workers.measure.purpose import Purpose
from phasewatch_workers.measure.run.counted_runs import measurements_of
from phasewatch_workers.measure.run.job import FailedCase, JobContext, Result, working
from phasewatch_workers.measure.run.noise_memory import known_noise, last_counts
from phasewatch_workers.measure.run.requests import Stage, outcomes_of, together
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.run.stages.explanations import ToExplain
from phasewatch_workers.measure.run.stages.first_counts import Samples, count_run
from phasewatch_workers.measure.run.stages.shared_noise import with_lessons, with_shared_noise
from phasewatch_workers.measure.sides import derive, is_noisy_total

# The second seed is taken whatever it costs.
_BUDGET_S = 600
# With no other side to hold it against, nothing says when a commit has enough.
_SEEDS_FOR_HISTORY = SEEDS_TO_LEARN


def more_seeds(job: JobContext, first: Sequence[Result]) -> Stage[list[Result]]:
    """The same results, but with as many samples as each verdict needs."""
    if job.is_one_off:
        return [*first]
    everything: list[Result] = [
        replace(each, known_noise=known_noise(each.runnable, each.totals, job.settings.known_noise))
        for each in working(first, Samples)
    ]
    everything = [*with_lessons(job, working(everything, Samples))]
    to_explain = {each.runnable for each in working(first, ToExplain)}
    deadline = time.monotonic() + _BUDGET_S

    def settle(group: Sequence[Result]) -> Stage[Sequence[Result]]:
        while wanted := _seeds_wanted(job, working(group, Samples), time.monotonic() < deadline):
            more = yield from together(_up_to(n, each, to_explain) for each, n in wanted.items())
            group = [*(each for each in group if each not in wanted), *more]
        return group

    # Noise that one file shows may take back the verdict of another.
    while True:
        failed = [each for each in everything if not isinstance(each, Samples)]
        groups = grouped(working(everything, Samples), partial(_group_of, job)).values()
        settled = [*failed, *(yield from together(map(settle, groups)))]
        if (everything := with_shared_noise(settled)) == settled:
            return [*(each for each in first if not isinstance(each, Samples)), *settled]


def _group_of(job: JobContext, samples: Samples) -> object:
    """The sources of a derived workload are subtracted seed by seed, so they go together."""
    case = samples.runnable.case
    return job.plan.families.get(case.name, case.name), case.variant.name, samples.runnable.subject


def _up_to(seeds: int, samples: Samples, to_explain: Collection[Runnable]) -> Stage[list[Result]]:
    runnable, numbers = samples.runnable, range(samples.seeds + 1, seeds + 1)
    seeded = [replace(runnable, seed=n, records_calls=False) for n in numbers]
    if runnable in to_explain and numbers[0] == 2:
        seeded[0] = replace(seeded[0], records_calls=True, lines_path=runnable.bench.path("src"))
    runs = [count_run(f"Confirming {each.title} with seed {each.seed}", each) for each in seeded]
    for seed, done in zip(numbers, (yield from outcomes_of(runs)), strict=True):
        if isinstance(done, MeasurementError):
            error = MeasurementError(f"{done} That was with seed {seed}.", done.log)
            return [FailedCase(runnable, runnable.failure(error))]
        counts = done.value.counts
        values = {each.key: each for each in measurements_of(runnable, counts, cached=False)}
        notes = [*samples.found, *(n for n in counts.warnings if n.kind == NoteKind.NO_CALLS.kind)]
        calls = counts.calls or samples.confirming_calls
        samples = replace(
            samples, later=(*samples.later, values), confirming_calls=calls, found=notes
        )
        samples = replace(samples, later_reaches=(*samples.later_reaches, counts.reach))
    return [samples]


def _seeds_wanted(job: JobContext, group: Sequence[Samples], has_time: bool) -> dict[Samples, int]:
    """The samples that need more seeds, with how many each is to have in all."""
    by_side = grouped(group, lambda each: each.runnable.side)
    if not (base := by_side.pop(job.sides[0], [])):
        return {}
    seeds = max(each.seeds for each in base)
    more = next_seed_count(seeds) if has_time or seeds == 1 else None
    before = {each.key: each for each in _totals(job, base)}
    is_noisy = any(map(is_noisy_total, before.values()))
    if job.joins_history:
        is_wanted = is_noisy or (seeds == 1 and any(_is_news(job, each) for each in base))
        is_wanted = is_wanted or any(each.seeds < each.least_seeds for each in base)
        is_wanted = is_wanted and seeds < _SEEDS_FOR_HISTORY
        return dict.fromkeys(base, more) if more and is_wanted else {}
    # A noisy count is shown as a mean, which compares only with one over the same seeds.
    if is_noisy and (behind := [each for each in group if each.seeds < seeds]):
        return dict.fromkeys(behind, seeds)
    least = max(each.least_seeds for each in base)
    heads = [each for head in by_side.values() for each in head if _differs(each, base[0])]
    if has_time and heads and (behind := [e for e in (*base, *heads) if e.seeds < least]):
        return dict.fromkeys(behind, least)
    unsettled = []
    for head in by_side.values():
        paired = [(before[each.key], each) for each in _totals(job, head) if each.key in before]
        if any(needs_another_seed(*pair) for pair in paired):
            unsettled += head
    return dict.fromkeys([*base, *unsettled], more) if more and unsettled else {}


def _differs(head: Samples, base: Samples) -> bool:
    return head.runnable.digest is None or head.runnable.digest != base.runnable.digest


def _totals(job: JobContext, of_one_side: Iterable[Samples]) -> list[Measurement]:
    totals = [total for samples in of_one_side for total in samples.totals]
    return [*totals, *derive(job.plan.derived, totals)]


def _is_news(job: JobContext, samples: Samples) -> bool:
    """Whether this count differs so much from the last that history could see a step in it."""
    if not (last := last_counts(samples.runnable)):
        return job.settings.purpose is Purpose.HISTORY or bool(samples.first.counts.chances)
    # A derived workload may move with less than its sources' thresholds.
    is_a_source = samples.runnable.case.name in job.plan.families
    return any(
        total.value != before
        if is_a_source or (total.chances and total.noise is None)
        else abs(total.value - before) > total.threshold * abs(before)
        for total in samples.totals
        if total.threshold is not None and (before := last.get(total.metric)) is not None
    )
