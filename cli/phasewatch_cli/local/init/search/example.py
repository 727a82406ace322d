"""The command that the user gives after `--`, as a program of the built tree and a shape."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from phasewatch.core.errors import InputError
from phasewatch.frozen import frozen
from phasewatch_cli.local.init.reading.files import CODE_SUFFIXES, is_plain
from phasewatch_cli.local.init.search.calls import Call, Places
from phasewatch_cli.local.init.search.programs import Program
from phasewatch_cli.local.init.search.runner import CallShape, quoted

_INTERPRETERS = ("python", "node", "java", "sh", "bash", "perl", "ruby", "lua")


@frozen
class Example:
    program: Program
    # The likeliest first.
    shapes: Sequence[CallShape]
    # The largest committed file that it names, if any.
    file: str


def require_text(words: Sequence[str]) -> None:
    if not all(word.isprintable() for word in words) or (words and not words[0]):
        raise InputError("The command has no program, or a character that cannot be printed.")


def read_example(
    words: Sequence[str], places: Places, programs: Sequence[Program], usual: str
) -> Example:
    """`usual` is the compiler's likely path, for when nothing has been built yet."""
    here = Path.cwd() if Path.cwd().is_relative_to(places.root) else Path(places.root)
    program, arguments = _program(words, str(here), places, programs, usual)
    call = Call(str(here), arguments)
    shapes = [
        CallShape(" ".join(map(quoted, places.placed(call, folders_in))), cwd=cwd)
        for cwd in ("{out}", places.relative(".", call.cwd))
        for folders_in in ("{inputs}", "{src}")
    ]
    files = filter(is_plain, places.files_in(call))
    return Example(program, list(dict.fromkeys(shapes)), next(files, ""))


def _program(
    words: Sequence[str], cwd: str, places: Places, programs: Sequence[Program], usual: str
) -> tuple[Program, Sequence[str]]:
    first, name = places.relative(words[0], cwd), os.path.basename(words[0])
    known = {each.path: each for each in programs}
    if name.rstrip("0123456789.") in _INTERPRETERS and first not in known:
        return _interpreted(words, cwd, places)
    if "/" in words[0] and is_plain(first) and (first in places.built or not programs):
        return Program(first, is_native=first in known and known[first].is_native), words[1:]
    # The user's own build lies in another folder, or is installed.
    alike = [each for each in programs if PurePosixPath(each.path or "").stem == Path(name).stem]
    if not alike and programs and shutil.which(words[0]) and not is_plain(first):
        raise InputError(f"The build made no `{name}`. Give a command that starts the compiler.")
    return next(iter([*alike, *programs]), Program(usual)), words[1:]


def _interpreted(words: Sequence[str], cwd: str, places: Places) -> tuple[Program, Sequence[str]]:
    """Splits `python3 cc.py a.c` into the program, which each side supplies, and arguments."""
    start = [os.path.basename(words[0])]
    for number, word in enumerate(words[1:], start=1):
        path, rest = places.relative(word, cwd), words[number + 1 :]
        if word == "-m" and rest:
            search = f"PYTHONPATH={{src}}/{places.relative('.', cwd)}".removesuffix("/.")
            is_installed = ".venv/bin/python" in places.built
            start = ["{src}/.venv/bin/python"] if is_installed else ["env", search, *start]
            return Program(None, (*start, word, rest[0])), rest[1:]
        if word in ("-cp", "-classpath") and rest:
            folders = [f"{{src}}/{places.relative(each, cwd)}" for each in rest[0].split(":")]
            return Program(None, (*start, word, ":".join(folders))), rest[1:]
        is_there = path in places.built or path in places.committed
        if is_plain(path) and (is_there or path.endswith((".jar", *CODE_SUFFIXES))):
            return Program(path, (*start, "{compiler}")), rest
        start.append(word)
    raise InputError("The command runs no file of the repository.")
