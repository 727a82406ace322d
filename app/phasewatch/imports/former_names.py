"""The names under which release 0.1 imported some series, and what those are called now."""

from dataclasses import dataclass

from phasewatch.core.results import Measurement
from phasewatch.imports import action_benchmark, dmd, lnt, units


@dataclass(frozen=True)
class Renaming:
    workload: str | None
    metric: str | None
    testbed_start: str
    # Where the old name was that of a unit.
    conversion: units.Conversion | None = None


def renaming_of(workload: str | None, metric: str | None) -> Renaming | None:
    if workload in dmd.SAME_RUN and metric in (None, *dmd.JOINED_METRICS):
        return Renaming(dmd.SAME_RUN[workload], metric, "dmd")
    if metric and (how := units.conversion(metric)).metric != metric:
        return Renaming(workload, how.metric, action_benchmark.TESTBED_START, how)
    return None


def as_imported_now(old: Measurement) -> list[Measurement]:
    """Itself, unless an earlier release named it otherwise or took less for better."""
    renaming = renaming_of(old.workload, old.metric)
    if old.testbed.partition(" ")[0] == "dmd" and renaming and not renaming.conversion:
        return [old.model_copy(update={"workload": renaming.workload})]
    if old.testbed.startswith("lnt ") and old.metric in lnt.MORE_IS_BETTER:
        return [old.model_copy(update={"better": "higher"})]
    if not old.testbed.startswith(action_benchmark.TESTBED_START):
        return [old]
    names = {"workload": old.workload, "variant": old.variant, "suite": old.suite}
    now = action_benchmark.measurements(old.value, old.unit, old.testbed, **names)
    if old.metric != old.unit or now[0].metric == old.metric:
        return [old.model_copy(update={"better": now[0].better})]
    return now
