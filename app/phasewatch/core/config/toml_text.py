"""Reads TOML that a stranger wrote, and finds the line of a key in it."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from phasewatch.core.config.values import plain_key
from phasewatch.core.errors import ConfigError

Location = tuple[str | int, ...]

# tomllib takes memory by the square of a key's parts, and stack for each level of a value.
_MAX_DEPTH = 32
_MAX_KEYS = 100_000
# What copying from a web page brings along.
_PASTED = set("\xa0\u201c\u201d")
# Punctuation, and the strings and comments in which it means nothing.
_TOKEN = re.compile(
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*+|[][{}.,=\n]",
    re.DOTALL,
)


def read_toml(text: str, name: str) -> dict[str, Any]:
    _statements(text, name)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        has_pasted = not _PASTED.isdisjoint(text)
        pasted = " It has no-break spaces or curly quotes: retype those." * has_pasted
        raise ConfigError(f"{name} is not valid TOML: {error}.{pasted}") from error


def lines_of(locations: Sequence[Location], text: str) -> list[int | None]:
    """For each, the line of as much of it as the text has. tomllib keeps no positions."""
    depths = [0] * len(locations)
    lines: list[int | None] = [None] * len(locations)
    for first_line, statement, table, content in _parsed_statements(text):
        for number, location in enumerate(locations):
            depth = _depth_reached(table, content, location)
            if depth > depths[number]:
                depths[number] = depth
                lines[number] = first_line + _lines_before(location[depth - 1], statement)
        if depths == [*map(len, locations)]:
            break
    return lines


def _statements(text: str, name: str) -> list[tuple[int, str]]:
    """Each header or `key = value`, with its first line. Refuses what tomllib would choke on."""
    statements, start, first_line = [], 0, 1
    depth = dots = keys = 0
    for token in _TOKEN.finditer(text + "\n"):
        mark = token[0][0]
        if mark in "\"'#":
            continue
        depth += (mark in "[{") - (mark in "]}")
        dots = dots + 1 if mark == "." else 0
        keys += mark in "[{.="
        if max(depth, dots + 1) > _MAX_DEPTH:
            line = text.count("\n", 0, token.start()) + 1
            raise ConfigError(
                f"{name}, line {line}: it nests its values too deeply. The limit is "
                f"{_MAX_DEPTH} levels of brackets, or parts of a dotted key."
            )
        if keys > _MAX_KEYS:
            raise ConfigError(f"{name} has more than {_MAX_KEYS:,} keys, lists and tables.")
        if mark == "\n" and depth <= 0:
            statement = text[start : token.end()]
            if statement.strip()[:1] not in ("", "#"):
                statements.append((first_line, statement))
            start, first_line = token.end(), first_line + statement.count("\n")
    return statements


def _parsed_statements(text: str) -> Iterator[tuple[int, str, Location, dict[str, Any]]]:
    """Each with the table that it is in, and what it adds to that. The text is valid."""
    table: Location = ()
    lengths: Counter[Location] = Counter()
    for first_line, statement in _statements(text, ""):
        content: Any = tomllib.loads(statement)
        if statement.lstrip().startswith("["):
            table = ()
            while content:
                [(key, content)] = content.items()
                table += (plain_key(key),)
                if isinstance(content, list):
                    lengths[table] += 1
                    content = {}
                if table in lengths:
                    table += (lengths[table] - 1,)
        yield first_line, statement, table, content


def _depth_reached(table: Location, value: Any, location: Location) -> int:
    for depth, part in enumerate(location):
        key = plain_key(part) if isinstance(part, str) else part
        children: dict[str | int, Any] = {}
        if depth < len(table):
            children = {table[depth]: value}
        elif isinstance(value, dict):
            children = {plain_key(name): child for name, child in value.items()}
        elif isinstance(value, list):
            children = dict(enumerate(value))
        if key not in children:
            return depth
        value = children[key]
    return len(location)


def _lines_before(key: str | int, statement: str) -> int:
    text = statement.lower().replace("-", "_")
    return text.count("\n", 0, max(0, text.find(plain_key(key)))) if isinstance(key, str) else 0
