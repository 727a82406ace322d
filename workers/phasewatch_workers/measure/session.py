"""Measures revisions side by side: plan, build, run, check. Each folder does one of the steps."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain, product

from phasewatch.core.config import Config
from phasewatch.core.errors import MeasurementError
from phasewatch.core.results import RevisionResult
from phasewatch_workers.measure.build.all_sides import build_sides, measure_builds
from phasewatch_workers.measure.build.builder import Builder
from phasewatch_workers.measure.build.choice import builder_for
from phasewatch_workers.measure.engines.preload import OutOfReach
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.files.disk import noticing_a_full_disk
from phasewatch_workers.measure.git.repository import GitError, Revision
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.machine import Machine, with_engine, with_simulator
from phasewatch_workers.measure.host.workbench import Tracker, Workbench
from phasewatch_workers.measure.own_training import Confirmation
from phasewatch_workers.measure.plan import has_compiler, make_plan, testbed_for
from phasewatch_workers.measure.purpose import JobSettings
from phasewatch_workers.measure.run.checks import run_checks
from phasewatch_workers.measure.run.flow import run_cases, with_head_start
from phasewatch_workers.measure.run.job import JobContext
from phasewatch_workers.measure.run.scheduler import Scheduler
from phasewatch_workers.measure.sides import (
    Entry,
    SideBuild,
    failure_of,
    results_of,
    sides_of,
    with_tools,
)


def measure_once(
    config: Config,
    revisions: Sequence[Revision],
    machine: Machine,
    settings: JobSettings,
    tracker: Tracker,
    cancelled: Callable[[], bool],
) -> list[RevisionResult]:
    """One result for each revision. The first is the base, and supplies {inputs}.

    Failed builds and workloads are part of the results. A PassingFault is raised, for the caller
    to try again. `cancelled` is polled from several threads; once it holds, Cancelled is raised.
    """
    machine = with_simulator(machine, config)
    cache = Cache(machine.home, fresh=settings.fresh, is_handed_on=machine.testbed.timeless)
    measure_on = partial(_measure, config, revisions, settings, cache, tracker, cancelled)
    # Without a sandbox, a workload may itself write to what it is given.
    noticing_damage = cache.noticing_damage() if machine.sandbox.confines else nullcontext()
    with noticing_a_full_disk(), cache, noticing_damage:
        try:
            return measure_on(with_engine(machine, config))
        except OutOfReach as cause:
            tracker.log(f"The native counter {cause}, so Valgrind takes over")
            return measure_on(machine)


def _measure(
    config: Config,
    revisions: Sequence[Revision],
    settings: JobSettings,
    cache: Cache,
    tracker: Tracker,
    cancelled: Callable[[], bool],
    machine: Machine,
) -> list[RevisionResult]:
    sides, notes = sides_of(revisions), [*machine.notes.values()]
    sources = Sources(cache, revisions[0], config, is_own=machine.is_own, log=tracker.log)
    if settings.inputs_from:
        sources = sources.with_inputs_of(settings.inputs_from)
    scheduler = Scheduler(machine.cores if machine.sandbox.confines else 1, cache, tracker)
    tracker.start_over()
    try:
        with tracker.step("Fetching"):
            shas = sources.repository_shas
            plan = make_plan(config, sources, machine.engine, has_compiler(config, revisions))
            testbed = testbed_for(config, machine, sources.of_base)
            bench = Workbench(
                machine, testbed, cache, tracker, lambda: scheduler.has_stopped() or cancelled()
            )
            keeps_trees = settings.purpose.keeps_trees and machine.is_own
            builder = builder_for(bench, plan.build, sources, revisions, keeps_trees=keeps_trees)
    except (GitError, MeasurementError) as error:
        return results_of(sides, [(sides[0], failure_of("fetch", error))], config, tracker, notes)
    tracker.expect(1 + len(plan.builds) * len(sides) + len(plan.cases) + len(plan.checks))
    try:
        job, builds = JobContext(settings, plan, sides, sources, bench), list[SideBuild]()
        found = _build_and_run(job, builder, scheduler, builds)
        if len(sides) > 1:
            from phasewatch_workers.measure.explain.left_out import left_out

            found = chain(found, left_out(config, plan.cases, sides))
        results = results_of(
            sides, found, config, tracker, [*notes, *plan.notes], shas, testbed.info
        )
        if check := Confirmation.called_for(plan, builder, results):
            again = check.measure(job, builder, scheduler, builds)
            return check.merged(results, results_of(sides, again, config, tracker))
        return with_tools(results, builds) if job.joins_history else results
    finally:
        scheduler.clear()


def _build_and_run(
    job: JobContext, builder: Builder, scheduler: Scheduler, builds: list[SideBuild]
) -> Iterator[Entry]:
    """Adds each build to `builds`."""
    yield from product(job.sides, job.plan.failures)
    coming = build_sides(job.bench, builder, job.sides, job.plan.builds)
    for build in with_head_start(job, scheduler, coming):
        builds.append(build)
        if build.failure:
            yield build.side, build.failure
    yield from measure_builds(job.bench, builder, builds)
    if job.plan.harnessed:
        from phasewatch_workers.measure.run.harness.listing import list_benchmarks

        yield from list_benchmarks(job, builds)
    yield from run_cases(job, scheduler, builds)
    yield from run_checks(job, builds)
