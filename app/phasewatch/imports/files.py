"""Recognises a file of history by its content, and reads it."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from phasewatch.core.errors import InputError
from phasewatch.core.text import decode
from phasewatch.imports import action_benchmark, dmd, lnt
from phasewatch.imports.records import ImportedFile, with_samples_joined

MAX_FILE_BYTES = 512 << 20

# By a key at the top.
_READERS: dict[str, Callable[[Any], ImportedFile]] = {
    "entries": action_benchmark.read,
    "metrics": dmd.read,
    "schema_version": dmd.read,
    "tests": lnt.read,
    "Tests": lnt.read_format_1,
}
_ASSIGNMENT = re.compile(r"\s*window\.BENCHMARK_DATA\s*=")


def read_history(data: bytes, name: str) -> ImportedFile:
    document = _parse(data, name)
    reader = next(
        (_READERS[key] for key in _READERS if isinstance(document, dict) and key in document), None
    )
    if reader is None:
        raise InputError(
            f"{name} is not a result file of DMD, a data.js of github-action-benchmark, "
            "an LNT report or an export of phasewatch."
        )
    try:
        imported = reader(document)
    except ValidationError as error:
        problem = error.errors()[0]
        parts = (part for part in problem["loc"] if part not in ("int", "float"))
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts)
        cause = problem["msg"].removeprefix("Value error, ").replace("valid integer", "number")
        raise InputError(f"{name}, at {place.removeprefix('.')}: {cause}.") from error
    except OverflowError as error:
        raise InputError(f"{name} has a number that is too large to store.") from error
    measured = [commit for commit in imported.commits if commit.measurements]
    if not (measured or imported.left_out):
        raise InputError(f"{name} holds no measurements.")
    return replace(imported, commits=with_samples_joined(measured))


def _parse(data: bytes, name: str) -> Any:
    text = decode(data, name)
    if assignment := _ASSIGNMENT.match(text):
        # Blanked out rather than cut off, so that an error's line and column stay right.
        text = re.sub(r"\S", " ", assignment[0]) + text[assignment.end() :].rstrip().rstrip(";")
    try:
        return json.loads(text, parse_int=_whole_number, parse_float=_finite)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{name}, {place}: not valid JSON, or cut short: {error.msg}.") from error
    except OverflowError as error:
        raise InputError(f"{name} has a number that is too large to store.") from error
    except RecursionError as error:
        raise InputError(f"{name} nests its values too deeply.") from error


def _whole_number(digits: str) -> int | float:
    return int(digits) if len(digits) < 20 else _finite(digits)


def _finite(digits: str) -> float:
    """As infinity, it would pass for a run that gave no number."""
    if math.isinf(number := float(digits)):
        raise OverflowError
    return number
