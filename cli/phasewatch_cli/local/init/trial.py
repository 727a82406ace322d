"""Tries a draft config on HEAD: builds it, finds the compiler, then finds a workload."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import InputError, MeasurementError, PhasewatchError
from phasewatch_cli.local.init.draft import BUILD, FETCH, WORKLOAD, Draft, ignorable
from phasewatch_cli.local.init.reading.files import sizes_in
from phasewatch_cli.local.init.reading.recipes import Recipe, recipes_for
from phasewatch_cli.local.init.reading.samples import sample_groups
from phasewatch_cli.local.init.reading.survey import Project, Survey
from phasewatch_cli.local.init.search import calls
from phasewatch_cli.local.init.search.example import read_example
from phasewatch_cli.local.init.search.narrowing import needed_files
from phasewatch_cli.local.init.search.programs import Program, find_programs
from phasewatch_cli.local.init.search.runner import ProgramRunner
from phasewatch_cli.local.init.search.warnings import warnings_about
from phasewatch_cli.local.init.search.workloads import FoundWorkload, Search
from phasewatch_workers.measure.build.builder import Builder
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.files.trees import list_tree
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.workbench import RunSetting, Tracker, Workbench
from phasewatch_workers.measure.plan import BuildPlan, testbed_for
from phasewatch_workers.measure.sandbox.interface import Mount
from phasewatch_workers.measure.sides import Built

# How long to search for a workload of the likeliest program, the second and the third.
_PATIENCE_S = (60, 20, 10)
_EXAMPLE_TIMEOUT_S = 600


@dataclass(frozen=True)
class FailedStep:
    """A command that was tried and did not work."""

    # The config's key that needs mending, and the draft with which the step was tried.
    line: str
    draft: Draft
    what: str
    log: str = ""


@dataclass(frozen=True)
class _WorkingBuild:
    """A build that succeeded, with the programs that it made."""

    draft: Draft
    built: Built
    # What a workload needs to run in it.
    setting: RunSetting
    places: calls.Places
    # Each list starts with the likeliest.
    programs: Sequence[Program]
    names: Sequence[str]


class DraftTrial:
    def __init__(
        self,
        found: Survey,
        commit: Commit,
        machine: Machine,
        cache: Cache,
        tracker: Tracker,
        cancelled: Callable[[], bool],
    ) -> None:
        self._found, self._commit, self._tracker = found, commit, tracker
        self._bench = Workbench(machine, machine.testbed, cache, tracker, cancelled)
        self._sources = Sources(cache, commit, {}, is_own=True)
        self.failed_steps: list[FailedStep] = []

    def finish(self, draft: Draft, example: Sequence[str]) -> Draft | None:
        """Returns a draft whose every line has worked. If None, `failed_steps` tells why."""
        try:
            # Builds take long, so no other is tried once one has made a program.
            if made := next(self._builds(draft, bool(example)), None):
                choice = self._try_example(made, example) if example else self._search(made)
                return self._completed(made, choice) if choice else None
        except PhasewatchError as error:
            # Such as a submodule that cannot be fetched.
            self.failed_steps.append(FailedStep(BUILD, draft, str(error)))
        return None

    @contextmanager
    def _step(self, name: str) -> Iterator[None]:
        self._tracker.log(name)
        self._tracker.expect(1)
        with self._tracker.step(name):
            yield

    def _builder(self, draft: Draft) -> Builder:
        """Also runs the draft's fetch step."""
        config = draft.config
        testbed = testbed_for(config, self._bench.machine, self._sources)
        plan = BuildPlan(config.build, config.fetch, None, {}, set(), None)
        quiet = Tracker(lambda _: None, lambda _: None, self._tracker.follow)
        bench = replace(self._bench, testbed=testbed, tracker=quiet)
        return Builder(bench, plan, self._sources, self._commit)

    def _builds(self, draft: Draft, has_example: bool) -> Iterator[_WorkingBuild]:
        for project in self._found.projects:
            draft = replace(draft, compiler=project.compiler)
            if missing := project.system.missing_tools:
                what = f"{project.system.title} needs `{missing[0]}`, which is not installed."
                stuck = replace(draft, recipe=recipes_for(project, self._found)[0])
                self.failed_steps.append(FailedStep(BUILD, stuck, what))
                continue
            for recipe in self._recipes(project, draft):
                if made := self._build(replace(draft, recipe=recipe), has_example):
                    yield made

    def _recipes(self, project: Project, draft: Draft) -> Iterator[Recipe]:
        """The ways to build. The fetch step runs just before the first that needs it."""
        recipes = recipes_for(project, self._found)
        offline = recipes_for(project, self._found, fetching=False)
        if project.system.restore_nothing:
            yield from offline
            offline = []
        if fetch := recipes[0].fetch:
            draft = replace(draft, recipe=recipes[0], guesses=(FETCH, *draft.guesses))
            try:
                with self._step(f"Fetching with: {fetch}"):
                    self._builder(draft)
            except MeasurementError as error:
                self.failed_steps.append(FailedStep(FETCH, draft, f"`{fetch}`: {error}", error.log))
                # All that it needs may be installed already.
                recipes = offline
        yield from recipes

    def _build(self, draft: Draft, has_example: bool) -> _WorkingBuild | None:
        run, project = draft.recipe.run, draft.recipe.project
        try:
            with self._step(f"Building with: {run}"):
                builder = self._builder(replace(draft, compiler=None))
                built = builder.build(self._commit, Combination())
        except MeasurementError as error:
            self.failed_steps.append(FailedStep(BUILD, draft, f"`{run}`: {error}", error.log))
            return None
        tree, inside = built.setting.mounts["src"].source, self._bench.path("src")
        inputs = self._sources.inputs(()).folder
        places = calls.Places(inside, sizes_in(inputs), list_tree(tree))
        names = [*self._found.names, *([project.name] if project.declared else [])]
        programs = find_programs(tree, inside, places.committed, names, project.compiler)
        if programs or has_example:
            setting = built.setting.adding({"inputs": Mount(inputs)}, env=draft.recipe.workload_env)
            return _WorkingBuild(
                replace(draft, guesses=[WORKLOAD]), built, setting, places, programs, names
            )
        what = f"`{run}` succeeded, but made no program."
        what = what if project.system.marker else "No build system was recognised."
        self.failed_steps.append(FailedStep(BUILD, draft, what))
        return None

    def _try_example(self, made: _WorkingBuild, example: Sequence[str]) -> FoundWorkload | None:
        places = replace(made.places, root=str(self._found.root))
        try:
            given = read_example(example, places, made.programs, made.draft.recipe.project.compiler)
        except InputError as error:
            self.failed_steps.append(FailedStep(WORKLOAD, made.draft, str(error)))
            return None
        runner, tried = (
            ProgramRunner(self._bench, made.setting, given.program, _EXAMPLE_TIMEOUT_S),
            [],
        )
        with self._step(f"Trying: {shlex.join(example)}"):
            for shape in given.shapes:
                tried.append(FoundWorkload(runner, shape, [runner.run(shape, given.file)]))
                if not tried[-1].runs[0].problem:
                    return tried[-1]
        table, [done] = tried[0].table, tried[0].runs
        stuck = replace(made.draft, compiler=given.program.path, workload=table)
        self.failed_steps.append(
            FailedStep(WORKLOAD, stuck, f"`{table['run']}`: {done.problem}", done.log)
        )
        return None

    def _search(self, made: _WorkingBuild) -> FoundWorkload | None:
        programs, sizes, watched = made.programs[: len(_PATIENCE_S)], made.places.committed, {}
        if test := made.draft.recipe.test:
            with self._step("Watching how the tests call the compiler"):
                watched = calls.watch(self._bench, made.built.setting, test, programs)
        for program, patience_s in zip(programs, _PATIENCE_S, strict=False):
            groups = sample_groups(sizes, [*made.names, (program.path or "").rpartition("/")[2]])
            runner = ProgramRunner(self._bench, made.setting, program)
            search = Search(runner, sizes, self._found.readme, patience_s)
            shapes = calls.shapes_of(watched.get(program, ()), made.places)
            with self._step(f"Trying {program.path} on the repository's files"):
                choice = search.best(shapes, groups)
            # Small tools often accept any file, so an unlikely program must show that it compiles.
            if choice and (program is programs[0] or not choice.shape.may_run):
                return choice
            what = f"`{program.path}` compiled no file of the repository in {search.runs} calls."
            run = self._found.command.replace("{compiler}", " ".join(program.words))
            workload = {**made.draft.workload, "run": run}
            stuck = replace(made.draft, compiler=program.path, workload=workload)
            log = search.failure.log if search.failure else ""
            self.failed_steps.append(FailedStep(WORKLOAD, stuck, what, log))
        return None

    def _completed(self, made: _WorkingBuild, choice: FoundWorkload) -> Draft:
        with self._step("Finding the files that it needs"):
            artifacts, inputs = needed_files(choice)
        passed_over = [each.draft.compiler for each in self.failed_steps if each.line == WORKLOAD]
        draft = replace(
            made.draft,
            compiler=choice.runner.program.path,
            artifacts=artifacts,
            workload={**choice.table, **({"inputs": inputs} if inputs else {})},
            ignore=ignorable(self._found.paths, [*choice.files, *artifacts, *inputs]),
            guesses=(),
            warnings=list(warnings_about(choice, made.places.committed, passed_over)),
        )
        # The first profile and the first `compare` then find this build in the cache.
        self._builder(draft).build(self._commit, Combination(), made.built)
        return draft
