"""The preloaded library, library.c, which counts allocations at native speed."""

import os
import secrets
import struct
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from phasewatch.core.errors import MeasurementError
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import Note
from phasewatch.frozen import frozen
from phasewatch_workers.measure.engines.interface import (
    Abilities,
    CountRequest,
    Counts,
    Tally,
    versioned,
)
from phasewatch_workers.measure.files.c_programs import compiled
from phasewatch_workers.measure.files.untrusted import open_untrusted

# Raise it when, and only when, the same program gets another count. That restarts every series.
COUNTING_VERSION = 1
ALLOCATION_METRICS = frozenset({"allocations", "allocated-bytes"})
# It answers clock_gettime alone, which is what the writers of these formats call.
ABILITIES = Abilities(
    ALLOCATION_METRICS, ("chrome-trace", "binaryen-pass-debug"), native_speed=True
)

_SOURCE = Path(__file__).with_name("library.c")
_TALLY = struct.Struct("8Q")
_CLOCK_FIELDS = {"instructions": 0, "allocations": 1, "allocated-bytes": 2}
# The shell gives its id to the command, and stays outside the library itself.
_START = 'export LD_PRELOAD="$0" PHASEWATCH_ROOT=$$; exec "$@"'
# At random addresses, a table that is keyed by pointers allocates differently in each run.
_AT_FIXED_ADDRESSES = ("/usr/bin/setarch", "--addr-no-randomize")
# Each process also spends a moment on exiting, after its last report.
_UNSEEN_SHARE, _UNSEEN_US = 0.1, 50_000


class OutOfReach(Exception):
    """The library did not see all of the work, and Valgrind is to take over."""


@frozen
class Preload:
    kind: ClassVar = "preload"
    folders: ClassVar = ()

    library: Path
    # The kernel's event that is reported as instructions, as perf_event_open's type and config.
    event: tuple[int, int] | None
    fixes_addresses: bool
    has_fallback: bool = False
    # Where only some cores count the event: their list, as in 0-15.
    cores: str | None = None

    @property
    def directory(self) -> Path:
        return self.library.parent

    @property
    def fingerprint(self) -> str:
        released = f"library-{os.uname().machine}-2f075e661fb32dd1"
        return versioned(f"{released} {self.event} {self.fixes_addresses}", COUNTING_VERSION)

    @property
    def abilities(self) -> Abilities:
        return replace(ABILITIES, metrics=frozenset(self.metrics), repeats=self.fixes_addresses)

    @property
    def note(self) -> Note | None:
        return None if self.event or self.has_fallback else NoteKind.NO_HARDWARE.note()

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
        start = ["taskset", "--cpu-list", self.cores, *start] if self.cores else start
        return [*start, f"{directory}/{self.library.name}", *argv], env

    def read(self, report_dir: Path, request: CountRequest) -> Counts:
        tallies = [self._read_one(report_dir, name) for name in sorted(os.listdir(report_dir))]
        if not tallies:
            raise self._refusal("left no count")
        events, allocations, size = map(sum, zip(*tallies, strict=True))
        total = Tally(events, allocations or None, size if allocations else None)
        return Counts(
            total, warnings=[NoteKind.RANDOM_ADDRESSES.note()] * (not self.fixes_addresses)
        )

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


def find_library(cache_dir: Path) -> Preload | None:
    """None where it cannot be built."""
    library = compiled(_SOURCE, cache_dir, [["-O2", "-shared", "-fPIC", "-fno-builtin"]])
    return Preload(library, None, _can_fix_addresses(), has_fallback=True) if library else None


def _can_fix_addresses() -> bool:
    """Docker's default profile forbids it."""
    try:
        done = subprocess.run([*_AT_FIXED_ADDRESSES, "/bin/sh", "-c", ":"], capture_output=True)
    except OSError:
        return False
    return done.returncode == 0
