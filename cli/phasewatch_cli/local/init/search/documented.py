"""The ways to call a compiler that its README and its --help tell of."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from phasewatch_cli.local.init.search.calls import Call, Places, general
from phasewatch_cli.local.init.search.runner import CallShape

_MAX_SHAPES = 8
# As in "-k, --check   Compile scripts but do not execute them". Not "do not run the linker".
_NO_RUNNING = re.compile(
    r"^[ \t]*(--?\w[\w-]*)\b.{0,120}\b(?:not|n't|without) (?:execut|run)\w*"
    r"(?: (?:it|them|(?:the )?(?:script|program|code|file)s?))? *(?:$|[(.,;])",
    re.IGNORECASE | re.MULTILINE | re.ASCII,
)
_STANDS_FOR_FILE = re.compile(r"\[?[<[]\w*?(?:file|input|source|module|script).*", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"[\w=:,.+/-]+", re.ASCII)
_OTHER_WORK = ("run", "fmt", "format", "lint", "repl", "test", "install", "init", "new", "doc")


def shapes_in_help(text: str) -> list[CallShape]:
    """Calls with a flag that keeps an interpreter from running the file."""
    lines = "\n".join(text.splitlines())
    flags = _NO_RUNNING.findall(lines)[:_MAX_SHAPES]
    return [CallShape(f"{flag} {{file}}", only_compiles=True) for flag in flags]


def shapes_in_readme(text: str, program: str, suffix: str) -> list[CallShape]:
    """The calls that a README shows. Those that only compile come first."""
    shapes = [_shape(words, suffix) for words in _arguments(text, PurePosixPath(program).stem)]
    return sorted(dict.fromkeys(filter(None, shapes)), key=lambda each: each.may_run)[:_MAX_SHAPES]


def _arguments(text: str, name: str) -> Iterator[list[str]]:
    lines = "\n".join(text.splitlines()).replace("\\\n", " ")
    start = r"(?:^[ \t]*(?:[$%>] +)?|`)(?:[\w./-]{0,80}/)?"
    for found in re.findall(rf"{start}{re.escape(name)} +([^`\n|&;#]{{1,200}})", lines, re.M):
        with suppress(ValueError):
            yield shlex.split(re.split(r" [12]?>", found)[0])


def _shape(words: list[str], suffix: str) -> CallShape | None:
    files = [each for each in words if each.endswith(suffix) or _STANDS_FOR_FILE.fullmatch(each)]
    words = ["{file}" if word in files[:1] else word for word in words]
    words = [word for word in words if not (word.startswith("[") or word == "...")]
    others = [word for word in words if word != "{file}"]
    if len(files) != 1 or words[0] in _OTHER_WORK or not all(map(_PLAIN_WORD.fullmatch, others)):
        return None
    return general(Places("/", {}).placed(Call("/", words)), "")
