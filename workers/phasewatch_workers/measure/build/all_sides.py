"""Building every side for one variant, and measuring the builds themselves."""

from collections.abc import Sequence

from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import PhasewatchError
from phasewatch.core.metrics import METRICS
from phasewatch.core.results import Measurement, Number
from phasewatch_workers.measure.build.builder import Builder
from phasewatch_workers.measure.git.revisions import Commit
from phasewatch_workers.measure.host.workbench import Workbench
from phasewatch_workers.measure.sides import Side


def build_sides(
    bench: Workbench, builder: Builder, sides: Sequence[Side], variant: Combination
) -> None:
    for side in sides:
        try:
            with bench.tracker.step(f"Building {side.name}"):
                side.builds[variant.name] = builder.build(side.revision, variant)
        except PhasewatchError as error:
            side.fail("build", error, variant=variant.name)
    built = [side for side in sides if variant.name in side.builds]
    timed = _time_builds(bench, builder, built, variant) if len(built) == len(sides) else {}

    def measurement(metric: str, samples: Sequence[Number]) -> Measurement:
        return Measurement(
            workload=None,
            variant=variant.name,
            metric=metric,
            testbed=bench.testbed.id,
            unit=METRICS[metric].unit,
            samples=tuple(samples),
        )

    for side in built:
        build = side.builds[variant.name]
        if build.size_bytes is not None:
            size = {"threshold": bench.config.threshold("size"), "cached": build.was_cached}
            side.measurements.append(
                measurement("size", [build.size_bytes]).model_copy(update=size)
            )
        if timed:
            best = {"summary": "best"}
            side.measurements.append(measurement("wall", timed[side]).model_copy(update=best))
        elif build.seconds is not None:
            once = {"cached": build.was_cached}
            side.measurements.append(measurement("wall", [build.seconds]).model_copy(update=once))


def _time_builds(
    bench: Workbench, builder: Builder, sides: Sequence[Side], variant: Combination
) -> dict[Side, list[float]]:
    commits = [(side, side.revision) for side in sides if isinstance(side.revision, Commit)]
    rounds = bench.config.build.best_of or 0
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
