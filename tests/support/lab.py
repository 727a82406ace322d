"""A PHASEWATCH_HOME and the real command, for tests that measure something."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from phasewatch.core.comparison import Comparison, compare
from phasewatch.core.config.file import parse_config
from phasewatch_workers.measure.git.repository import Commit, Repository
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.workbench import Tracker
from phasewatch_workers.measure.purpose import JobSettings, Purpose
from phasewatch_workers.measure.retries import measure
from tests.support.example import ExampleRepo

COMMAND = Path(sys.executable).with_name("phasewatch")


def row(rows, metric="instructions", phase=None, **fields):
    """The one row of a comparison or a profile with these fields. By default, a workload's."""
    wanted = {"metric": metric, "phase": phase, **fields}
    plain = [each if isinstance(each, dict) else each.model_dump() for each in rows]
    [found] = [
        each
        for each in plain
        if wanted.items() <= each.items() and (each["workload"] or "workload" in fields)
    ]
    return found


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Lab:
    def __init__(self, folder: Path, tools: Path) -> None:
        self.folder = folder
        self.home = folder / "home"
        self.home.mkdir()
        # The counter takes seconds to compile, so all tests share one.
        (self.home / "tools").symlink_to(tools)
        self.log = []

    def repo(self, config=None, files=None, name="repo") -> ExampleRepo:
        """The example compiler, with `files` and `config` committed on main."""
        repo = ExampleRepo(self.folder / name)
        if config or files:
            config_file = {".phasewatch.toml": dedent(config)} if config else {}
            repo.base = repo.commit("Set up", {**config_file, **(files or {})})
        return repo

    def write(self, name, text, *, executable=False) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text))
        path.chmod(0o755 if executable else 0o644)
        return path

    def run(self, *arguments, status=0, cwd=None, env=None, command=COMMAND) -> Done:
        done = subprocess.run(
            [command, *map(str, arguments)],
            cwd=cwd or self.folder,
            env={**os.environ, "PHASEWATCH_HOME": str(self.home), **(env or {})},
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return Done(done.returncode, done.stdout, done.stderr)

    def compare(
        self,
        repo,
        head,
        base="main",
        *,
        machine=None,
        progress=lambda _: None,
        follow=None,
        cancelled=lambda: False,
        purpose=Purpose.PULL_REQUEST,
        **settings,
    ) -> Comparison:
        """By default as the service does it. `self.log` then tells what was built and counted."""
        repository, _ = Repository.containing(repo.path)
        commits = [
            Commit(repository, repository.resolve(name), trusted=number == 0)
            for number, name in enumerate((base, head))
        ]
        config = parse_config(repository.read_file(commits[0].sha, ".phasewatch.toml"))
        self.log = []
        machine = machine or Machine.for_service(self.home)
        settings, tracker = (
            JobSettings(purpose, **settings),
            Tracker(progress, self.log.append, follow),
        )
        return compare(*measure(config, commits, machine, settings, tracker, cancelled))

    def did(self, verb):
        return [line for line in self.log if line.startswith(verb)]
