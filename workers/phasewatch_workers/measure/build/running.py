"""Running the build's command for one commit, with as much of earlier builds as is safe."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch.frozen import frozen
from phasewatch_workers.measure.build import compiler_caches
from phasewatch_workers.measure.build.fetch_and_train import Prepared, run_step
from phasewatch_workers.measure.build.observed.ledger import Folders, Ledger, Unproven, folders_in
from phasewatch_workers.measure.build.observed.observation import Watcher
from phasewatch_workers.measure.build.observed.outside import OutsideFiles, fingerprints
from phasewatch_workers.measure.build.observed.rewrites import note_rewrites
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.files.trees import remove_tree
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.workbench import FailedExit, Workbench
from phasewatch_workers.measure.plan import BuildPlan
from phasewatch_workers.measure.sandbox.interface import Mount, Observer


@frozen
class BuildRun:
    """Each way to run it takes `work`, the folder of the checkouts, and gives the seconds."""

    bench: Workbench
    watcher: Watcher
    plan: BuildPlan
    sources: Sources
    commit: Commit
    prepared: Prepared
    # Adds the likely cause to a failure.
    explain: Callable[[MeasurementError], MeasurementError]

    def timed(self, work: Path) -> float:
        """From scratch, with empty caches and the machine to itself. Nothing observes it."""
        return self._run(self._checked_out(work), None, timed=True)

    def clean(self, work: Path) -> tuple[float, OutsideFiles]:
        build = self.plan.build
        if build.caches_by_date:
            setting = self.prepared.setting
            with compiler_caches.lasting_caches(self.bench, build, self.commit, setting) as caches:
                return self._on_caches(work, caches)
        with self.watcher.watching(steps=False) as watch:
            seconds = self._run(self._checked_out(work), watch.observer)
            return seconds, fingerprints(watch.observation.outside, {})

    def in_tree(self, work: Path, ledger: Ledger) -> float:
        """In folders that a later build may go on from. Raises Unproven if this one could not."""
        goes_on = bool(ledger.steps)
        try:
            seconds = self._observed(folders_in(work), ledger, goes_on)
        except FailedExit:
            note_rewrites(ledger, work)
            raise
        note_rewrites(ledger, work)
        if goes_on and ledger.flaw:
            raise Unproven(ledger.flaw)
        return seconds

    def _on_caches(self, work: Path, caches: Path) -> tuple[float, OutsideFiles]:
        files = self.sources.files_of(self.commit)
        beside = cache_key(self.prepared.digest, self.sources.repository_shas)

        def build_with(ledger: Ledger) -> tuple[float, OutsideFiles]:
            ledger.beside = beside
            with compiler_caches.keeping_ledger(caches, ledger):
                folders = {**self._checked_out(work), "caches": caches}
                return self._observed(folders, ledger), ledger.outside

        if ledger := compiler_caches.take_ledger(caches):
            replaced = ("fetched", "profile", *self.plan.repositories) * (ledger.beside != beside)
            is_new = self.bench.testbed.timeless
            try:
                outdated = ledger.outdated_by(files, is_new_machine=is_new, replaced=replaced)
                ledger.remove(outdated, {"caches": caches})
                compiler_caches.date_before_the_sources(caches)
                return build_with(ledger)
            except Unproven as cause:
                self.bench.tracker.log(f"Starting with empty caches, since {cause}")
                remove_tree(work)
        compiler_caches.empty_all_but_stores(caches)
        return build_with(Ledger(files))

    def _checked_out(self, work: Path) -> Folders:
        mounts = self.sources.check_out(self.commit, work)
        return {name: mount.source for name, mount in mounts.items()}

    def _observed(self, folders: Folders, ledger: Ledger, is_incremental: bool = False) -> float:
        with self.watcher.watching(steps=True) as watch:
            return ledger.build(
                folders, watch, lambda: self._run(folders, watch.observer, is_incremental)
            )

    def _run(
        self,
        folders: Folders,
        observer: Observer | None,
        is_incremental: bool = False,
        *,
        timed: bool = False,
    ) -> float:
        bench, commit = self.bench, self.commit
        build = compiler_caches.without_shortcuts(self.plan.build)
        mounts = {name: Mount(folder, writable=True) for name, folder in folders.items()}
        setting = self.prepared.setting.adding(mounts)
        title, kind = f"Building {commit.short_name}", (str(commit.repository.url), is_incremental)
        with ExitStack() as held:
            if build.caches:
                caches = folders.get("caches") or held.enter_context(
                    compiler_caches.lasting_caches(bench, build, commit, setting, empty=timed)
                )
                setting = compiler_caches.with_caches(setting, build, caches)
            held.enter_context(bench.cpu(alone=timed))
            try:
                return run_step(bench, "The build", build, setting, title, kind, observer)
            except MeasurementError as error:
                raise self.explain(error) from error
