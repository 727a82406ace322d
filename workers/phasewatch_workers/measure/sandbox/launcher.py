"""Builds launcher.c on first use, and reads what it reports."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from phasewatch_workers.measure.locks import locked
from phasewatch_workers.measure.trees import digest_file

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
    folder = cache_dir / f"launcher-{os.uname().machine}-{digest_file(_SOURCE)[:16]}"
    launcher, draft = folder / "launcher", folder / "draft"
    with locked(folder.with_suffix(".lock")):
        if launcher.exists():
            return launcher
        folder.mkdir(exist_ok=True)
        for compiler in ("cc", "gcc", "clang"):
            # Linked statically, it maps less memory for a child to inherit.
            for linking in (["-static"], []):
                command = [compiler, "-Os", *linking, "-o", str(draft), str(_SOURCE)]
                try:
                    subprocess.run(command, capture_output=True, check=True)
                    return draft.rename(launcher)
                except (OSError, subprocess.CalledProcessError):
                    continue
    return None


def read_report(report: bytes) -> tuple[int, Usage] | None:
    """The exit status (negative for a signal) and the usage. None if the command never ended."""
    try:
        status, wall_ns, cpu_us, peak_kib, faults = map(int, report.split())
        exit_status = os.waitstatus_to_exitcode(status)
    except (ValueError, OverflowError):
        return None
    return exit_status, Usage(wall_ns / 1e9, cpu_us / 1e6, peak_kib * 1024, faults)
