"""The config as far as it is known, and its text."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import field
from typing import Any

from phasewatch.core.config import Config
from phasewatch.core.config.file import parse_config
from phasewatch.core.config.globs import matcher
from phasewatch.frozen import frozen
from phasewatch.report.templating import render
from phasewatch_cli.local.init.reading.benchmarks import Offer, offers
from phasewatch_cli.local.init.reading.existing import ExistingConfig
from phasewatch_cli.local.init.reading.recipes import Recipe, recipes_for
from phasewatch_cli.local.init.reading.survey import Survey
from phasewatch_cli.local.init.search.workloads import WorkloadKeys

# The lines that may still be guesses, in the order in which they are tried.
FETCH, BUILD, COMPILER, WORKLOAD = "fetch.run", "build.run", "build.compiler", "workload.run"
_LONG_LIST = 100
_PROSE = ("docs/**", "doc/**", "documentation/**", "website/**", "**/*.md", "**/*.rst")


@frozen
class Draft:
    recipe: Recipe
    compiler: str | None
    workloads: Sequence[WorkloadKeys]
    ignore: Sequence[str]
    guesses: Collection[str] = (BUILD, COMPILER, WORKLOAD)
    artifacts: Sequence[str] = ()
    skip_submodules: Sequence[str] = ()
    phases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Shown as comments, since patterns that match nothing would be worse than none.
    guessed_phases: Mapping[str, str] = field(default_factory=dict)
    # Why the config may measure the wrong thing, even though it runs.
    warnings: Sequence[str] = ()
    # How much of the compiler the workloads run, as a sentence.
    reach: str | None = None
    # The project's own benchmarks, shown as comments, since each makes the build longer.
    offers: Sequence[Offer] = ()

    @property
    def text(self) -> str:
        values = {"draft": self, "recipe": self.recipe, "toml": _toml, "key": _key}
        return render("first-config.toml.j2", **values).rstrip() + "\n"

    @property
    def config(self) -> Config:
        return parse_config(self.text.encode())


def first_draft(found: Survey, existing: ExistingConfig | None = None) -> Draft:
    existing = existing or ExistingConfig()
    return Draft(
        recipe=existing.recipe or recipes_for(found.projects[0], found)[0],
        compiler=existing.compiler or found.compiler,
        workloads=[{"name": f"compile {found.input.name}", "run": found.command}],
        ignore=ignorable(found.paths, [str(found.input)]),
        guesses=(COMPILER, WORKLOAD) if existing.recipe else (BUILD, COMPILER, WORKLOAD),
        artifacts=existing.artifacts,
        skip_submodules=existing.skip_submodules,
        guessed_phases=found.phases,
        offers=offers(found),
    )


def ignorable(paths: Sequence[str], used: Sequence[str]) -> list[str]:
    """Globs for `ignore`: the repository's documentation, unless a workload reads from it."""
    matchers = {glob: matcher([glob]) for glob in _PROSE}
    wanted = [glob for glob, matches in matchers.items() if not any(map(matches, used))]
    return [glob for glob in wanted if glob == "**/*.md" or any(map(matchers[glob], paths))]


def _toml(value: Any) -> str:
    if isinstance(value, bool | int | float):
        return str(value).lower()
    if isinstance(value, str):
        lines = value.split("\n")
        if len(lines) > 1 and all(map(str.isprintable, lines)) and "'''" not in f"{value}'":
            return f"'''\n{value}'''"
        return f'"{"".join(map(_escaped, value))}"'
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{_key(key)} = {_toml(each)}' for key, each in value.items())} }}"
    items = [*map(_toml, value)]
    if sum(map(len, items)) > _LONG_LIST and len(items) > 3:
        return "[\n" + "".join(f"    {each},\n" for each in items) + "]"
    return f"[{', '.join(items)}]"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _toml(name)


def _escaped(character: str) -> str:
    """For a TOML string. Also escapes what could control a terminal or reorder a line."""
    if character.isprintable():
        return f"\\{character}" if character in '"\\' else character
    is_surrogate = "\ud800" <= character <= "\udfff"
    return f"\\U{0xFFFD if is_surrogate else ord(character):08X}"
