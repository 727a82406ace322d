"""Tries a draft config on HEAD: builds it, finds the compiler, then finds a workload."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from phasewatch.core.config import Config
from phasewatch.core.config.globs import matcher
from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import GitUnavailable, InputError, MeasurementError, PhasewatchError
from phasewatch.frozen import frozen
from phasewatch_cli.local.init.draft import BUILD, FETCH, WORKLOAD, Draft, ignorable
from phasewatch_cli.local.init.reading.files import is_plain, sizes_in
from phasewatch_cli.local.init.reading.names import likeness
from phasewatch_cli.local.init.reading.recipes import Recipe, recipes_for
from phasewatch_cli.local.init.reading.samples import sample_groups
from phasewatch_cli.local.init.reading.survey import Project, Survey
from phasewatch_cli.local.init.search import calls
from phasewatch_cli.local.init.search.choosing import FileChoice, farthest_reaching, reach_of
from phasewatch_cli.local.init.search.example import read_example
from phasewatch_cli.local.init.search.narrowing import needed_files
from phasewatch_cli.local.init.search.optimising import optimised
from phasewatch_cli.local.init.search.programs import Program, find_programs
from phasewatch_cli.local.init.search.reach import ReachMeter
from phasewatch_cli.local.init.search.runner import ProgramRunner
from phasewatch_cli.local.init.search.warnings import flaw_of, warnings_about
from phasewatch_cli.local.init.search.workloads import FoundWorkload, Search
from phasewatch_workers.measure.build.local_builder import LocalBuilder
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.files.trees import list_tree
from phasewatch_workers.measure.git.checkout import absent_submodules
from phasewatch_workers.measure.git.repository import Commit, GitError
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.workbench import RunSetting, Tracker, Workbench
from phasewatch_workers.measure.plan import BuildPlan, testbed_for
from phasewatch_workers.measure.sandbox.interface import Mount
from phasewatch_workers.measure.sides import Built

# How long to search for a workload of the likeliest program, the second and the third.
_PATIENCE_S = (60, 20, 10)
_EXAMPLE_TIMEOUT_S = 600
# How long to run calls under the counter, to learn which functions they reach.
_PROBING_S = 45
# A build that took longer is not done again for the sake of better flags.
_CHEAP_BUILD_S = 300
# A newer C compiler refuses what the authors' own let pass.
_TOO_STRICT = re.compile(r"\[-Werror|warnings being treated as errors|multiple definition of")


@frozen
class FailedStep:
    """A command that was tried and did not work."""

    # The config's key that needs mending, and the draft with which the step was tried.
    line: str
    draft: Draft
    what: str
    log: str = ""


@frozen
class _WorkingBuild:
    """A build that succeeded, with the programs that it made."""

    draft: Draft
    builder: LocalBuilder
    built: Built
    # What a workload needs to run in it.
    setting: RunSetting
    places: calls.Places
    # Each list starts with the likeliest.
    programs: Sequence[Program]
    names: Sequence[str]


# With what is known of the functions that it runs.
_Choice = tuple[FoundWorkload, ReachMeter]


class DraftTrial:
    def __init__(
        self,
        found: Survey,
        commit: Commit,
        machine: Machine,
        cache: Cache,
        tracker: Tracker,
        cancelled: Callable[[], bool],
        probing_s: float = _PROBING_S,
    ) -> None:
        self._found, self._commit, self._tracker = found, commit, tracker
        self._bench = Workbench(machine, machine.testbed, cache, tracker, cancelled)
        self._probing_s = probing_s
        self._known_sources: dict[str, Sources] = {}
        self.failed_steps: list[FailedStep] = []

    def finish(self, draft: Draft, example: Sequence[str]) -> Draft | None:
        """Returns a draft whose every line has worked. If None, `failed_steps` tells why."""
        try:
            for each in self._with_submodules(draft):
                # Builds take long, so no other is tried once one has made a program.
                made = next(self._builds(each, bool(example)), None)
                made = made and self._with_better_flags(made, bool(example))
                find = partial(self._try_example, example=example) if example else self._search
                if made and (found := find(made)):
                    return self._completed(made, *found)
        except (PhasewatchError, GitUnavailable) as error:
            self.failed_steps.append(FailedStep(BUILD, draft, str(error)))
        return None

    def _with_submodules(self, draft: Draft) -> Iterator[Draft]:
        """First with those that the user's checkout has, and then with all that can be fetched."""
        is_skipped, own = matcher(draft.skip_submodules), draft.skip_submodules
        absent = absent_submodules(self._commit.repository, self._commit.sha)
        missing = [path for path in absent if is_plain(path) and not is_skipped(path)]
        for path in missing:
            self._tracker.log(f"Trying without the submodule `{path}`, which your checkout lacks")
        yield (draft := replace(draft, skip_submodules=[*own, *missing]))
        unfetched, earlier = [], len(self.failed_steps)
        for path in missing:
            others = [each for each in draft.skip_submodules if each != path]
            try:
                self._sources(replace(draft, skip_submodules=others).config).files_of(self._commit)
            except (GitError, GitUnavailable) as error:
                self.failed_steps.append(FailedStep(BUILD, draft, str(error)))
                unfetched.append(path)
        if unfetched != missing:
            del self.failed_steps[:earlier]
            yield replace(draft, skip_submodules=[*own, *unfetched])

    def _sources(self, config: Config) -> Sources:
        key = repr((config.repositories, config.skip_submodules))
        sources = Sources(
            self._bench.cache, self._commit, config, is_own=True, log=self._tracker.log
        )
        return self._known_sources.setdefault(key, sources)

    @contextmanager
    def _step(self, name: str) -> Iterator[None]:
        self._tracker.log(name)
        self._tracker.expect(1)
        with self._tracker.step(name):
            yield

    def _builder(self, draft: Draft, *, is_whole: bool = False) -> LocalBuilder:
        """Also runs the draft's fetch step. It builds in a tree that `compare` goes on from."""
        config = draft.config
        sources = self._sources(config)
        testbed = testbed_for(config, self._bench.machine, sources)
        # Until the compiler is known, nothing is looked for in the built tree or cut from it.
        build = config.build.model_copy(
            update={"compiler": None, "artifacts": ()} if is_whole else {}
        )
        steps = build, config.fetch, config.training
        plan = BuildPlan(*steps, config.repositories, set(), None)
        quiet = Tracker(lambda _: None, lambda _: None, self._tracker.follow)
        bench = replace(self._bench, testbed=testbed, tracker=quiet)
        return LocalBuilder(bench, plan, sources, [self._commit])

    def _builds(self, draft: Draft, has_example: bool) -> Iterator[_WorkingBuild]:
        if draft.recipe.is_users:
            yield from filter(None, [self._build(draft, has_example)])
            return
        for project in self._found.projects:
            draft = replace(draft, compiler=project.compiler)
            if missing := project.system.missing_tools:
                what = f"{project.system.title} needs `{missing[0]}`, which is not installed."
                stuck = replace(draft, recipe=recipes_for(project, self._found)[0])
                self.failed_steps.append(FailedStep(BUILD, stuck, what))
                continue
            for recipe in self._recipes(project, draft):
                made = self._build(replace(draft, recipe=recipe), has_example)
                if not made and _TOO_STRICT.search(self.failed_steps[-1].log):
                    lenient = recipe.overruling_flags(is_lenient=True)
                    made = self._build(replace(draft, recipe=lenient), has_example)
                if made:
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
        run, project = draft.recipe.run.strip().rpartition("\n")[2], draft.recipe.project
        try:
            with self._step(f"Building with: {run}"):
                builder = self._builder(draft, is_whole=True)
                built = builder.build(self._commit, Combination())
        except MeasurementError as error:
            self.failed_steps.append(FailedStep(BUILD, draft, f"`{run}`: {error}", error.log))
            return None
        if builder.plan.build.git_tag and not draft.config.build.git_tag:
            # It turned out to ask git, and the project's own tag is nearer to what it expects.
            return self._build(
                replace(draft, recipe=draft.recipe.with_build(git_tag=self._found.tag)), has_example
            )
        tree, inside = built.setting.mounts["src"].source, self._bench.path("src")
        inputs = self._sources(draft.config).inputs(()).folder
        places = calls.Places(inside, sizes_in(inputs), list_tree(tree))
        names = [*self._found.names, *([project.name] if project.declared else [])]
        usual, is_scripted = draft.compiler or project.compiler, self._found.is_scripted
        programs = find_programs(
            tree, inside, places.committed, names, usual, is_scripted=is_scripted
        )
        if draft.recipe.is_users and usual in places.built:
            named = [each for each in programs if each.path == usual] or [Program(usual)]
            programs = list(dict.fromkeys([*named, *programs]))
        if programs or has_example:
            setting = built.setting.adding({"inputs": Mount(inputs)}, env=draft.recipe.workload_env)
            draft = replace(draft, guesses=[WORKLOAD])
            return _WorkingBuild(draft, builder, built, setting, places, programs, names)
        what = f"`{run}` succeeded, but made no program."
        what = (
            what
            if project.system.marker or draft.recipe.is_users
            else "No build system was recognised."
        )
        self.failed_steps.append(FailedStep(BUILD, draft, what))
        return None

    def _with_better_flags(self, made: _WorkingBuild, has_example: bool) -> _WorkingBuild:
        """Builds C and C++ again, if the compiler came out stripped, slow or without lines."""

        def flaw(build: _WorkingBuild) -> str | None:
            tree, inside = build.setting.mounts["src"].source, self._bench.path("src")
            return flaw_of(build.programs[0], tree, inside) if build.programs else None

        recipe, is_cheap = made.draft.recipe, (made.built.seconds or 0) < _CHEAP_BUILD_S
        if recipe.is_users or not (is_cheap and self._found.is_in_c and (found := flaw(made))):
            return made
        self._tracker.log(f"{found.partition(',')[0]}. Trying again with other flags")
        again = self._build(replace(made.draft, recipe=recipe.overruling_flags()), has_example)
        return again if again and flaw(again) != found else made

    def _meter(self, runner: ProgramRunner, made: _WorkingBuild) -> ReachMeter:
        return ReachMeter(runner, list(made.places.committed), self._probing_s)

    def _try_example(self, made: _WorkingBuild, example: Sequence[str]) -> _Choice | None:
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
                    return tried[-1], self._meter(runner, made)
        [table], [done] = tried[0].tables(), tried[0].runs
        stuck = replace(made.draft, compiler=given.program.path, workloads=[table])
        self.failed_steps.append(
            FailedStep(WORKLOAD, stuck, f"`{table['run']}`: {done.problem}", done.log)
        )
        return None

    def _search(self, made: _WorkingBuild) -> _Choice | None:
        programs, sizes, watched = made.programs[: len(_PATIENCE_S)], made.places.committed, {}
        if test := made.draft.recipe.test:
            with self._step("Watching how the tests call the compiler"):
                watched = calls.watch(self._bench, made.built.setting, test, programs)
        for program, patience_s in zip(programs, _PATIENCE_S, strict=False):
            groups = sample_groups(sizes, [*made.names, (program.path or "").rpartition("/")[2]])
            runner = ProgramRunner(self._bench, made.setting, program)
            texts = f"{self._found.readme}\n{made.draft.recipe.project.manifest}"
            search = Search(runner, sizes, texts, patience_s)
            shapes = calls.shapes_of(watched.get(program, ()), made.places)
            with self._step(f"Trying {program.path} on the repository's files"):
                ways = search.ways(shapes, groups)
            # Small tools often accept any file, so an unlikely program must show that it compiles.
            is_likely = program is programs[0] or likeness(program.path or "", made.names) > 5
            if ways and (is_likely or not ways[0].shape.may_run):
                with self._step("Choosing the flags and files that run most of the compiler"):
                    meter = self._meter(runner, made)
                    way = farthest_reaching(ways, meter)
                    way = optimised(way, f"{search.help}\n{self._found.readme}", meter)
                    return FileChoice(way, sizes, meter).best(), meter
            what = f"`{program.path}` compiled no file of the repository in {search.runs} calls."
            run = self._found.command.replace("{compiler}", " ".join(program.words))
            workload = {**made.draft.workloads[0], "run": run}
            stuck = replace(made.draft, compiler=program.path, workloads=[workload])
            log = search.failure.log if search.failure else ""
            self.failed_steps.append(FailedStep(WORKLOAD, stuck, what, log))
        return None

    def _completed(self, made: _WorkingBuild, choice: FoundWorkload, meter: ReachMeter) -> Draft:
        with self._step("Finding the files that it needs"):
            artifacts, inputs = needed_files(choice)
        artifacts = artifacts and list(dict.fromkeys([*made.draft.artifacts, *artifacts]))
        passed_over = [each.draft.compiler for each in self.failed_steps if each.line == WORKLOAD]
        draft = replace(
            made.draft,
            compiler=choice.runner.program.path,
            artifacts=artifacts,
            workloads=choice.tables(inputs),
            reach=reach_of(choice, meter),
            ignore=ignorable(self._found.paths, [*choice.files, *artifacts, *inputs]),
            guesses=(),
            warnings=list(warnings_about(choice, made.places.committed, passed_over)),
        )
        # The first profile finds this tree built, and the first `compare` goes on from it.
        self._builder(draft).take_over(made.builder)
        return draft
