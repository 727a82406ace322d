"""Whatever is edited, a build that reuses an earlier one makes the compiler that a clean one does.

The two are equal byte for byte, and so are their counts. Set EDITS_SEED to try other edits.
"""

import os
import random
from dataclasses import replace

import pytest

from phasewatch.core.config import Config
from phasewatch.core.config.tables import Build
from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.build.choice import builder_for
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.files.trees import digest_file
from phasewatch_workers.measure.git.repository import Commit, Repository
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.workbench import Tracker, Workbench
from phasewatch_workers.measure.plan import BuildPlan
from tests.editing.projects import PROJECTS

SEED = os.environ.get("EDITS_SEED", "1")


class Editor:
    def __init__(self, lab, project, way):
        self.lab, self.project, self.way = lab, project, way
        self.random, self.machine = random.Random(SEED), Machine.own(lab.home)
        self.build = Build(run=project.build, compiler="toy", caches=project.caches.split())
        self.repo = lab.repo()
        self.repo.git("rm", "-rq", ".")
        self.repository, _ = Repository.containing(self.repo.path)
        self.commits = []
        self.commit({name: self.numbered(text) for name, text in project.files.items()})

    def numbered(self, text):
        # All have one length, so that no file's size tells of an edit.
        return text.replace("NUMBER", str(self.random.randrange(1000, 10_000)))

    def commit(self, files):
        self.commits.append(Commit(self.repository, self.repo.commit("Edit", files), trusted=True))

    def edits(self):
        """In any order: each file alone, since one edit may cover for another, and two at once."""
        files, optional = self.project.files, self.project.optional
        names = [*(name for name in files if "NUMBER" in files[name]), *optional, *optional]
        edits = [*([name] for name in names), self.random.sample(names, 2)]
        for chosen in self.random.sample(edits, len(edits)):
            yield {
                each: None
                if each in optional and (self.repo.path / each).exists()
                else self.numbered((files | optional)[each])
                for each in chosen
            }

    def compiler(self, commits, build, *, keeps_trees=False, fresh=False):
        """The digest of the last commit's, or None if that does not build."""
        self.log = []
        with Cache(self.lab.home, fresh=fresh) as cache:
            tracker = Tracker(log=self.log.append)
            bench = Workbench(self.machine, self.machine.testbed, cache, tracker, lambda: False)
            sources = Sources(cache, commits[0], Config(), is_own=True)
            plan = BuildPlan(build, None, None, {}, set(), None)
            builder = builder_for(bench, plan, sources, commits, keeps_trees=keeps_trees)
            try:
                *_, built = (builder.build(each, Combination()) for each in commits)
            except MeasurementError as error:
                self.log += [str(error), error.log]
                return None
            return digest_file(built.setting.mounts["src"].source / "toy")

    def reusing(self):
        if self.way == "incremental":
            build = self.build.model_copy(update={"incremental": ("**",)})
            return self.compiler(self.commits[-2:], build)
        return self.compiler(self.commits[-1:], self.build, keeps_trees=self.way == "kept")

    def assert_a_typo_costs_no_clean_build(self):
        [name] = (each for each in self.project.files if "main." in each)
        text = (self.repo.path / name).read_text()
        for ending, builds in ("typo", False), ("\n", True):
            self.commit({name: text + ending})
            assert (self.reusing() is not None) == builds
            assert [line[-13:] for line in self.log if "Building" in line[:8]] == ["incrementally"]

    def clean(self):
        """Under a key of its own, with caches that nothing has filled."""
        emptying = "".join(f"rm -rf {{caches}}/{name}/*; " for name in self.build.caches)
        build = self.build.model_copy(update={"run": f"{emptying}{self.build.run} "})
        return self.compiler([replace(self.commits[-1], trusted=False)], build, fresh=True)


@pytest.mark.parametrize(
    ("name", "way"),
    [
        *((name, "kept") for name in ("make", "make with lists", "cmake", "cargo", "go", "d")),
        ("d", "incremental"),
        *((name, "caches") for name in ("ccache", "go cache", "objects in a cache")),
    ],
)
def test_random_edits_give_the_compiler_of_a_clean_build(lab, name, way):
    editor = Editor(lab, PROJECTS[name], way)
    made, reused = {editor.reusing()}, 0
    if way == "kept":
        editor.assert_a_typo_costs_no_clean_build()
    for files in editor.edits():
        editor.commit(files)
        compiler, log = editor.reusing(), editor.log
        print([*files], log)

        assert compiler is not None
        assert compiler == editor.clean()
        made.add(compiler)
        reused += not any(", since " in line for line in log)

    assert len(made) > len(editor.commits) / 3
    assert reused >= 2, "Building from scratch each time would pass too."
