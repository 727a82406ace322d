"""What a config that exists already says about the build, so that `init` finds only the rest."""

from dataclasses import field, replace
from typing import Any

from pydantic import ValidationError

from phasewatch.core.config import CONFIG_FILE, Config
from phasewatch.core.config.toml_text import read_toml
from phasewatch.core.config.values import plain_key
from phasewatch.core.errors import ConfigError
from phasewatch.frozen import frozen
from phasewatch_cli.local.init.reading.files import text_of
from phasewatch_cli.local.init.reading.recipes import Recipe, recipes_for
from phasewatch_cli.local.init.reading.survey import Survey

_OF_THE_BUILD = ("fetch", "training", "repositories", "build")
# What `init` works out itself, after it has chosen a command.
_FOUND_LATER = ("compiler", "artifacts")


@frozen
class ExistingConfig:
    # None where it has no build, or only one that `init` wrote and would find again.
    recipe: Recipe | None = None
    compiler: str | None = None
    artifacts: tuple[str, ...] = ()
    skip_submodules: list[str] = field(default_factory=list)
    # Whether nothing of it is lost when `init` writes the config.
    has_only_a_build: bool = False


def read_existing(found: Survey) -> ExistingConfig:
    try:
        whole = _plain(read_toml(text_of(found.root, CONFIG_FILE), CONFIG_FILE))
        wanted = {key: whole[key] for key in (*_OF_THE_BUILD, "skip_submodules") if key in whole}
        config = Config.model_validate(wanted)
    except (ConfigError, ValidationError):
        return ExistingConfig()
    tables = {name: whole[name] for name in _OF_THE_BUILD if name in whole}
    build = {
        key: e for key, e in _plain(tables.get("build", {})).items() if key not in _FOUND_LATER
    }
    tables["build"] = {"run": config.build.run, **build}
    kept = ExistingConfig(
        compiler=config.build.compiler,
        artifacts=config.build.artifacts,
        skip_submodules=list(config.skip_submodules),
        has_only_a_build="build" in whole and wanted == whole,
    )
    if "build" not in whole:
        return kept
    own = [
        each.tables
        for project in found.projects
        for fetching in (True, False)
        for recipe in recipes_for(project, found, fetching=fetching)
        for each in (recipe, recipe.overruling_flags(), recipe.overruling_flags(is_lenient=True))
    ]
    if tables in own and not kept.has_only_a_build:
        return ExistingConfig(skip_submodules=kept.skip_submodules)
    usual = recipes_for(found.projects[0], found)[0]
    return replace(kept, recipe=replace(usual, tables=tables, is_users=True))


def _plain(table: dict[str, Any]) -> dict[str, Any]:
    return {plain_key(key): value for key, value in table.items()}
