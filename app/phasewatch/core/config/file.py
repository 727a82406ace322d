"""Turns the bytes of a config into a Config, or into an error that gives the line."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from phasewatch.core.config import CONFIG_FILE, Config, Inconsistency
from phasewatch.core.config.patterns import PatternBudget
from phasewatch.core.config.toml_text import Location, lines_of, read_toml
from phasewatch.core.config.values import ConfigTable
from phasewatch.core.errors import ConfigError
from phasewatch.core.text import decode

MAX_CONFIG_BYTES = 512 * 1024
_ERRORS_SHOWN = 5
_MAX_MESSAGE_LENGTH = 1000


def parse_config(data: bytes, name: str = CONFIG_FILE) -> Config:
    if len(data) > MAX_CONFIG_BYTES:
        raise ConfigError(f"{name} is larger than the limit of {MAX_CONFIG_BYTES // 1024} KiB.")
    text = re.sub(r"\r\n?", "\n", decode(data, name, ConfigError))
    try:
        config = Config.model_validate(read_toml(text, name), context=PatternBudget())
    except ValidationError as error:
        problems = _first_causes(error)
        lines = lines_of([*map(_location, problems)], text)
        places = [f"{name}, line {line}" if line else name for line in lines]
        raise ConfigError("\n".join(map(_describe, problems, places))) from error
    if not config.workloads and not config.checks:
        raise ConfigError(f"{name} has no workload. Add a [[workload]] with a name and a run.")
    return config


def _first_causes(error: ValidationError) -> list[ErrorDetails]:
    # A misspelled key also makes the right one missing, and a bad item makes its list too short.
    problems = error.errors(include_url=False)
    causes = [each for each in problems if each["type"] not in ("missing", "too_short")]
    return (causes or problems)[:_ERRORS_SHOWN]


def _location(problem: ErrorDetails) -> Location:
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, Inconsistency):
        return cause.location
    return tuple(part for part in problem["loc"] if part != "[key]")


def _describe(problem: ErrorDetails, place: str) -> str:
    location, cause = _location(problem), problem.get("ctx", {}).get("error")
    keys = [part[:200] for part in location if isinstance(part, str)]
    path = ".".join(keys)
    match problem["type"]:
        case "extra_forbidden":
            [nearest] = get_close_matches(keys[-1], _known_keys(location[:-1]), n=1, cutoff=0)
            inside = f" in `{'.'.join(keys[:-1])}`" if keys[:-1] else ""
            message = f"unknown key `{keys[-1]}`{inside}. The nearest known key is `{nearest}`"
        case "missing":
            message = f"`{path}` is missing"
        case "tuple_type" if len(location) == 1 and isinstance(problem["input"], dict):
            message = f"write [[{path}]], with double brackets"
        case "tuple_type":
            message = f"`{path}` must be a list"
        case "model_type" | "dict_type":
            message = f"`{path}` must be a table"
        case "too_short" | "string_too_short":
            message = f"`{path}` is empty"
        case "too_long":
            message = f"`{path}` can have at most {problem['ctx']['max_length']:,} entries"
        case _:
            reason = str(cause or problem["msg"].replace("Input", "it").replace("String", "it"))
            message = f"`{path}`: {reason}" if path else reason
    if len(message) > _MAX_MESSAGE_LENGTH:
        message = message[:_MAX_MESSAGE_LENGTH] + "..."
    return f"{place}: {message}" + ("" if message.endswith((".", "?")) else ".")


def _known_keys(location: Location) -> list[str]:
    table: type[ConfigTable] = Config
    for part in location:
        fields = {field.alias or key: field for key, field in table.model_fields.items()}
        if isinstance(part, str) and part in fields:
            table = next(_tables_in(fields[part].annotation), table)
    return [field.alias or key for key, field in table.model_fields.items()]


def _tables_in(annotation: Any) -> Iterator[type[ConfigTable]]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _tables_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, ConfigTable):
        yield annotation
