"""Measures revisions side by side. This file tells the whole story, and each folder one step."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product

from phasewatch.core.config import Config
from phasewatch.core.errors import MeasurementError
from phasewatch.core.results import RevisionResult
from phasewatch.report.notes import NoteKind
from phasewatch_workers.measure.build.all_sides import build_sides
from phasewatch_workers.measure.build.builder import Builder
from phasewatch_workers.measure.engines.preload import OutOfReach
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.git.repository import Commit, GitError, Revision
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.machine import Machine, with_engine
from phasewatch_workers.measure.host.workbench import CORES, Progress, Tracker, Workbench
from phasewatch_workers.measure.phases.kept_cuts import KnownCuts
from phasewatch_workers.measure.plan import make_plan, testbed_for
from phasewatch_workers.measure.run.batch import JobSettings, Trials
from phasewatch_workers.measure.run.checks import check_sides
from phasewatch_workers.measure.run.noise_memory import KnownNoise
from phasewatch_workers.measure.sides import results_of, sides_of

__all__ = ["Progress", "measure"]


def measure(
    config: Config,
    revisions: Sequence[Revision],
    machine: Machine,
    *,
    fresh: bool = False,
    call_trees: bool = False,
    discovers: bool = True,
    known_noise: KnownNoise | None = None,
    known_cuts: KnownCuts | None = None,
    progress: Callable[[Progress], None] = lambda _: None,
    cancelled: Callable[[], bool] = lambda: False,
    log: Callable[[str], None] = lambda _: None,
) -> list[RevisionResult]:
    """One result for each revision. The first is the base, and supplies {inputs}.

    Failed builds and workloads are part of the results. `fresh` bypasses the caches.
    `call_trees` records every workload's calls, and not only those of one that moved.
    Without `discovers`, no run is spent on finding phases for a config that names none.
    `known_noise` and `known_cuts` are what history knows, where the results may join it.
    `cancelled` is polled from several threads; once it holds, Cancelled is raised.
    """
    settings = JobSettings(call_trees, discovers, known_noise, known_cuts or {})
    with Cache(machine.home, fresh=fresh) as cache:
        measure_on = partial(_measure, config, revisions, settings, cache, cancelled)
        try:
            return measure_on(with_engine(machine, config), Tracker(progress, log))
        except OutOfReach as cause:
            log(f"The native counter {cause}, so Valgrind takes over")
            return measure_on(machine, Tracker(progress, log))


def _measure(
    config: Config,
    revisions: Sequence[Revision],
    settings: JobSettings,
    cache: Cache,
    cancelled: Callable[[], bool],
    machine: Machine,
    tracker: Tracker,
) -> list[RevisionResult]:
    sides, notes = sides_of(revisions, tracker), [*machine.notes.values()]
    stopping = threading.Event()
    sources = Sources(cache, revisions[0], config.repositories, is_own=machine.is_own)
    has_compiler = all(
        config.build.compiler if isinstance(each, Commit) else each.path for each in revisions
    )
    try:
        with tracker.step("Fetching"):
            repositories = sources.repository_shas
            plan = make_plan(config, sources, machine.counter, has_compiler)
            testbed = testbed_for(config, machine, sources)
            bench = Workbench(
                machine, testbed, cache, tracker, lambda: stopping.is_set() or cancelled()
            )
            builder = Builder(bench, plan.build, sources, revisions[0])
    except (GitError, MeasurementError) as error:
        sides[0].fail("fetch", error)
        return results_of(sides, config, {}, notes)
    for failure, side in product(plan.failures, sides):
        side.add(failure)
    tracker.expect(1 + len(plan.builds) * len(sides) + len(plan.cases) + len(plan.checks))

    for variant in plan.builds:
        build_sides(bench, builder, sides, variant)
    training = plan.build.training
    if training and "per-side" in {each.training or training.mode for each in plan.builds}:
        notes.append(NoteKind.PER_SIDE_TRAINING.note())

    pool = ThreadPoolExecutor(CORES if machine.sandbox.confines else 1)
    try:
        Trials(bench, sources, sides, config.derived, settings).run(plan.cases, pool)
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)
        stopping.clear()
    for check, variant in plan.checks:
        with tracker.step(f"Checking {check.name}"):
            check_sides(bench, sources, sides, check, variant)
    return results_of(sides, config, repositories, notes, testbed.info)
