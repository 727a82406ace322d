"""The ways to fetch and build a project, spelled out as the config will have them."""

import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from phasewatch.core.config.globs import matcher
from phasewatch.core.config.toml_text import read_toml
from phasewatch.core.config.values import listed
from phasewatch.core.errors import ConfigError
from phasewatch_cli.local.init.reading.files import is_plain, text_of
from phasewatch_cli.local.init.reading.survey import Project, Survey

_REQUIREMENT = re.compile(r"\w[\w .,<>=!~*;'\"\[\]()-]*", re.ASCII)
_ASKS_GIT = re.compile(r"(?i)git\w*\W{1,8}(?:describe|rev-parse|rev-list|log)\b")
# Checkouts have no .git.
_MAKE_HISTORY = "git init -q && git add -A && git -c user.name=x -c user.email=x commit -qm x"


@dataclass(frozen=True)
class Recipe:
    project: Project
    run: str
    fetch: str | None = None
    fetch_inputs: Sequence[str] = ()
    # What the compiler needs to run where it was built.
    workload_env: Mapping[str, str] = field(default_factory=dict)

    @property
    def test(self) -> str | None:
        test = self.project.system.test
        return _script(self.project, "", f"({test})") if test else None


def recipes_for(project: Project, found: Survey, *, fetching: bool = True) -> list[Recipe]:
    system, history = project.system, f"{_MAKE_HISTORY} && git tag v{found.version}"
    needs_git = system.needs_git_if and re.search(system.needs_git_if, project.manifest)
    start = history if needs_git else ""
    fetch, inputs, restore = None, [], system.restore_nothing
    if fetching and system.fetch and re.search(system.fetch_if, project.manifest):
        fetch, restore = _script(project, start, system.fetch), system.restore
        fetch = fetch.replace("<build_requirements>", _build_requirements(project, found))
        globs = [str(project.folder / glob) for glob in system.fetch_inputs]
        inputs = [glob for glob in globs if any(map(matcher([glob]), found.paths))]
    runs = [_script(project, start, restore, run) for run in _runs(project)]
    if not needs_git and _ASKS_GIT.search(project.manifest):
        runs.append(f"{history} && {runs[0]}")
    return [Recipe(project, run, fetch, inputs, _data(project, found)) for run in runs]


def _runs(project: Project) -> list[str]:
    runs, pattern = listed(project.system.run), project.system.target_pattern
    if pattern and (target := re.search(pattern, project.manifest, re.ASCII)):
        return [run.replace("<target>", target[1]) for run in runs]
    return [run for run in runs if "<target>" not in run]


def _script(project: Project, start: str, *commands: str) -> str:
    """`start` runs at the repository's root, and the commands in the project's folder."""
    way = f"cd {shlex.quote(str(project.folder))}" if project.folder.name else ""
    return " && ".join(filter(None, [start, way, *map(project.filled, commands)]))


def _build_requirements(project: Project, found: Survey) -> str:
    """pip downloads what a project needs to run, but not what it needs to be built."""
    wanted, path = ["setuptools", "wheel"], str(project.folder / "pyproject.toml")
    with suppress(ConfigError, KeyError, TypeError):
        table = read_toml(text_of(found.root, path), path)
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
