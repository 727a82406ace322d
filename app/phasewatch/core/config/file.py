"""Turns the bytes of a config into a Config, or into an error that gives the line."""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from phasewatch.core.config import CONFIG_FILE, Config, Inconsistency, Location
from phasewatch.core.config.values import ConfigTable, plain_key
from phasewatch.core.errors import ConfigError
from phasewatch.core.text import decode

MAX_CONFIG_BYTES = 512 * 1024
_ERRORS_SHOWN = 5
# What copying from a web page brings along.
_PASTED = set("\xa0\u201c\u201d")
_LONGEST_STATEMENT_LINES = 100


def parse_config(data: bytes, name: str = CONFIG_FILE) -> Config:
    if len(data) > MAX_CONFIG_BYTES:
        raise ConfigError(f"{name} is larger than the limit of {MAX_CONFIG_BYTES // 1024} KiB.")
    text = re.sub(r"\r\n?", "\n", decode(data, name, ConfigError))
    try:
        document = tomllib.loads(text)
    except RecursionError as error:
        raise ConfigError(f"{name} nests its values too deeply.") from error
    except ValueError as error:
        has_pasted = not _PASTED.isdisjoint(text)
        pasted = " It has no-break spaces or curly quotes: retype those." * has_pasted
        raise ConfigError(f"{name} is not valid TOML: {error}.{pasted}") from error
    try:
        config = Config.model_validate(document)
    except ValidationError as error:
        lines = text.split("\n")
        messages = [_describe(problem, name, lines) for problem in _first_causes(error)]
        raise ConfigError("\n".join(messages)) from error
    if not config.workloads and not config.checks:
        raise ConfigError(f"{name} has no workload. Add a [[workload]] with a name and a run.")
    return config


def _first_causes(error: ValidationError) -> list[ErrorDetails]:
    # A misspelled key also makes the right one missing, and a bad item makes its list too short.
    problems = error.errors()
    causes = [each for each in problems if each["type"] not in ("missing", "too_short")]
    return (causes or problems)[:_ERRORS_SHOWN]


def _describe(problem: ErrorDetails, name: str, lines: list[str]) -> str:
    location: Location = tuple(part for part in problem["loc"] if part != "[key]")
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, Inconsistency):
        location = cause.location
    keys = [part for part in location if isinstance(part, str)]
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
        case _:
            reason = str(cause or problem["msg"].replace("Input", "it").replace("String", "it"))
            message = f"`{path}`: {reason}" if path else reason
    line = _line_of(location, lines)
    place = f"{name}, line {line}" if line else name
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


def _line_of(location: Location, lines: list[str]) -> int | None:
    """tomllib keeps no positions, so find the shortest start of the file that holds the key."""
    depth = _depth_reached(tomllib.loads("\n".join(lines)), location)
    if depth == 0:
        return None

    def holds_key(line_count: int) -> bool:
        # The cut may fall inside a value of several lines.
        for end in range(line_count, line_count + _LONGEST_STATEMENT_LINES):
            try:
                start = tomllib.loads("\n".join(lines[:end]) + "\n")
            except tomllib.TOMLDecodeError:
                continue
            return _depth_reached(start, location) >= depth
        return False

    first = bisect_left(range(len(lines)), True, key=holds_key)
    key = location[depth - 1]
    if isinstance(key, str):
        numbered = enumerate(lines[first - 1 :], start=first)
        return next((n for n, line in numbered if plain_key(key) in plain_key(line)), first)
    return first


def _depth_reached(value: Any, location: Location) -> int:
    for depth, part in enumerate(location):
        children: dict[str | int, Any] = {}
        if isinstance(value, dict):
            children = {plain_key(key): child for key, child in value.items()}
        elif isinstance(value, list):
            children = dict(enumerate(value))
        key = plain_key(part) if isinstance(part, str) else part
        if key not in children:
            return depth
        value = children[key]
    return len(location)
