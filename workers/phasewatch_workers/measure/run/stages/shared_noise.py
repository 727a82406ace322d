"""A program that draws random numbers: one file teaches its noise, and all the files share it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from phasewatch.core.records import grouped
from phasewatch.core.seeds import ENOUGH_SEEDS, SEEDS_TO_LEARN
from phasewatch_workers.measure.purpose import Purpose
from phasewatch_workers.measure.run.job import JobContext, Result, working
from phasewatch_workers.measure.run.noise_memory import lessons, widest
from phasewatch_workers.measure.run.stages.first_counts import Samples


def with_lessons(job: JobContext, everything: Sequence[Samples]) -> Iterator[Samples]:
    """Each with the seeds that it needs at least, and with the noise of its workload."""
    # A profile for uploading is often made where no cache lasts, and would learn each time.
    learns = job.settings.purpose.compares or job.settings.purpose is Purpose.HISTORY
    for workload in grouped(everything, _workload_of).values():
        bases = [each for each in workload if each.runnable.side.is_base]
        if not (bases and any(each.draws for each in workload)):
            yield from workload
            continue
        known = {each.runnable.case.name: lessons(each.runnable) for each in bases}
        bases.sort(key=lambda each: each.first.counts.total.instructions)
        typical = bases[(len(bases) - 1) // 2].runnable.case.name
        for each in workload:
            own, shared = known.get(name := each.runnable.case.name, (None, None))
            if own:
                yield replace(each, least_seeds=own.seeds, knows_its_noise=True)
            elif shared:
                # Which seeds take which path differs from file to file.
                least = SEEDS_TO_LEARN if shared.seeds > 1 else 1
                noise = widest([each.known_noise, shared.noise])
                yield replace(each, least_seeds=least, known_noise=noise)
            else:
                yield replace(each, least_seeds=SEEDS_TO_LEARN if learns and name == typical else 1)


def with_shared_noise(results: Sequence[Result]) -> list[Result]:
    """A file with too few seeds to know better gets the widest noise that another has shown."""
    changed: dict[Result, Result] = {}
    drawing = (each for each in working(results, Samples) if each.draws)
    for workload in grouped(drawing, _workload_of).values():
        sampled = [each for each in workload if each.later]
        shown = widest([{m.metric: m.noise or 0 for m in each.totals} for each in sampled])
        paths = any(each.seeds >= ENOUGH_SEEDS and each.telling_seeds > 1 for each in sampled)
        for each in workload:
            if each.seeds >= ENOUGH_SEEDS or each.knows_its_noise:
                continue
            noise = widest([each.known_noise, shown])
            least = SEEDS_TO_LEARN if paths else each.least_seeds
            if (noise, least) != (each.known_noise, each.least_seeds):
                changed[each] = replace(each, known_noise=noise, least_seeds=least)
    return [changed.get(each, each) for each in results]


def _workload_of(samples: Samples) -> object:
    runnable = samples.runnable
    return runnable.case.workload.name, runnable.case.variant.name, runnable.subject
