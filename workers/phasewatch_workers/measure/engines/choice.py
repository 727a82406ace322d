"""Chooses the engine for a job."""

from collections.abc import Callable
from pathlib import Path

from phasewatch.core.config import Config
from phasewatch.core.config.phases import Phases
from phasewatch.core.config.tables import Workload
from phasewatch.core.metrics import Probe, metric_named
from phasewatch.core.notes.kinds import NoteKind
from phasewatch_workers.measure.engines import preload
from phasewatch_workers.measure.engines.cachegrind import Cachegrind, find_cachegrind
from phasewatch_workers.measure.engines.counter import CannotBuild, Counter, build_counter
from phasewatch_workers.measure.engines.hardware import find_hardware
from phasewatch_workers.measure.engines.interface import Abilities, Engine
from phasewatch_workers.measure.engines.valgrind import find_valgrind

# Tried in this order before the machine's usual engine, for a job that needs no more.
FASTER_ENGINES: list[tuple[Abilities, Callable[[Path], Engine | None]]] = [
    (preload.ABILITIES, preload.find_library)
]


def find_counter(cache_dir: Path) -> Counter | Cachegrind | None:
    """The usual engine: our tool, or cachegrind where that cannot be built."""
    if (valgrind := find_valgrind()) is None:
        return None
    try:
        return build_counter(valgrind, cache_dir.absolute())
    except CannotBuild as cause:
        note = NoteKind.CACHEGRIND_STANDS_IN.note(cause=cause)
        return find_cachegrind(valgrind, cache_dir.absolute(), note)


def choose_engine(config: Config, cache_dir: Path) -> Engine | None:
    """None leaves the job to the usual one."""
    if config.counter == "native":
        return find_hardware(cache_dir)
    workloads = [each for each in config.workloads if not each.on_request]
    for abilities, find in FASTER_ENGINES if config.counter == "auto" and workloads else ():
        suffices = all(_suffices(abilities, each, config.phases_of(each)) for each in workloads)
        if suffices and (engine := find(cache_dir)) and engine.abilities.repeats:
            return engine
    return None


def _suffices(abilities: Abilities, workload: Workload, phases: Phases) -> bool:
    counted = {name for name in workload.metrics if metric_named(name).probe is Probe.COUNTER}
    if not counted or counted - abilities.metrics or workload.program or workload.cores:
        return False
    by_function = phases.functions or phases.allocators or workload.sizes or workload.harness
    if by_function and not abilities.sees_functions:
        return False
    return (timers := phases.timers()) is None or abilities.answers(timers)
