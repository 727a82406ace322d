"""Building every side for one variant, and measuring the builds themselves."""

import time
from collections.abc import Sequence
from itertools import count

from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import PhasewatchError
from phasewatch.core.results import Measurement
from phasewatch.core.verdicts import MIN_SAMPLES, Verdict, judge
from phasewatch_workers.measure.build.builder import Builder
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.host.workbench import Workbench
from phasewatch_workers.measure.sides import Side

_MAX_ROUNDS = 20
_JUDGING_BUDGET_S = 600


def build_sides(
    bench: Workbench, builder: Builder, sides: Sequence[Side], variant: Combination
) -> None:
    for side in sides:
        try:
            with bench.tracker.step(f"Building {side.name}"):
                if _has_fetched(builder, side):
                    side.builds[variant.name] = builder.build(side.revision, variant)
        except PhasewatchError as error:
            side.fail("build", error, variant=variant.name)
    built = [side for side in sides if variant.name in side.builds]
    timed = _time_builds(bench, builder, built, variant) if len(built) == len(sides) else {}
    # The base's build fills the compiler caches, and the head's then finds them full.
    are_alike = len(sides) == 1 or not builder.plan.build.caches
    for side in built:
        build, about = side.builds[variant.name], _about(bench, variant)
        if build.size_bytes is not None:
            size = {"samples": [build.size_bytes], "threshold": builder.plan.size_threshold}
            how = {"metric": "size", "unit": "bytes", "cached": build.was_cached}
            side.measurements.append(Measurement.model_validate({**about, **size, **how}))
        if side in timed:
            side.measurements.append(timed[side])
        elif build.seconds is not None and are_alike:
            side.measurements.append(
                _time(bench, variant, [build.seconds], cached=build.was_cached)
            )


def _about(bench: Workbench, variant: Combination) -> dict[str, object]:
    return {"workload": None, "variant": variant.name, "testbed": bench.testbed.id}


def _time(
    bench: Workbench, variant: Combination, samples: list[float], **how: object
) -> Measurement:
    what = {"metric": "wall", "unit": "seconds", "samples": samples}
    return Measurement.model_validate(_about(bench, variant) | what | how)


def _has_fetched(builder: Builder, side: Side) -> bool:
    """A step that failed is not tried again for each variant."""
    if any(each.step == "fetch" for each in side.failures):
        return False
    try:
        builder.fetch_for(side.revision)
    except PhasewatchError as error:
        side.fail("fetch", error)
        return False
    return True


def _time_builds(
    bench: Workbench, builder: Builder, sides: Sequence[Side], variant: Combination
) -> dict[Side, Measurement]:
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
                side.fail("build", error, variant=variant.name)
                return {}
        times = {side: _time(bench, variant, each, **how) for side, each in seconds.items()}
        if rounds >= least:
            base, *heads = times.values()
            is_open = any(judge(base, head, threshold) is Verdict.INCONCLUSIVE for head in heads)
            has_time = rounds < _MAX_ROUNDS and time.monotonic() - started < _JUDGING_BUDGET_S
            if not (is_judged and is_open and has_time):
                break
            bench.tracker.expect(len(commits))
    return times
