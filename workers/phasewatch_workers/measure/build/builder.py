"""Turning a revision into a compiler that workloads can run."""

import os
import re
from dataclasses import replace
from pathlib import Path

from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import MeasurementError
from phasewatch.core.records import Record
from phasewatch.frozen import frozen
from phasewatch_workers.measure.build import artifacts, history
from phasewatch_workers.measure.build.fetch_and_train import Prepared, fetch, fetch_for, train
from phasewatch_workers.measure.build.observed import outside
from phasewatch_workers.measure.build.observed.ledger import Ledger, Unproven
from phasewatch_workers.measure.build.observed.observation import DebuggerInTheWay, Watcher
from phasewatch_workers.measure.build.reuse import LEDGER, WHOLE, Start, safe_changes
from phasewatch_workers.measure.build.running import BuildRun
from phasewatch_workers.measure.files.binaries import installed_beside, with_libraries
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.files.trees import digest_tree, remove_tree
from phasewatch_workers.measure.git.repository import Commit, Installed, Revision
from phasewatch_workers.measure.git.sources import NATIVE_CPU, Sources
from phasewatch_workers.measure.host.version_managers import is_shim
from phasewatch_workers.measure.host.workbench import FailedExit, RunSetting, Workbench
from phasewatch_workers.measure.plan import BuildPlan
from phasewatch_workers.measure.plan.manifests import not_taken
from phasewatch_workers.measure.sandbox.interface import Mount
from phasewatch_workers.measure.sides import Built


class _Record(Record):
    digest: str
    size_bytes: int | None
    # None for an incremental build, whose time says nothing beside a clean one's.
    seconds: float | None
    # The CPU on which the build took that long.
    cpu: str = ""
    # The installations on PATH that the compiler's files name, as they would for a library.
    needs: list[str] = []


@frozen
class _BaseBuild:
    entry: Path
    key: str
    prepared_digest: str


def _finds_what_it_needs(entry: Path) -> bool:
    record = _Record.model_validate_json((entry / "record.json").read_bytes())
    return all(map(os.path.isdir, record.needs))


