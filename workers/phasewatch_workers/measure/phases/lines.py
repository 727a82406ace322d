"""The lines of a text report, freed of what terminals and editors add."""

import re
from collections.abc import Iterator
from typing import TextIO

from phasewatch_workers.measure.phases.model import Unreadable

MAX_LINE_CHARACTERS = 65_536
MAX_LINES = 2_000_000
MAX_TEXT_CHARACTERS = 256_000_000
_MAX_MARKERS_AT_ONCE = 1000

# Every repetition is bounded, so that a line of digits cannot make a search slow.
NUMBER = r"-?[0-9]{1,20}+(?:\.[0-9]{1,20}+)?+(?:[eE][-+]?[0-9]{1,2}+)?+"

_INVISIBLE = re.compile(r"\x1b\[[0-9;:?]{0,64}+[A-Za-z]|\x1b\(B|[\ufeff\x00]")


class Lines:
    """Iterates over the lines that are not blank, without their trailing space."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self.number = 0
        self.too_long_count = 0

    def __iter__(self) -> Iterator[str]:
        characters = 0
        is_skipping = False
        while line := self._text.readline(MAX_LINE_CHARACTERS):
            characters += len(line)
            self.number += not is_skipping
            if self.number > MAX_LINES or characters > MAX_TEXT_CHARACTERS:
                raise Unreadable(
                    f"is past the limit of {MAX_LINES:,} lines or {MAX_TEXT_CHARACTERS:,} "
                    "characters of text. Keep the compiler's other output out of it."
                )
            # A warning about a template can be this long, and must not spoil the report.
            is_unfinished = len(line) == MAX_LINE_CHARACTERS and line[-1] not in "\r\n"
            if is_unfinished or is_skipping:
                self.too_long_count += not is_skipping
                is_skipping = is_unfinished
            elif line := _INVISIBLE.sub("", line).rstrip():
                yield line

    def following(self, marker: re.Pattern[str], length: int) -> Iterator[str]:
        """From the start again, at least so much of the text after each marker, if there is."""
        self._text.seek(0)
        self.too_long_count, pending = 0, ""
        for _ in range(0, MAX_TEXT_CHARACTERS, length):
            pending += (more := self._text.read(length))
            # What begins in the part just read waits for the next.
            ready = len(pending) - len(more)
            starts = [each.end() for each in marker.finditer(pending) if each.start() < ready]
            if len(starts) > _MAX_MARKERS_AT_ONCE:
                raise Unreadable("has more reports than a compiler writes. Check what wrote it.")
            yield from (pending[start:] for start in starts)
            pending = more
            if not more:
                return


def squeezed(text: str) -> str:
    return " ".join(text.split())
