"""Finds the error in a build's log, and keeps it when the log is cut."""

import re
from collections import deque
from collections.abc import Iterable
from itertools import islice

from phasewatch.report.text_safety import shorten

ERROR_LINE = re.compile(
    r"(?<![\w/.=-])(?i:error)(?: ?\[?[A-Z]*\d+\]?)?:|\[ERROR\]|What went wrong"
    r"|undefined reference to"
    r"|^CMake Error|^\w+Error:|: not found$|: command not found$|^make\S*: \*\*\* |\.go:\d+:\d+: "
)
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_GAP = "\n[...]\n"
_LINES_BEFORE, _LINES_AFTER, _LINE_LENGTH = 1, 5, 200


def first_error(lines: Iterable[str]) -> list[str]:
    """With the lines around it. Empty if no line looks like one."""
    plain = (_COLOUR.sub("", line) for line in lines)
    before: deque[str] = deque(maxlen=_LINES_BEFORE)
    for line in plain:
        if ERROR_LINE.search(line):
            around = [*before, line, *islice(plain, _LINES_AFTER)]
            return [shorten(each, _LINE_LENGTH) for each in around]
        before.append(line)
    return []


def with_first_error(first: list[str], tail: str) -> str:
    text = "\n".join(first)
    return tail if text in _COLOUR.sub("", tail) else text + _GAP + tail


def cut_log(log: str, characters: int) -> str:
    """To its first error and its end."""
    if len(log) <= characters:
        return log
    first = "\n".join(first_error(log.splitlines()))[: characters * 2 // 3]
    if first in _COLOUR.sub("", log[-characters:]):
        return log[-characters:]
    return first + _GAP + log[len(first + _GAP) - characters :]
