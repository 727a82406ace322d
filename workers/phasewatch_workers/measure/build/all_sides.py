"""Building every side for every variant, and measuring the builds themselves."""

import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, product

from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import PhasewatchError
from phasewatch.core.records import grouped
from phasewatch.core.results import Failure, Measurement
from phasewatch.core.verdicts import MIN_SAMPLES, Verdict, judge
from phasewatch_workers.measure.build.builder import Builder
from phasewatch_workers.measure.files.binaries import BY_SECTIONS
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.host.workbench import Workbench
from phasewatch_workers.measure.sides import Entry, Side, SideBuild, failure_of

_MAX_ROUNDS = 20
_JUDGING_BUDGET_S = 600
# Almost any edit changes a small compiler's size by more than the usual threshold.
_SIZE_FLOOR_BYTES = 1024


def build_sides(
    bench: Workbench, builder: Builder, sides: Sequence[Side], variants: Sequence[Combination]
) -> Iterator[SideBuild]:
    """Yields each side of each variant as soon as it is built, or has failed."""
    unfetched = set()
    for variant, side in product(variants, sides):
        built = failure = None
        with bench.tracker.step(f"Building {side.name}"):
            # A fetch that failed is not tried again for each variant.
            if side in unfetched or (failure := _failure_to_fetch(builder, side)):
                unfetched.add(side)
            else:
                try:
                    built = builder.build(side.revision, variant)
                except PhasewatchError as error:
                    failure = failure_of("build", error, variant=variant)
        yield SideBuild(side, variant, built, failure)


def _failure_to_fetch(builder: Builder, side: Side) -> Failure | None:
    try:
        builder.fetch_for(side.revision)
    except PhasewatchError as error:
        return failure_of("fetch", error)
    return None


def measure_builds(
    bench: Workbench, builder: Builder, builds: Sequence[SideBuild]
) -> Iterator[Entry]:
    """The size of each compiler, and how long its build took."""
    for alike in grouped(builds, lambda each: each.variant.name).values():
        variant, built = alike[0].variant, {each.side: each.built for each in alike if each.built}
        timed = _time_builds(bench, builder, [*built], variant) if len(built) == len(alike) else {}
        # The base's build fills the compiler caches, and the head's then finds them full.
        times_compare = len(alike) == 1 or not builder.plan.build.caches
        for side, build in built.items():
            if build.size_bytes is not None:
                threshold = builder.plan.size_threshold
                threshold = threshold and max(
                    threshold, _SIZE_FLOOR_BYTES / (build.size_bytes or 1)
                )
                size = {"samples": [build.size_bytes], "threshold": threshold}
                how = {"metric": "size", "unit": "bytes", "cached": build.was_cached}
                how |= {"method": BY_SECTIONS}
                yield side, Measurement.model_validate({**_about(bench, variant), **size, **how})
            if side in timed:
                yield side, timed[side]
            if (
                build.seconds is not None
                and times_compare
                and not isinstance(timed.get(side), Measurement)
            ):
                yield side, _time(bench, variant, [build.seconds], cached=build.was_cached)


def _about(bench: Workbench, variant: Combination) -> dict[str, object]:
    return {"workload": None, "variant": variant.name, "testbed": bench.testbed.id}


def _time(
    bench: Workbench, variant: Combination, samples: list[float], **how: object
) -> Measurement:
    what = {"metric": "wall", "unit": "seconds", "samples": samples}
    return Measurement.model_validate(_about(bench, variant) | what | how)


def _time_builds(
    bench: Workbench, builder: Builder, sides: Sequence[Side], variant: Combination
) -> Mapping[Side, Measurement | Failure]:
    """More builds from scratch, each with the machine to itself, and the sides taking turns."""
    build = builder.plan.build
    commits = [(side, side.revision) for side in sides if isinstance(side.revision, Commit)]
    if not (commits and build.is_timed):
        return {}
    threshold = None if build.threshold is None else build.threshold / 100
    is_judged = threshold is not None and len(commits) > 1
    least = max(build.best_of or 1, MIN_SAMPLES if is_judged else 1)
    how = {"summary": "best" if build.best_of else "median", "threshold": threshold}
    seconds: dict[Side, list[float]] = {side: [] for side, _ in commits}
    started = time.monotonic()
    bench.tracker.expect(least * len(commits))
    for rounds in count(1):
        for side, commit in commits if rounds % 2 else reversed(commits):
            try:
                with bench.tracker.step(f"Timing the build of {side.name}"):
                    seconds[side].append(builder.time_clean_build(commit, variant))
            except PhasewatchError as error:
                return {side: failure_of("build", error, variant=variant)}
        times = {side: _time(bench, variant, each, **how) for side, each in seconds.items()}
        if rounds >= least:
            base, *heads = times.values()
            is_open = any(judge(base, head, threshold) is Verdict.INCONCLUSIVE for head in heads)
            has_time = rounds < _MAX_ROUNDS and time.monotonic() - started < _JUDGING_BUDGET_S
            if not (is_judged and is_open and has_time):
                break
            bench.tracker.expect(len(commits))
    return times
