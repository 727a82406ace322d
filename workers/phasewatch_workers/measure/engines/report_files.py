"""Bounded reading of a report folder, which the counted program could write to as well."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.files.untrusted import open_untrusted

MAX_FILES = 50_000
MAX_TOTAL_BYTES = 512 * 2**20
MAX_LINE_BYTES = 2**20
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
            while line := file.readline(MAX_LINE_BYTES):
                if not line.endswith(b"\n"):
                    raise damaged("a line does not end")
                yield line[:-1].decode(errors="replace")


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
