"""The ways to fetch and build a project, spelled out as the config will have them."""

import re
import shlex
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from phasewatch.core.config.globs import matcher
from phasewatch.core.config.values import listed
from phasewatch_cli.local.init.reading.files import is_plain, text_of
from phasewatch_cli.local.init.reading.survey import Project, Survey

_REQUIREMENT = re.compile(r"\w[\w .,<>=!~*;'\"\[\]()-]*", re.ASCII)
_ASKS_GIT = re.compile(r"(?i)git\w*\W{1,8}(?:describe|rev-parse|rev-list|log)\b")
# Checkouts have no .git. This one is the same for all revisions, so it moves no count.
_STAND_IN_HISTORY = (
    "git init -q && GIT_COMMITTER_DATE='@0 +0000' git -c user.name=x -c user.email=x "
    "commit -qm x --allow-empty --date='@0 +0000'"
)


@dataclass(frozen=True)
class Recipe:
    project: Project
    run: str
    env: Mapping[str, str] = field(default_factory=dict)
    fetch: str | None = None
    fetch_inputs: Sequence[str] = ()
    # What the compiler needs to run where it was built.
    workload_env: Mapping[str, str] = field(default_factory=dict)

    @property
    def fetch_env(self) -> Mapping[str, str]:
        return self.env if self.project.system.env_in_fetch else {}

    @property
    def test(self) -> str | None:
        test = self.project.system.test
        return _in_folder(self.project, f"({test})") if test else None


def recipes_for(project: Project, found: Survey, *, fetching: bool = True) -> list[Recipe]:
    system = project.system
    env = {name: value.replace("<version>", found.version) for name, value in system.env.items()}
    if not re.search(system.env_if, project.manifest):
        env = {}
    fetch, inputs, before = None, [], system.restore_nothing
    if fetching and system.fetch and re.search(system.fetch_if, project.manifest):
        fetch = _in_folder(project, system.fetch)
        fetch = fetch.replace("<build_requirements>", _build_requirements(project, found))
        globs = [str(project.folder / glob) for glob in system.fetch_inputs]
        inputs = [glob for glob in globs if any(map(matcher([glob]), found.paths))]
        before = system.restore
    runs = [" && ".join(filter(None, [before, run])) for run in _runs(project)]
    if _ASKS_GIT.search(project.manifest):
        runs.append(f"{_STAND_IN_HISTORY} && git tag v{found.version} && {runs[0]}")
    data = _data(project, found)
    return [Recipe(project, _in_folder(project, run), env, fetch, inputs, data) for run in runs]


def _runs(project: Project) -> list[str]:
    runs, pattern = listed(project.system.run), project.system.target_pattern
    if pattern and (target := re.search(pattern, project.manifest, re.ASCII)):
        return [run.replace("<target>", target[1]) for run in runs]
    return [run for run in runs if "<target>" not in run]


def _in_folder(project: Project, script: str) -> str:
    way = f"cd {shlex.quote(str(project.folder))} && " if project.folder.name else ""
    return way + project.filled(script)


def _build_requirements(project: Project, found: Survey) -> str:
    """pip downloads what a project needs to run, but not what it needs to be built."""
    wanted = ["setuptools", "wheel"]
    with suppress(tomllib.TOMLDecodeError, KeyError, TypeError):
        table = tomllib.loads(text_of(found.root, str(project.folder / "pyproject.toml")))
        wanted = list(filter(_REQUIREMENT.fullmatch, table["build-system"]["requires"]))
    return shlex.join(wanted)


def _data(project: Project, found: Survey) -> dict[str, str]:
    if not (pattern := project.system.data_pattern):
        return {}
    folders = re.findall(pattern, text_of(found.root, str(project.named_in)), re.MULTILINE)
    folder = project.named_in.parent / max(folders, default="")
    variable = project.filled(project.system.data_variable).replace("-", "_")
    is_usable = folders and is_plain(str(folder)) and variable.isidentifier() and variable.isascii()
    return {variable: f"{{src}}/{folder}"} if is_usable else {}
