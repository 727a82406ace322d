"""The ways to fetch and build a project, spelled out as the config will have them."""

import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field, replace
from typing import Any

from phasewatch.core.config.globs import matcher
from phasewatch.core.config.toml_text import read_toml
from phasewatch.core.config.values import listed
from phasewatch.core.errors import ConfigError
from phasewatch.frozen import frozen
from phasewatch_cli.local.init.reading.files import is_plain, text_of
from phasewatch_cli.local.init.reading.survey import Project, Survey

_REQUIREMENT = re.compile(r"\w[\w .,<>=!~*;'\"\[\]()-]*", re.ASCII)
_ASKS_GIT = re.compile(r"(?i)git\w*\W{1,8}(?:describe|rev-parse|rev-list|log|show)\b|\.git/")
# As in "Run ./setup, and then make".
_BEFORE_MAKE = re.compile(r"(?<![\w./])\./([\w-]+(?:\.sh)?)(?![\w/.])(?=[\s\S]{0,200}?\bmake\b)")
# Stands before the compilers on PATH, so it works however a build names them and their flags.
_OVERRULING = """# Overrules the project's own flags, for an optimised compiler with symbols.
mkdir -p ~/bin && PATH=~/bin:$PATH && cat > ~/bin/cc <<'END' && chmod +x ~/bin/cc
#!/bin/sh
for word; do shift; case $word in -s | -Wl,-s | -O0) ;; *) set -- "$@" "$word" ;; esac; done
PATH=${PATH#*:} exec "${0##*/}" -O2 -g1 "$@" <flags>
END
for name in gcc c++ g++; do ln -sf cc ~/bin/$name; done && ln -sf /bin/true ~/bin/strip
"""


@frozen
class Recipe:
    project: Project
    # The config's tables by their names: `build`, and any that it rests on, such as `fetch`.
    tables: Mapping[str, Mapping[str, Any]]
    # What the compiler needs to run where it was built.
    workload_env: Mapping[str, str] = field(default_factory=dict)
    is_users: bool = False

    @property
    def run(self) -> str:
        return str(self.tables["build"]["run"])

    @property
    def fetch(self) -> str | None:
        return self.tables.get("fetch", {}).get("run")

    @property
    def test(self) -> str | None:
        test = self.project.system.test
        return _script(self.project, f"({test})") if test else None

    def with_build(self, **keys: str) -> "Recipe":
        return replace(self, tables={**self.tables, "build": {**self.tables["build"], **keys}})

    def overruling_flags(self, *, is_lenient: bool = False) -> "Recipe":
        """For C and C++. `is_lenient` accepts code that was written for an older compiler."""
        start = _OVERRULING.replace("<flags>", "-w -fcommon" if is_lenient else "-w")
        return self.with_build(run=f"{start}{self.run}\n")


def recipes_for(project: Project, found: Survey, *, fetching: bool = True) -> list[Recipe]:
    system = project.system
    lists_files = system.needs_git_if and re.search(system.needs_git_if, project.manifest)
    git = {"git_tag": found.tag} if lists_files or _ASKS_GIT.search(project.manifest) else {}
    start = "git add -A && " if lists_files else ""
    before, restore = {}, system.restore_nothing
    if fetching and system.fetch and re.search(system.fetch_if, project.manifest):
        fetch, restore = start + _script(project, system.fetch), system.restore
        fetch = fetch.replace("<build_requirements>", _build_requirements(project, found))
        globs = [str(project.folder / glob) for glob in system.fetch_inputs]
        inputs = [glob for glob in globs if any(map(matcher([glob]), found.paths))]
        before["fetch"] = _given(run=fetch, inputs=inputs, **(git if lists_files else {}))
    runs = [start + _script(project, restore, run) for run in _runs(project, found)]
    builds = (_given(run=run, env=system.env, **git) for run in dict.fromkeys(runs))
    return [Recipe(project, {**before, "build": each}, _data(project, found)) for each in builds]


def _given(**keys: object) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value}


def _runs(project: Project, found: Survey) -> list[str]:
    system, runs = project.system, listed(project.system.run)
    if system.targets:
        targets = [each for each in map(project.filled, system.targets) if _has(project, each)]
        runs = [f"{run} {shlex.quote(each)}" if each else run for run in runs for each in targets]
        scripts = _BEFORE_MAKE.findall(found.readme)
        setups = [each for each in scripts if str(project.folder / each) in found.paths]
        return [*runs, *(f"./{script} && {run}" for script in setups[:1] for run in runs)]
    pattern = system.target_pattern
    if pattern and (target := re.search(pattern, project.manifest, re.ASCII)):
        return [run.replace("<target>", target[target.lastindex or 0]) for run in runs]
    return [run for run in runs if "<target>" not in run]


def _has(project: Project, target: str) -> bool:
    rule = rf"^(?:[\w-]+ +)*{re.escape(target)}(?: +[\w-]+)* *:(?!=)"
    return not target or bool(re.search(rule, project.manifest, re.MULTILINE))


def _script(project: Project, *commands: str) -> str:
    """The commands run in the project's folder."""
    way = f"cd {shlex.quote(str(project.folder))}" if project.folder.name else ""
    return " && ".join(filter(None, [way, *map(project.filled, commands)]))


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
