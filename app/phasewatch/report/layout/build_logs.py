"""Finds the error in a build's log, and keeps it when the log is cut."""

import re
from collections.abc import Sequence

from phasewatch.report.text_safety import shorten

ERROR_LINE = re.compile(
    r"(?<![\w/.=-])(?i:error)(?: ?\[?[A-Z]*\d+\]?)?:|\[ERROR\]|What went wrong"
    r"|undefined reference to"
    r"|^CMake Error|^\w+Error:|: not found$|: command not found$|^make\S*: \*\*\* |\.go:\d+:\d+: "
)
# A build system's word that something failed, which does not say what.
_SUMMARY = re.compile(
    r"^make\S*: \*\*\* \[|^error: (?:could not compile|aborting due|build failed)"
    r"|error: (?:ld returned|linker command failed)"
)
_PLACE = re.compile(r"\w[:(]\d+[:,)]")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_GAP = "\n[...]\n"
_LINES_BEFORE, _LINES_AFTER, _LINE_LENGTH = 1, 5, 200
# Errors that are no further apart than this belong together.
_LINES_APART = 30


def has_an_error(text: str) -> bool:
    return any(map(ERROR_LINE.search, _COLOUR.sub("", text).splitlines()))


def with_fatal_error(log: str, tail: str) -> str:
    """`tail` is the end of `log`."""
    return _GAP.join([*_excerpts(log, tail.count("\n") + 1), tail])


def cut_log(log: str, characters: int) -> str:
    """To the error that ended the build, and its end."""
    if len(log) <= characters:
        return log
    room = characters * 2 // 3
    excerpts = _excerpts(log, log[room - characters :].count("\n"))
    start = "".join(each[: room // len(excerpts) - len(_GAP)] + _GAP for each in excerpts)
    return start + log[len(start) - characters :]


def _excerpts(log: str, lines_in_tail: int) -> list[str]:
    """The first and last error of the run of them that ended the build, unless the tail has them.

    An earlier run is most likely harmless, like the probes of a `configure`.
    """
    lines = [each.rstrip("\r") for each in _COLOUR.sub("", log).split("\n")]
    tail = len(lines) - lines_in_tail
    errors = [number for number, line in enumerate(lines) if ERROR_LINE.search(line)]
    runs: list[list[int]] = []
    for number in [each for each in errors if not _SUMMARY.search(lines[each])] or errors:
        if runs and number - runs[-1][-1] <= _LINES_APART:
            runs[-1].append(number)
        else:
            runs.append([number])
    # An error in the tail that names no line may be one more summary.
    causes = [own for own in runs if own[0] < tail or any(_PLACE.search(lines[n]) for n in own)]
    if not causes:
        return []
    first, last = causes[-1][0], causes[-1][-1]
    quoted = [first, last] if last > first + _LINES_AFTER else [first]
    return [_quote(lines, number) for number in quoted if number < tail]


def _quote(lines: Sequence[str], number: int) -> str:
    around = lines[max(0, number - _LINES_BEFORE) : number + _LINES_AFTER + 1]
    return "\n".join(shorten(each, _LINE_LENGTH) for each in around)
