"""The CPU's own instruction counter, which the preloaded library reads from the kernel."""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.engines.interface import CountRequest
from phasewatch_workers.measure.engines.preload import Preload, find_library

HARDWARE_INSTRUCTIONS = (0, 1)
# On an Intel CPU with two kinds of core, that event counts only on these, so runs are kept there.
FAST_CORES = Path("/sys/bus/event_source/devices/cpu_core/cpus")


def find_hardware(
    cache_dir: Path, event: tuple[int, int] | None = HARDWARE_INSTRUCTIONS
) -> Preload | None:
    """Where the kernel does not count `event`, only allocations are left."""
    if (library := find_library(cache_dir)) is None:
        return None
    bare = replace(library, has_fallback=False)
    cores = FAST_CORES.read_text().strip() if FAST_CORES.exists() else None
    engine = replace(bare, event=event, cores=cores)
    return engine if event and _counts_something(engine) else bare


def _counts_something(engine: Preload) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        where = {"directory": str(engine.directory), "report_dir": folder}
        command, env = engine.wrap(["/bin/sh", "-c", "ls /"], CountRequest(), **where)
        try:
            subprocess.run(command, env=env, capture_output=True, check=False)
            return engine.read(Path(folder), CountRequest()).total.instructions > 0
        except (MeasurementError, OSError):
            return False
