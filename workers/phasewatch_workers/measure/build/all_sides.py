"""Building every side for one variant, and measuring the builds themselves."""

from collections.abc import Sequence

from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import PhasewatchError
from phasewatch.core.results import Measurement
from phasewatch_workers.measure.build.builder import Builder
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.host.workbench import Workbench
from phasewatch_workers.measure.sides import Side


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

    about = {"workload": None, "variant": variant.name, "testbed": bench.testbed.id}
    for side in built:
        build, rows = side.builds[variant.name], list[dict[str, object]]()
        if build.size_bytes is not None:
            size = {"samples": [build.size_bytes], "threshold": builder.plan.size_threshold}
            rows.append({"metric": "size", "unit": "bytes", "cached": build.was_cached, **size})
        if timed or build.seconds is not None:
            how = {"summary": "best"} if timed else {"cached": build.was_cached}
            samples = timed.get(side, [build.seconds])
            rows.append({"metric": "wall", "unit": "seconds", "samples": samples, **how})
        side.measurements += [Measurement.model_validate(about | row) for row in rows]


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
) -> dict[Side, list[float]]:
    commits = [(side, side.revision) for side in sides if isinstance(side.revision, Commit)]
    rounds = builder.plan.build.best_of or 0
    bench.tracker.expect(rounds * len(commits))
    seconds: dict[Side, list[float]] = {}
    for number in range(rounds):
        for side, commit in reversed(commits) if number % 2 else commits:
            try:
                with bench.tracker.step(f"Timing the build of {side.name}"):
                    seconds.setdefault(side, []).append(builder.time_clean_build(commit, variant))
            except PhasewatchError as error:
                side.fail("build", error, variant=variant.name)
                return {}
    return seconds
