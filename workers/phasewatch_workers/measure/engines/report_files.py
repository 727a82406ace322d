"""Bounded reading of a report folder, which the counted program could write to as well."""

import itertools
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.files.untrusted import open_untrusted

MAX_FILES = 50_000
MAX_TOTAL_BYTES = 512 * 2**20
MAX_LINE_BYTES = 2**20
_READ_BYTES = 2**16
_COUNT = "(?:0|[1-9][0-9]{0,17}+)"
_NUMBERS = re.compile(r"[0-9]{1,18}(?: [0-9]{1,18})*")

NO_COUNT = "The command left no count. Check that it can start, and is a 64-bit program."
UNFINISHED = (
    "A process began counting and never finished, so the count would be too low. It was killed, "
    "ran out of memory, or stayed idle after the command, as a server does. Make it end."
)


def list_files(report_dir: Path, suffix: str) -> list[str]:
    try:
        with os.scandir(report_dir) as entries:
            names = [entry.name for entry in itertools.islice(entries, MAX_FILES + 1)]
    except OSError as error:
        raise MeasurementError(f"The counter's folder cannot be read: {error.strerror}.") from error
    if len(names) > MAX_FILES:
        raise MeasurementError(
            f"The counter's folder holds over {MAX_FILES:,} files. Run fewer processes."
        )
    return sorted(name for name in names if name.endswith(suffix))


class LineReader:
    """Reads several files within one budget."""

    def __init__(self, report_dir: Path) -> None:
        self._report_dir = report_dir
        self._left_bytes = MAX_TOTAL_BYTES

    def lines(self, name: str) -> Iterator[str]:
        with open_untrusted(self._report_dir, name, MAX_TOTAL_BYTES) as file:
            self._left_bytes -= os.fstat(file.fileno()).st_size
            if self._left_bytes < 0:
                raise MeasurementError(
                    f"The counter's reports exceed {MAX_TOTAL_BYTES:,} bytes. Run fewer processes."
                )
            while lines := file.read(_READ_BYTES):
                begun = lines.rpartition(b"\n")[2]
                lines += file.readline(MAX_LINE_BYTES - len(begun))
                if not lines.endswith(b"\n"):
                    raise damaged("a line does not end")
                yield from lines[:-1].decode(errors="replace").split("\n")


def damaged(cause: str) -> MeasurementError:
    return MeasurementError(
        f"The counter's report is damaged: {cause}. "
        "Check that the disk has room and that the command leaves the report's folder alone."
    )


def parse_count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= 18):
        raise damaged("a count is not a number")
    return int(text)


def parse_counts(text: str, length: int | None = None) -> list[int]:
    if not _NUMBERS.fullmatch(text) or length not in (None, text.count(" ") + 1):
        raise damaged("a line does not have the counts of its kind")
    return list(map(int, text.split(" ")))


def parse_columns(lines: Sequence[str], width: int) -> list[list[int]]:
    """The counts of many lines at once, which is several times as quick as line by line."""
    text = "\n".join([*lines, ""])
    if not re.fullmatch(rf"(?:{_COUNT}(?: {_COUNT}){{{width - 1}}}\n)*+", text):
        raise damaged("a line does not have the counts of its kind")
    counts = json.loads(f"[{','.join(lines).replace(' ', ',')}]")
    return [counts[column::width] for column in range(width)]


def parse_named_columns(lines: Sequence[str], width: int) -> tuple[list[list[int]], list[str]]:
    """Of lines that end in a text."""
    texts = [line.split(" ", width)[-1] for line in lines]
    starts = [line[: -len(text) - 1] for line, text in zip(lines, texts, strict=True)]
    return parse_columns(starts, width), texts