class Builder:
    """Builds from scratch, and caches each build by all that shaped it."""

    def __init__(self, bench: Workbench, plan: BuildPlan, sources: Sources, base: Revision) -> None:
        self._bench, self.plan, self._sources, self._base = bench, plan, sources, base
        self._fetched = fetch(bench, plan, sources.of_base)
        # By commit, for the sides that have manifests of their own.
        self._own_fetched: dict[str, Prepared] = {}
        self._trained: dict[tuple[str, str | None], Prepared] = {}
        self._base_builds: dict[str | None, _BaseBuild] = {}
        self._watcher, self._trains_each_side = Watcher(bench), False
        self._values = {}
        if compiler := self.plan.build.compiler:
            self._values["compiler"] = f"{bench.path('src')}/{compiler}"
        project = str(base.repository.url) if isinstance(base, Commit) else ""
        self._command_key = cache_key(project, plan.build.run, plan.build.env)
        if bench.cache.recall("needs-git", self._command_key):
            self._give_history()

    def fetch_for(self, revision: Revision) -> Prepared:
        """The base's {fetched}, unless the config takes manifests from each side."""
        base = self._base
        if not (isinstance(revision, Commit) and isinstance(base, Commit)) or revision is base:
            return self._fetched
        if revision.sha not in self._own_fetched:
            own = fetch_for(revision, base, self._bench, self.plan, self._sources.of_base)
            self._own_fetched[revision.sha] = own or self._fetched
        return self._own_fetched[revision.sha]

    def _explained(self, error: MeasurementError, revision: Revision) -> MeasurementError:
        """A failed build, with the likely cause if that is a dependency which was not fetched."""
        base, step = self._base, self.plan.fetch
        if not (step and isinstance(revision, Commit) and isinstance(base, Commit)):
            return error
        if left := not_taken(step, revision.repository.changed_paths(base.sha, revision.sha)):
            return type(error)(
                f"{error} This side changes `{left[0]}`, but the fetch step got the base's. "
                "A new dependency is fetched only where `fetch.manifests` allows it.",
                error.log,
            )
        return error

    def build(self, revision: Revision, variant: Combination) -> Built:
        if isinstance(revision, Installed):
            return self._adopt(revision)
        try:
            return self._build_observed_if_possible(revision, variant)
        except FailedExit as error:
            if self.plan.build.git_tag or not history.was_missed(error.log):
                raise
        # Only now, since a build that does without would make another compiler with a .git.
        self._bench.tracker.log("The build asks git for its commit, so it runs again with a .git")
        self._give_history()
        built = self._build_observed_if_possible(revision, variant)
        if revision is self._base and not revision.foreign_to:
            self._bench.cache.keep("needs-git", self._command_key, "yes")
        return built

    def _build_observed_if_possible(self, commit: Commit, variant: Combination) -> Built:
        try:
            return self._build(commit, variant)
        except DebuggerInTheWay:
            self._bench.tracker.log("The build starts a debugger, so it runs again unobserved")
            return self._build(commit, variant)

    def _give_history(self) -> None:
        tag = self.plan.build.git_tag or history.DEFAULT_TAG
        self.plan = replace(self.plan, build=self.plan.build.model_copy(update={"git_tag": tag}))

    def train_each_side(self) -> None:
        """From now on, whatever the config says. These builds are not timed."""
        self._trains_each_side = True
        self.plan = replace(self.plan, build=self.plan.build.untimed())

    def shares_training(self, variant: Combination) -> bool:
        step = self.plan.training
        is_shared = step is not None and (variant.training or step.mode) == "shared"
        return is_shared and isinstance(self._base, Commit) and not self._trains_each_side

    def _build(self, revision: Commit, variant: Combination) -> Built:
        bench, prepared = self._bench, self._prepare(revision, variant)
        keeps_tree = self._keeps_whole_tree(revision)
        start, start_key = self._start_for(revision, variant, prepared)
        key = self._key(revision, variant, prepared, start_key)

        def make(entry: Path) -> None:
            self._make(self._run_for(revision, prepared), entry, start, keeps_tree)

        def is_usable(entry: Path) -> bool:
            return _finds_what_it_needs(entry) and outside.still_hold(bench, entry)

        entry = bench.cache.folder("builds", key, make, is_usable)
        if keeps_tree:
            self._base_builds[variant.name] = _BaseBuild(entry.path, key, prepared.digest)
        record, used = (entry.path / "record.json").read_text(), outside.kept_in(entry.path)
        return self._built(revision, entry.path, record, used, was_cached=entry.was_cached)

    def _keeps_whole_tree(self, commit: Commit) -> bool:
        """The base's cache entry keeps all its built files, for incremental builds of heads."""
        build = self.plan.build
        # The tree would rest on files in such a cache, which other builds change.
        return bool(build.incremental) and not build.caches_by_date and commit is self._base

    def _key(
        self, commit: Commit, variant: Combination, prepared: Prepared, start_key: str | None
    ) -> str:
        return cache_key(
            self._sources.content_id(commit),
            self.plan.build.model_dump(exclude={"timeout", "best_of", "threshold", "git_tag"}),
            *(variant.build_flags, variant.build_env, prepared.digest),
            *(self._keeps_whole_tree(commit), start_key),
            *(self.plan.repositories, self._sources.repository_shas),
            *(self._bench.testbed.stamp, self._bench.path("")),
            *self.plan.build.caches_by_date,
            *history.in_key(self.plan.build),
        )

    def _built(
        self,
        commit: Commit,
        folder: Path,
        record_json: str,
        used: outside.OutsideFiles,
        *,
        was_cached: bool,
    ) -> Built:
        if was_cached:
            self._bench.tracker.log(f"The build of {commit.short_name} comes from the cache")
        record, fetched = _Record.model_validate_json(record_json), self.fetch_for(commit)
        mounts = {name: Mount(folder / name) for name in ("src", *self.plan.repositories)}
        beside = self._sources.repositories.items()
        built_in = [name for name, each in beside if artifacts.was_built_in(folder / name, each)]
        return Built(
            setting=fetched.setting.adding(mounts, self._values),
            digest=cache_key(record.digest, fetched.digest),
            size_bytes=record.size_bytes,
            seconds=record.seconds if record.cpu == self._bench.testbed.cpu else None,
            was_cached=was_cached,
            own_mounts=("src", *built_in),
            tools=outside.for_history(used),
        )

    def time_clean_build(self, commit: Commit, variant: Combination) -> float:
        prepared = self._prepare(commit, variant)
        with self._bench.cache.temporary_folder() as work:
            return self._run_for(commit, prepared).timed(work)

    def _start_for(
        self, head: Commit, variant: Combination, prepared: Prepared
    ) -> tuple[Start | None, str | None]:
        """The base's built tree and its cache key, if this head may be built on top of it."""
        base, built = self._base, self._base_builds.get(variant.name)
        is_alike = built and built.prepared_digest == prepared.digest
        if not (built and is_alike and isinstance(base, Commit)) or self._bench.cache.fresh:
            return None, None
        changed = safe_changes(base, head, self.plan.build.incremental)
        return (Start(built.entry, changed), built.key) if changed else (None, None)

    def _prepare(self, commit: Commit, variant: Combination) -> Prepared:
        prepared, step = self._untrained(commit, variant), self.plan.training
        if step is None:
            return prepared
        if self.shares_training(variant) and isinstance(self._base, Commit):
            commit = self._base
        # Remembered even with the caches off, or a shared profile would not be shared.
        key = commit.sha, variant.name
        if key not in self._trained:
            before = self._untrained(commit, variant)
            self._trained[key] = train(
                self._bench, self._watcher, self._sources, step, commit, before
            )
        profile = self._trained[key]
        setting = prepared.setting.adding(profile.setting.mounts)
        return Prepared(setting, cache_key(prepared.digest, profile.digest))

    def _untrained(self, commit: Commit, variant: Combination) -> Prepared:
        fetched, values = self.fetch_for(commit), {**self._values, "flags": variant.build_flags}
        setting = fetched.setting.adding(values=values, env=variant.build_env)
        cpu = self._bench.testbed.cpu if self._depends_on_the_cpu(commit, variant) else ""
        return Prepared(setting, fetched.digest + cpu)

    def _depends_on_the_cpu(self, commit: Commit, variant: Combination) -> bool:
        """Assumed, unless the cache travels between CI runners. Then the build files are read."""
        if not self._bench.testbed.timeless:
            return True
        steps = self.plan.build, self.plan.training, self.plan.fetch
        said = repr((steps, variant.build_flags, variant.build_env, self._bench.machine.env))
        commits = commit, *self._sources.repositories.values()
        return bool(re.search(NATIVE_CPU, said, re.IGNORECASE)) or any(
            map(self._sources.aims_at_this_cpu, commits)
        )

    def _run_for(self, commit: Commit, prepared: Prepared) -> BuildRun:
        shared = self._bench, self._watcher, self.plan, self._sources
        return BuildRun(*shared, commit, prepared, lambda error: self._explained(error, commit))

    def _make(self, run: BuildRun, entry: Path, start: Start | None, keeps_tree: bool) -> None:
        bench, commit, since = self._bench, run.commit, ""
        with bench.cache.temporary_folder() as scratch:
            work = scratch / "work"
            if start:
                try:
                    return self._keep(work, entry, None, start.build(run, work))
                except Unproven as cause:
                    since = f" from scratch, since {cause}"
                    remove_tree(work)
            bench.tracker.log(f"Building {commit.short_name}{since}")
            if not keeps_tree:
                return self._keep(work, entry, *run.clean(work))
            self._sources.check_out(commit, work)
            ledger = Ledger(self._sources.files_of(commit))
            self._keep(work, entry, run.in_tree(work, ledger), ledger.outside)
            work.rename(entry / WHOLE)
            return ledger.save(entry / LEDGER)

    def _keep(
        self, work: Path, entry: Path, seconds: float | None, used: outside.OutsideFiles
    ) -> None:
        own = self._compiler_files(work)
        self._cut_down(work, own, entry)
        (entry / "record.json").write_text(self._record(entry, digest_tree(entry), own, seconds))
        outside.keep(entry, used)

    def _compiler_files(self, work: Path) -> list[str]:
        compiler, inside = self.plan.build.compiler, self._bench.path("src")
        return artifacts.compiler_files(work / "src", inside, compiler) if compiler else []

    def _cut_down(self, work: Path, own: list[str], entry: Path) -> None:
        path = self._bench.path
        artifacts.keep_artifacts(
            work / "src", path("src"), self.plan.build.artifacts, own, entry / "src"
        )
        for name, beside in self.plan.repositories.items():
            artifacts.keep_artifacts(work / name, path(name), beside.artifacts, [], entry / name)

    def _record(self, entry: Path, digest: str, own: list[str], seconds: float | None) -> str:
        size = artifacts.compiler_bytes(self._bench, entry / "src", own)
        testbed, search_path = self._bench.testbed, self._bench.machine.env["PATH"]
        needs = artifacts.installations_named(entry / "src", own * testbed.timeless, search_path)
        return _Record(
            digest=digest,
            size_bytes=size,
            seconds=seconds,
            cpu=testbed.cpu,
            needs=needs,
        ).model_dump_json()

    def _adopt(self, installed: Installed) -> Built:
        bench = self._bench
        beside = self._sources.check_out(None, bench.cache.new_folder())
        setting = self._fetched.setting.adding(
            {name: Mount(m.source) for name, m in beside.items()}
        )
        program = installed.path
        if program is None:
            return Built(setting.adding({"src": Mount(installed.inputs)}), None, None)
        if not program.is_dir():
            setting = setting.adding({"src": Mount(program.parent)}, {"compiler": str(program)})
        elif self.plan.build.compiler and (program / self.plan.build.compiler).is_file():
            setting = setting.adding({"src": Mount(program)}, self._values)
            program /= self.plan.build.compiler
        else:
            raise MeasurementError(f"`{program}` is a folder that does not hold `build.compiler`.")
        if is_shim(program):
            # Its size says nothing of the compiler that it starts.
            return Built(setting, None, None)
        files = with_libraries(program.resolve(), installed_beside)
        size = artifacts.size_of_program(bench, RunSetting(), {each: str(each) for each in files})
        return Built(setting, None, size)
