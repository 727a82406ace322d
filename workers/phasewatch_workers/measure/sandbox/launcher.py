"""Builds launcher.c on first use, and reads what it reports."""

import os
from dataclasses import dataclass
from pathlib import Path

from phasewatch_workers.measure.files.c_programs import compiled

_SOURCE = Path(__file__).with_name("launcher.c")


@dataclass(frozen=True)
class Usage:
    wall_s: float
    cpu_s: float
    # Unknown without the launcher.
    peak_rss_bytes: int | None
    page_faults: int


def find_launcher(cache_dir: Path) -> Path | None:
    """None without a working C compiler."""
    # Linked statically, it maps less memory for a child to inherit.
    return compiled(_SOURCE, cache_dir, [["-Os", "-static"], ["-Os"]])


def read_report(report: bytes) -> tuple[int, Usage] | None:
    """The exit status (negative for a signal) and the usage. None if the command never ended."""
    try:
        status, wall_ns, cpu_us, peak_kib, faults = map(int, report.split())
        exit_status = os.waitstatus_to_exitcode(status)
    except (ValueError, OverflowError):
        return None
    return exit_status, Usage(wall_ns / 1e9, cpu_us / 1e6, peak_kib * 1024, faults)
