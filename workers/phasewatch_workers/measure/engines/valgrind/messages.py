"""Valgrind's own messages, and what its failures mean for a user."""

import re
from contextlib import suppress
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch.resources import table_beside
from phasewatch_workers.measure.engines.report_files import list_files
from phasewatch_workers.measure.files.untrusted import open_untrusted

MAX_LOG_BYTES = 2**30
KEPT_BYTES_PER_LOG = 32 * 1024
MAX_MESSAGE_LINES = 2000

PROCESS_PREFIX = re.compile(r"^(==|--|\*\*)[0-9]+\1 ?")
NOISE = re.compile(
    r"brk segment overflow|see section Limitations|NOTE: further instances of this message"
    r"|unhandled dwarf2|L3 cache found|warning: (specified|simulated) LL cache"
    r"|Warning: set address range perms"
)
FAILURES: dict[str, str] = table_beside(__file__)


def read_messages(report_dir: Path) -> str:
    """Never fails: it serves to explain some other failure."""
    lines: list[str] = []
    with suppress(MeasurementError):
        for name in list_files(report_dir, ".log"):
            with suppress(MeasurementError):
                lines += _read_log(report_dir, name)
            if len(lines) >= MAX_MESSAGE_LINES:
                break
    return "\n".join(lines[:MAX_MESSAGE_LINES])


def explain_failure(messages: str) -> str | None:
    return next((text for sign, text in FAILURES.items() if re.search(sign, messages)), None)


def _read_log(report_dir: Path, name: str) -> list[str]:
    with open_untrusted(report_dir, name, MAX_LOG_BYTES) as file:
        # What ended a process is at the end of its log.
        file.seek(max(0, file.seek(0, 2) - KEPT_BYTES_PER_LOG))
        text = file.read(KEPT_BYTES_PER_LOG).decode(errors="replace")
    lines = (PROCESS_PREFIX.sub("", line).rstrip()[:500] for line in text.splitlines())
    return [line for line in lines if line and not NOISE.search(line)]
