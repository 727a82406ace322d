"""Builds library.c on first use, and drives it as the Valgrind counter is driven."""

import os
import secrets
import struct
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.engines.counter import CountRequest, Counts, Tally
from phasewatch_workers.measure.files.c_programs import compiled
from phasewatch_workers.measure.files.untrusted import open_untrusted

# As perf_event_open's type and config.
HARDWARE_INSTRUCTIONS = (0, 1)
ALLOCATION_METRICS = frozenset({"allocations", "allocated-bytes"})

_SOURCE = Path(__file__).with_name("library.c")
_TALLY = struct.Struct("8Q")
_CLOCK_FIELDS = {"instructions": 0, "allocations": 1, "allocated-bytes": 2}
# The shell gives its id to the command, and stays outside the library itself.
_START = 'export LD_PRELOAD="$0" PHASEWATCH_ROOT=$$; exec "$@"'
# At random addresses, a table that is keyed by pointers allocates differently in each run.
_AT_FIXED_ADDRESSES = ("/usr/bin/setarch", "--addr-no-randomize")
# Each process also spends a moment on exiting, after its last report.
_UNSEEN_SHARE, _UNSEEN_US = 0.1, 50_000
_RANDOM_ADDRESSES = (
    "Address randomisation cannot be turned off here, so native counts may not repeat. "
    'Set `counter = "valgrind"`, or widen `thresholds`.'
)


class OutOfReach(Exception):
    """The library did not see all of the work, and Valgrind is to take over."""


@dataclass(frozen=True)
class Preload:
    kind: ClassVar = "preload"
    note: ClassVar = None
    folders: ClassVar = ()

    library: Path
    # What is reported as instructions. None where the CPU offers no such counter.
    event: tuple[int, int] | None
    fixes_addresses: bool
    has_fallback: bool = False

    @property
    def directory(self) -> Path:
        return self.library.parent

    @property
    def fingerprint(self) -> str:
        return f"{self.directory.name} {self.event} {self.fixes_addresses}"

    @property
    def metrics(self) -> set[str]:
        return {*ALLOCATION_METRICS, *(["instructions"] if self.event else [])}

    def wrap(
        self, argv: Sequence[str], request: CountRequest, *, directory: str, report_dir: str
    ) -> tuple[list[str], dict[str, str]]:
        if request.phases or request.allocators:
            raise self._refusal("sees no functions by name")
        env = {"PHASEWATCH_TALLY": f"{report_dir}/{secrets.token_hex(8)}.tally"}
        if self.event:
            env["PHASEWATCH_EVENT"] = " ".join(map(str, self.event))
        if request.clock:
            env["PHASEWATCH_CLOCK"] = f"{_CLOCK_FIELDS[request.clock]} {request.ns_per_count}"
        # Created first, so that a command which never loads the library shows as one.
        script = f': >> "$PHASEWATCH_TALLY"; {_START}'
        start = [*(_AT_FIXED_ADDRESSES if self.fixes_addresses else ()), "/bin/sh", "-c", script]
        return [*start, f"{directory}/{self.library.name}", *argv], env

    def read(self, report_dir: Path, request: CountRequest) -> Counts:
        tallies = [self._read_one(report_dir, name) for name in sorted(os.listdir(report_dir))]
        if not tallies:
            raise self._refusal("left no count")
        events, allocations, size = map(sum, zip(*tallies, strict=True))
        total = Tally(events, allocations or None, size if allocations else None, None, None)
        return Counts(total, warnings=[] if self.fixes_addresses else [_RANDOM_ADDRESSES])

    def log(self, report_dir: Path) -> str:
        return ""

    def _read_one(self, report_dir: Path, name: str) -> tuple[int, int, int]:
        with open_untrusted(report_dir, name, _TALLY.size) as file:
            fields = _TALLY.unpack(file.read().ljust(_TALLY.size, b"\0"))
        events, allocations, size, seen_us, tree_us, other_allocators, event_failures, _ = fields
        if not tree_us or tree_us - seen_us > _UNSEEN_SHARE * tree_us + _UNSEEN_US:
            raise self._refusal("missed a process: one is static, or cleared its environment")
        if other_allocators:
            raise self._refusal("sees only the C library's allocator, and this program has another")
        if event_failures:
            raise self._refusal("could not keep the CPU's counter to itself")
        return events, allocations, size

    def _refusal(self, cause: str) -> Exception:
        if self.has_fallback:
            return OutOfReach(cause)
        return MeasurementError(f'The native counter {cause}. Set `counter = "valgrind"`.')


def find_preload(cache_dir: Path, event: tuple[int, int] | None) -> Preload | None:
    """None where it cannot be built. It counts `event` only if that works here."""
    library = compiled(_SOURCE, cache_dir, [["-O2", "-shared", "-fPIC", "-fno-builtin"]])
    if library is None:
        return None
    preload = Preload(library, event, _can_fix_addresses())
    return preload if event and _counts_something(preload) else replace(preload, event=None)


def _can_fix_addresses() -> bool:
    """Docker's default profile forbids it."""
    try:
        trial = subprocess.run([*_AT_FIXED_ADDRESSES, "/bin/sh", "-c", ":"], capture_output=True)
    except OSError:
        return False
    return trial.returncode == 0


def _counts_something(preload: Preload) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        where = {"directory": str(preload.directory), "report_dir": folder}
        command, env = preload.wrap(["/bin/sh", "-c", "ls /"], CountRequest(), **where)
        subprocess.run(command, env=env, capture_output=True, check=False)
        try:
            return preload.read(Path(folder), CountRequest()).total.instructions > 0
        except MeasurementError:
            return False
