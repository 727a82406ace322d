"""Chooses what counts for a job: Valgrind, or the preloaded library."""

from dataclasses import replace

from phasewatch.core.config import Config
from phasewatch.core.config.tables import Workload
from phasewatch.core.config.toolchains import Toolchain
from phasewatch.core.metrics import Probe, metric_named
from phasewatch_workers.measure.engines.preload import (
    ALLOCATION_METRICS,
    HARDWARE_INSTRUCTIONS,
    Preload,
    find_preload,
)
from phasewatch_workers.measure.host.machine import Machine

# The library answers clock_gettime alone, which is what the writers of these formats call.
_FORMATS_IN_REACH = ("chrome-trace", "binaryen-pass-debug")


def with_backend(machine: Machine, config: Config) -> Machine:
    tools = machine.home / "tools"
    if config.counter == "native":
        if preload := find_preload(tools, HARDWARE_INSTRUCTIONS):
            return counting_with(machine, preload)
        note = "The native counter cannot be built here, so it was not used."
        return replace(machine, notes={**machine.notes, "back end": note})
    workloads = [each for each in config.workloads if not each.on_request]
    suffices = workloads and all(_needs_only_allocations(config, each) for each in workloads)
    preload = find_preload(tools, None) if config.counter == "auto" and suffices else None
    if preload and preload.fixes_addresses:
        return counting_with(machine, replace(preload, has_fallback=True))
    return machine


def counting_with(machine: Machine, preload: Preload) -> Machine:
    """Numbers from two back ends never meet in a verdict, since their testbeds differ."""
    testbed = replace(
        machine.testbed, facts=machine.testbed.facts | {"counter": preload.fingerprint}
    )
    notes = machine.notes.copy()
    notes.pop("counter", None)
    if not (preload.event or preload.has_fallback):
        notes["counter"] = (
            "The CPU offers no instruction counter here, so only allocations are counted."
        )
    return replace(machine, counter=preload, testbed=testbed, notes=notes)


def answers_natively(timers: Toolchain) -> bool:
    return timers.format in _FORMATS_IN_REACH or (
        timers.format is None and timers.report == "trace"
    )


def _needs_only_allocations(config: Config, workload: Workload) -> bool:
    counted = {name for name in workload.metrics if metric_named(name).probe is Probe.COUNTER}
    phases = config.phases_of(workload)
    if not counted or counted - ALLOCATION_METRICS or workload.program:
        return False
    timers = phases.timers()
    return not (phases.functions or phases.allocators) and (not timers or answers_natively(timers))
