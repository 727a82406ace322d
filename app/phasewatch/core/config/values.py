"""The kinds of value that the config's tables are made of."""

import ast
import inspect
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    FailFast,
    Field,
    GetJsonSchemaHandler,
    StringConstraints,
    ValidationInfo,
    model_validator,
)
from pydantic_core import CoreSchema

from phasewatch.core.config.patterns import PatternBudget, compile_regex

# Linux allows no longer argument, and splitting takes time by the square of a word's length.
_MAX_COMMAND_LENGTH = 128 * 1024


class ConfigTable(BaseModel):
    """A table of the config. Its keys are read in any letter case, and with - for _."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _accept_other_spellings(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        spelled = {plain_key(key): value for key, value in table.items()}
        if len(spelled) < len(table):
            raise ValueError("a key is given twice, in different spellings")
        return spelled

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        """With `use_attribute_docstrings`, pydantic would parse our source at every start."""
        schema = handler(core_schema)
        keys = handler.resolve_ref_schema(schema)["properties"]
        for table in (each for each in reversed(cls.__mro__) if issubclass(each, ConfigTable)):
            for name, text in _attribute_docstrings(table):
                keys[cls.model_fields[name].alias or name]["description"] = text
        return schema


def _attribute_docstrings(table: type) -> Iterator[tuple[str, str]]:
    [definition] = ast.parse(inspect.getsource(table)).body
    for statements in pairwise(ast.iter_child_nodes(definition)):
        match statements:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                yield name, inspect.cleandoc(text)


def plain_key(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def keyword(value: Any) -> Any:
    """One of our own words, however it was typed."""
    return value.strip().lower().replace("_", "-") if isinstance(value, str) else value


def listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _seconds(value: Any) -> Any:
    if not isinstance(value, str | bool):
        return value
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(s|sec|m|min|h|)", str(value).strip().lower())
    if match is None:
        raise ValueError('give seconds, or a text such as "90s", "10m" or "2h"')
    return float(match[1]) * {"m": 60, "h": 3600}.get(match[2][:1], 1)


def _percent(value: Any) -> Any:
    return value.strip().removesuffix("%").strip() if isinstance(value, str) else value


def _inside_the_tree(path: str) -> str:
    if path.startswith("/") or ".." in PurePosixPath(path).parts:
        raise ValueError(f"{path!r} must be relative to the tree's root, and stay inside it")
    return str(PurePosixPath(path))


def _split(line: str) -> list[str]:
    if len(line) > _MAX_COMMAND_LENGTH:
        raise ValueError(f"a command can have at most {_MAX_COMMAND_LENGTH:,} characters")
    try:
        return shlex.split(line)
    except ValueError as error:
        raise ValueError(f"cannot split the command: {str(error).lower()}") from error


def _splittable(line: str) -> str:
    words = _split(line)
    lexer = shlex.shlex(line, posix=False)
    lexer.whitespace_split, lexer.commenters = True, ""
    operators = {"|", "||", "&&", ";", ">", ">>", "<", "2>", "2>&1"} & set(words)
    if operators and (bare := operators & set(lexer)):
        remedy = (
            "For `run`, name the file in `stdin`" if bare == {"<"} else "Give a list of commands"
        )
        raise ValueError(
            f"{min(bare)} needs a shell, and this command runs without one. "
            f"{remedy}, or use sh -c '...'"
        )
    return line


def _regular_expression(pattern: str, info: ValidationInfo) -> str:
    if isinstance(info.context, PatternBudget):
        info.context.admit_regex(pattern)
        compile_regex(pattern)
    return pattern


def _glob(glob: str, info: ValidationInfo) -> str:
    """A file is read with a budget. A config that we stored has passed once, and gets none."""
    if isinstance(info.context, PatternBudget):
        info.context.spell_out(glob)
    return glob


def _words(value: Any) -> Any:
    return _split(value) if isinstance(value, str) else value


def _as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


ONE_OR_SEVERAL = BeforeValidator(listed, json_schema_input_type=str | list[str])
Phrase = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, pattern=r"^[^\x00]*$")
]
Title = Annotated[Phrase, StringConstraints(max_length=200)]
Keyword = Annotated[Title, BeforeValidator(keyword)]
# With FailFast, a long list of mistakes costs no more than its first.
Phrases = Annotated[tuple[Phrase, ...], FailFast(), ONE_OR_SEVERAL]
Words = Annotated[
    tuple[Phrase, ...], FailFast(), BeforeValidator(_words, json_schema_input_type=str | list[str])
]
TreePath = Annotated[Phrase, AfterValidator(_inside_the_tree)]
Globs = Annotated[
    tuple[Annotated[TreePath, AfterValidator(_glob)], ...], FailFast(), ONE_OR_SEVERAL
]
# These may start with a slash, as in .gitignore.
IgnoreGlobs = Annotated[
    tuple[Annotated[Phrase, AfterValidator(_glob)], ...], FailFast(), ONE_OR_SEVERAL
]
Keywords = Annotated[tuple[Keyword, ...], FailFast(), ONE_OR_SEVERAL]
Commands = Annotated[
    tuple[Annotated[Phrase, AfterValidator(_splittable)], ...], FailFast(), ONE_OR_SEVERAL
]
Seconds = Annotated[
    float, Field(gt=0), BeforeValidator(_seconds, json_schema_input_type=float | str)
]
Percent = Annotated[
    float, Field(ge=0), BeforeValidator(_percent, json_schema_input_type=float | str)
]
Regex = Annotated[str, AfterValidator(_regular_expression)]
Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
EnvValue = Annotated[
    str,
    StringConstraints(pattern=r"^[^\x00]*$"),
    BeforeValidator(_as_text, json_schema_input_type=str | float),
]
Environment = dict[Identifier, EnvValue]
TAG_NAME = r"^[A-Za-z0-9]+([._+/-][A-Za-z0-9]+)*$"
TagName = Annotated[str, StringConstraints(pattern=TAG_NAME)]
