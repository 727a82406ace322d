"""The runs that only `doctor` makes: each workload with two seeds, and with nothing to do."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial

from phasewatch.core.config import Config
from phasewatch.core.errors import MeasurementError
from phasewatch.core.results import RevisionResult, Subject
from phasewatch.frozen import frozen
from phasewatch_cli.local import start_up
from phasewatch_workers.measure.build.choice import builder_for
from phasewatch_workers.measure.engines.interface import Counts, Engine
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.git.repository import Installed, Revision
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.workbench import Progress, Tracker, Workbench
from phasewatch_workers.measure.plan import make_plan, testbed_for
from phasewatch_workers.measure.plan.cases import Case
from phasewatch_workers.measure.run.counted_runs import request_for, run_counted
from phasewatch_workers.measure.run.own_code import foreign_subjects, watched
from phasewatch_workers.measure.run.runnable import Runnable, place
from phasewatch_workers.measure.sides import sides_of

_SEEDS = (1, 2)


@frozen
class TwoRuns:
    case: Case
    first: Counts
    second: Counts
    start_up: start_up.StartUp | None
    # Nothing that it measures comes from the revision.
    is_foreign: bool

    @property
    def instructions(self) -> int:
        return self.first.total.instructions

    @property
    def noise(self) -> float:
        return abs(self.second.total.instructions - self.instructions) / max(self.instructions, 1)


def run_twice(
    config: Config,
    target: Revision,
    machine: Machine,
    measured: RevisionResult,
    show: Callable[[Progress], None],
    cancelled: Callable[[], bool],
) -> Iterator[tuple[Case, TwoRuns | MeasurementError]]:
    """Counts each workload that ran in `measured` twice more. It reuses builds, but no count."""
    counter = machine.engine
    working = {(each.workload, each.variant) for each in measured.details}
    if counter is None or not working or not machine.offers("instructions"):
        return
    with Cache(machine.home, fresh=False) as cache:
        sources = Sources(cache, target, config, is_own=machine.is_own)
        plan, tracker = make_plan(config, sources, counter, True), Tracker(show)
        bench = Workbench(machine, testbed_for(config, machine, sources), cache, tracker, cancelled)
        builder = builder_for(bench, plan.build, sources, [target], keeps_trees=True)
        cases = [each for each in plan.cases if (each.name, each.variant.name) in working]
        variants = {each.variant.for_build.name: each.variant.for_build for each in cases}
        builds = {name: builder.build(target, variant) for name, variant in variants.items()}
        # A config that builds nothing is tried in its folder, which `compare` would check out.
        if isinstance(target, Installed) and target.path is None:
            target = replace(target, path=target.inputs)
        [side] = sides_of([target])
        runnables = [
            watched(place(bench, each, side, builds[each.variant.for_build.name], sources))
            for each in cases
        ]
        tracker.expect(len(runnables))
        # In a folder of the user's own, two runs at once would write the same files.
        shares_a_folder = any(each.workload.cwd.startswith("/") for each in cases)
        width = machine.cores if machine.sandbox.confines and not shares_a_folder else 1
        with ThreadPoolExecutor(width) as pool:
            yield from zip(cases, pool.map(partial(_try, counter), runnables), strict=True)


def _try(counter: Engine, runnable: Runnable) -> TwoRuns | MeasurementError:
    with runnable.bench.tracker.step(f"Repeating {runnable.case.title}"):
        started = time.monotonic()
        try:
            first, second = (_count(replace(runnable, seed=seed), counter) for seed in _SEEDS)
        except MeasurementError as error:
            return error
        idle = _idle(runnable, counter, first, time.monotonic() - started)
        found = filter(None, (start_up.before_main(first), idle))
        largest = max(found, key=lambda each: each.instructions, default=None)
        is_foreign = Subject.OUTPUT in foreign_subjects(runnable, first)
        return TwoRuns(runnable.case, first, second, largest, is_foreign)


def _idle(
    runnable: Runnable, counter: Engine, usual: Counts, took_s: float
) -> start_up.StartUp | None:
    """The cost of a run with nothing to do. None if that fails, or costs more than usual."""
    with suppress(MeasurementError), start_up.idle(runnable) as idle:
        if idle:
            evidence, without_work = idle
            # A counted run gets a hundred times the native time that it is told.
            limited = replace(without_work, native_s=took_s / 100)
            instructions = _count(limited, counter).total.instructions
            if instructions < 1.5 * usual.total.instructions:
                return start_up.StartUp(evidence, instructions)
    return None


def _count(runnable: Runnable, counter: Engine) -> Counts:
    phases = start_up.FUNCTIONS if counter.abilities.sees_functions else {}
    request = replace(request_for(runnable), phases=phases, functions=False)
    with runnable.bench.cpu(), runnable.prepared() as workdir:
        argvs = runnable.argvs(workdir)
        return run_counted(runnable, workdir, counter, request, argvs)[0]
