"""Measures revisions side by side. This file tells the whole story, and each folder one step."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from itertools import product

from phasewatch.core.config import Config
from phasewatch.core.errors import DiskFull, MeasurementError, PassingFault
from phasewatch.core.results import Failure, RevisionResult
from phasewatch.report.notes import NoteKind
from phasewatch_workers.measure.build.all_sides import build_sides
from phasewatch_workers.measure.build.local_builder import builder_for
from phasewatch_workers.measure.engines.preload import OutOfReach
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.files.disk import empty_caches, noticing_a_full_disk
from phasewatch_workers.measure.git.repository import Commit, GitError, Revision
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.machine import Machine, with_engine, with_simulator
from phasewatch_workers.measure.host.workbench import Progress, StepOutput, Tracker, Workbench
from phasewatch_workers.measure.phases.kept_cuts import KnownCuts
from phasewatch_workers.measure.plan import make_plan, testbed_for
from phasewatch_workers.measure.run.batch import JobSettings, Trials
from phasewatch_workers.measure.run.checks import check_sides
from phasewatch_workers.measure.run.early_counts import EarlyCounts
from phasewatch_workers.measure.run.head_start import HeadStart
from phasewatch_workers.measure.run.noise_memory import KnownNoise
from phasewatch_workers.measure.sides import results_of, sides_of

__all__ = ["Progress", "measure"]

_WAITS_S = (1, 4)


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
    follow: Callable[[StepOutput], None] | None = None,
    keeps_trees: bool = False,
    spares_long_runs: bool = False,
    retries: bool = True,
) -> list[RevisionResult]:
    """One result for each revision. The first is the base, and supplies {inputs}.

    Failed builds and workloads are part of the results. `fresh` bypasses the caches.
    `call_trees` records every workload's calls, and not only those of one that moved.
    Without `discovers`, no run is spent on finding phases for a config that names none.
    `known_noise` and `known_cuts` are what history knows, where the results may join it.
    `cancelled` is polled from several threads; once it holds, Cancelled is raised.
    `follow` hears what each build prints, several times a second.
    `keeps_trees` builds in the trees that earlier runs left, on a user's own machine only.
    `spares_long_runs` lets the profile of a long, traced command do with one counted run.
    Without `retries`, a PassingFault is raised, for a caller that can wait longer.
    """
    settings = JobSettings(call_trees, discovers, known_noise, known_cuts or {}, spares_long_runs)
    machine, keeps_trees = with_simulator(machine, config), keeps_trees and machine.is_own

    def attempt() -> list[RevisionResult]:
        cache = Cache(machine.home, fresh=fresh, is_handed_on=machine.testbed.timeless)
        measure_on = partial(_measure, config, revisions, settings, keeps_trees, cache, cancelled)
        # Without a sandbox, a workload may itself write to what it is given.
        noticing_damage = cache.noticing_damage() if machine.sandbox.confines else nullcontext()
        with noticing_a_full_disk(), cache, noticing_damage:
            try:
                return measure_on(with_engine(machine, config), Tracker(progress, log, follow))
            except OutOfReach as cause:
                log(f"The native counter {cause}, so Valgrind takes over")
                return measure_on(machine, Tracker(progress, log, follow))

    if not retries:
        return attempt()
    for wait_s in _WAITS_S:
        try:
            return attempt()
        except PassingFault as fault:
            log(f"{fault} Trying again.")
            if isinstance(fault, DiskFull):
                empty_caches(machine.home)
                break
            time.sleep(wait_s)
    try:
        return attempt()
    except PassingFault as fault:
        sides = sides_of(revisions, Tracker(progress, log))
        for side in sides:
            side.add(Failure(step="service", message=str(fault)))
        return results_of(sides, config, {}, [])


def _measure(
    config: Config,
    revisions: Sequence[Revision],
    settings: JobSettings,
    keeps_trees: bool,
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
            plan = make_plan(config, sources, machine.engine, has_compiler)
            testbed = testbed_for(config, machine, sources)
            bench = Workbench(
                machine, testbed, cache, tracker, lambda: stopping.is_set() or cancelled()
            )
            builder = builder_for(bench, plan.build, sources, revisions, keeps_trees=keeps_trees)
    except (GitError, MeasurementError) as error:
        sides[0].fail("fetch", error)
        return results_of(sides, config, {}, notes)
    for failure, side in product(plan.failures, sides):
        side.add(failure)
    tracker.expect(1 + len(plan.builds) * len(sides) + len(plan.cases) + len(plan.checks))

    training = plan.build.training
    if training and "per-side" in {each.training or training.mode for each in plan.builds}:
        notes.append(NoteKind.PER_SIDE_TRAINING.note())

    cores = machine.cores if machine.sandbox.confines else 1
    pool, head_start = ThreadPoolExecutor(cores), HeadStart(max(1, cores - 1))
    if cores > 1 and len(sides) > 1 and not config.build.is_timed:
        early = EarlyCounts(bench, sources, sides, plan.cases, settings, head_start)
        builder.before_building = early.start
    try:
        for variant in plan.builds:
            build_sides(bench, builder, sides, variant)
        if keeps_trees:
            # Somebody is waiting, so the last side too is counted beside the native runs.
            builder.before_building()
        else:
            head_start.stop_starting()
        Trials(bench, sources, sides, config.derived, settings, head_start).run(plan.cases, pool)
    finally:
        stopping.set()
        head_start.close()
        pool.shutdown(cancel_futures=True)
        stopping.clear()
    for check, variant in plan.checks:
        with tracker.step(f"Checking {check.name}"):
            check_sides(bench, sources, sides, check, variant)
    return results_of(sides, config, repositories, notes, testbed.info)
