"""Decides when a running command has taken too much memory or disk, or too many processes.

Rlimits cannot do it: they are per process or per file, ignore root, or count address space, of
which Valgrind and Go reserve terabytes. Cgroups are rarely ours to use. So this looks from outside.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from phasewatch.core.text import size_text
from phasewatch_workers.measure.files.trees import BYTES_PER_FILE, file_sizes
from phasewatch_workers.measure.sandbox import footprint
from phasewatch_workers.measure.sandbox.footprint import Headroom, Tree
from phasewatch_workers.measure.sandbox.interface import Quota

DISK_FILLING = "was stopped, because the machine's disk was filling up"
_SLICE_S = 0.03
# A command that took less than this is not why the machine is full.
_NOTICEABLE_BYTES = 64 << 20
_INODES_RESERVED = 10_000


class _Survey:
    """A sum that is slow to take. So it is taken only after the whole machine's use has grown
    by a good part of the limit, and in slices, between which the other checks go on."""

    def __init__(self, limit_bytes: int) -> None:
        self.total_bytes = 0
        self._step_bytes = limit_bytes // 8
        self._growth_bytes = self._new_growth_bytes = self._sum_bytes = 0
        self._sizes: Iterator[int] | None = None

    def advance(
        self, change_bytes: int, sizes: Callable[[], Iterator[int]], *, is_last: bool = False
    ) -> None:
        self._growth_bytes += change_bytes
        # What others free does not cancel out what this command takes.
        self._new_growth_bytes += abs(change_bytes)
        if self._new_growth_bytes > self._step_bytes and (is_last or self._sizes is None):
            self._sizes, self._sum_bytes, self._new_growth_bytes = sizes(), 0, 0
        if self._sizes is None:
            return
        deadline = time.monotonic() + _SLICE_S
        try:
            for size in self._sizes:
                self._sum_bytes += size
                if not is_last and time.monotonic() > deadline:
                    self.total_bytes = max(self.total_bytes, self._sum_bytes)
                    return
        except OSError:
            # A command that hides its files answers for all that the machine has lost.
            self._sum_bytes = max(self._sum_bytes, self._growth_bytes)
        self.total_bytes, self._sizes = self._sum_bytes, None


class Watchdog:
    def __init__(self, limits: Quota, disk: Path, written: Sequence[Path], helpers: int) -> None:
        """Made before the command starts. It writes to `written`, on the file system of `disk`.

        The tree's first processes, `helpers` in number, are the sandbox's and the launcher.
        """
        self._helpers = helpers
        self._limits = limits
        self._disk = disk
        self._written = written
        self._at_start = self._before = footprint.headroom(disk)
        self._files = _Survey(limits.disk_bytes)
        self._memory_files = _Survey(limits.memory_bytes)
        self._was_over_memory = False

    def objection(self, pid: int | None) -> str | None:
        """Completes a sentence about the command. `pid` is None once it has ended."""
        limits, now = self._limits, footprint.headroom(self._disk)
        before, self._before = self._before, now
        if pid is None:
            return self._about_disk(Tree([], 0), before, now)
        tree = footprint.descendants(pid, limits.processes + self._helpers)
        if tree.threads > limits.processes + self._helpers:
            return (
                f"ran more than the limit of {limits.processes:,} processes and threads "
                "(`PHASEWATCH_PROCESS_LIMIT`)"
            )
        return self._about_memory(tree, before, now) or self._about_disk(tree, before, now)

    def _about_memory(self, tree: Tree, before: Headroom, now: Headroom) -> str | None:
        limits, processes = self._limits, tree.processes
        self._memory_files.advance(
            now.shared_memory_used_bytes - before.shared_memory_used_bytes,
            lambda: footprint.nameless_file_sizes(processes[self._helpers :], device=None),
        )
        in_files = self._memory_files.total_bytes
        in_files += sum(map(footprint.memory_folders_bytes, processes[1:2]))
        is_over = all(
            in_files + sum(map(bytes_of, processes)) > limits.memory_bytes
            for bytes_of in (footprint.resident_bytes, footprint.own_share_bytes)
        )
        # It takes two looks, since a child shows all of its parent's memory between vfork and exec.
        was_over, self._was_over_memory = self._was_over_memory, is_over
        if is_over and was_over:
            return (
                f"used more than the limit of {size_text(limits.memory_bytes)} of memory "
                "(`PHASEWATCH_MEMORY_LIMIT`)"
            )
        lowest = self._at_start.memory_bytes - _NOTICEABLE_BYTES
        if now.memory_bytes < min(limits.memory_reserve_bytes, lowest):
            return "was stopped, because the machine was running out of memory"
        return None

    def _about_disk(self, tree: Tree, before: Headroom, now: Headroom) -> str | None:
        limits, start = self._limits, self._at_start

        def sizes() -> Iterator[int]:
            device, processes = self._disk.stat().st_dev, tree.processes[self._helpers :]
            deleted = footprint.nameless_file_sizes(processes, device=device)
            return chain(file_sizes(self._written), deleted)

        new_files = (before.inodes or 0) - (now.inodes or 0)
        change_bytes = before.disk_bytes - now.disk_bytes + new_files * BYTES_PER_FILE
        self._files.advance(change_bytes, sizes, is_last=not tree.processes)
        if self._files.total_bytes > limits.disk_bytes:
            return (
                f"used more than the limit of {size_text(limits.disk_bytes)} of disk "
                "(`PHASEWATCH_DISK_LIMIT`)"
            )
        lacks_space = now.disk_bytes < min(
            limits.disk_reserve_bytes, start.disk_bytes - _NOTICEABLE_BYTES
        )
        lacks_inodes = now.inodes is not None and now.inodes < min(
            _INODES_RESERVED, (start.inodes or 0) - _INODES_RESERVED // 10
        )
        if lacks_space or lacks_inodes:
            return DISK_FILLING
        return None
