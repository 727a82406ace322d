"""Measures revisions side by side: the entry point of this package."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from phasewatch.core.config import Config
from phasewatch.core.config.tables import Check
from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import PhasewatchError
from phasewatch.core.results import RevisionResult
from phasewatch_workers.measure.build.all_sides import build_sides
from phasewatch_workers.measure.build.builder import Builder
from phasewatch_workers.measure.build.fetch_and_train import fetch
from phasewatch_workers.measure.engines.choice import with_backend
from phasewatch_workers.measure.engines.preload import OutOfReach
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.git.revisions import Revision
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.testbed import with_programs_named_in
from phasewatch_workers.measure.host.workbench import CORES, Workbench
from phasewatch_workers.measure.plan import Case, cases_of, variants_of
from phasewatch_workers.measure.progress import Progress, Tracker
from phasewatch_workers.measure.run.batch import Trials
from phasewatch_workers.measure.run.checks import run_check
from phasewatch_workers.measure.run.runnable import task_setting
from phasewatch_workers.measure.sides import Side, results_of, sides_of

__all__ = ["Progress", "measure"]

# Enough to keep all cores counting, while few outputs wait on disk.
_CASES_PER_BATCH = max(16, 2 * CORES)


def measure(
    config: Config,
    revisions: Sequence[Revision],
    machine: Machine,
    *,
    fresh: bool = False,
    progress: Callable[[Progress], None] = lambda _: None,
    cancelled: Callable[[], bool] = lambda: False,
    log: Callable[[str], None] = lambda _: None,
) -> list[RevisionResult]:
    """One result for each revision. The first is the base, and supplies {inputs}.

    Failed builds and workloads are part of the results. `fresh` bypasses the caches.
    `cancelled` is polled from several threads; once it holds, Cancelled is raised.
    """
    try:
        chosen = with_backend(machine, config)
        return _measure(config, revisions, chosen, fresh, Tracker(progress, log), cancelled)
    except OutOfReach as cause:
        log(f"The native counter {cause}, so Valgrind takes over")
        return _measure(config, revisions, machine, fresh, Tracker(progress, log), cancelled)


def _measure(
    config: Config,
    revisions: Sequence[Revision],
    machine: Machine,
    fresh: bool,
    tracker: Tracker,
    cancelled: Callable[[], bool],
) -> list[RevisionResult]:
    stopping = threading.Event()
    testbed = with_programs_named_in(machine.testbed, _commands_of(config), machine.env["PATH"])
    sides = sides_of(revisions, tracker)
    with Cache(machine.home, fresh=fresh) as cache:
        bench = Workbench(
            config, machine, testbed, cache, tracker, lambda: stopping.is_set() or cancelled()
        )
        sources = Sources(bench, revisions[0])
        try:
            with tracker.step("Fetching"):
                repositories = sources.repository_shas
                builder = Builder(bench, sources, revisions[0], fetch(bench, sources))
        except PhasewatchError as error:
            sides[0].fail("fetch", error)
            return results_of(sides, config, {}, [*machine.notes.values()])
        cases = _cases(config, sources, sides)
        checks = [(check, each) for check in config.checks for each in variants_of(check, config)]
        variants = [case.variant for case in cases] + [variant for _, variant in checks]
        builds = {each.for_build.name: each.for_build for each in variants}
        tracker.expect(1 + len(builds) * len(sides) + len(cases) + len(checks))
        for variant in builds.values():
            build_sides(bench, builder, sides, variant)
        pool = ThreadPoolExecutor(CORES if machine.sandbox.confines else 1)
        try:
            for start in range(0, len(cases), _CASES_PER_BATCH):
                batch = cases[start : start + _CASES_PER_BATCH]
                trim = len(batch) < len(cases)
                Trials(bench, sources, sides).run(batch, pool, fresh=fresh, trim=trim)
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)
            stopping.clear()
        for check, variant in checks:
            with tracker.step(f"Checking {check.name}"):
                _check(bench, sources, sides, check, variant)
    return results_of(
        sides, config, repositories, [*machine.notes.values(), *_training_note(config, builds)]
    )


def _commands_of(config: Config) -> list[str]:
    steps = [step for step in (config.fetch, config.training, config.build) if step]
    texts = [text for step in steps for text in (step.run, *step.env.values())]
    for variant in config.variants:
        texts += [*variant.build_flags, *variant.build_env.values()]
    for workload in config.workloads:
        texts += [line.split()[0] for line in (*workload.setup, *workload.run, *workload.after)]
    return texts


def _cases(config: Config, sources: Sources, sides: Sequence[Side]) -> list[Case]:
    cases: list[Case] = []
    for workload in config.workloads:
        if workload.on_request:
            continue
        try:
            files = sources.input_files(workload.files) if workload.files else []
            cases += cases_of(workload, config, files)
        except PhasewatchError as error:
            for side in sides:
                side.fail("workload", error, workload.name)
    return list({(case.name, case.variant.name): case for case in cases}.values())


def _check(
    bench: Workbench, sources: Sources, sides: Sequence[Side], check: Check, variant: Combination
) -> None:
    # Without the base's result, a failure could not be told from a new one.
    if variant.for_build.name not in sides[0].builds:
        return
    for side in sides:
        if built := side.builds.get(variant.for_build.name):
            try:
                setting, _ = task_setting(check, [check.run], variant, built, sources)
                side.checks.append(run_check(bench, check, variant, setting))
            except PhasewatchError as error:
                side.fail("workload", error, check.name, variant.name)


def _training_note(config: Config, builds: Mapping[str | None, Combination]) -> list[str]:
    modes = {each.training or config.training.mode for each in builds.values() if config.training}
    if "per-side" not in modes:
        return []
    return ["With per-side training each side has its own PGO profile, which adds some noise."]
