"""What a running process tree takes of the machine, as /proc and the file systems tell it."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from phasewatch.frozen import frozen

_GONE = (FileNotFoundError, ProcessLookupError, NotADirectoryError)
_MEMORY_FOLDERS = ("/tmp", "/dev")


@frozen
class Tree:
    # A /proc folder for each process, parents first.
    processes: list[str]
    threads: int


@frozen
class Headroom:
    """What the whole machine has left."""

    memory_bytes: int
    shared_memory_used_bytes: int
    disk_bytes: int
    # None where the file system makes inodes as it goes.
    inodes: int | None


def headroom(folder: Path) -> Headroom:
    memory, disk = _read("/proc/meminfo"), os.statvfs(folder)
    return Headroom(
        memory_bytes=_total_bytes(memory, b"MemAvailable"),
        shared_memory_used_bytes=_total_bytes(memory, b"Shmem"),
        disk_bytes=disk.f_bavail * disk.f_frsize,
        inodes=disk.f_favail if disk.f_files else None,
    )


def descendants(pid: int, most_threads: int) -> Tree:
    """Stops looking once it has seen more than `most_threads`."""
    pids, processes, threads = [str(pid)], [], 0
    for each in pids:
        try:
            tasks = os.listdir(f"/proc/{each}/task")
        except OSError:
            continue
        threads += len(tasks)
        if threads > most_threads:
            break
        # Once the first thread has exited, only the others show the memory and the descriptors.
        processes += [f"/proc/{each}/task/{task}" for task in tasks[-1:]]
        for task in tasks:
            pids += _read(f"/proc/{each}/task/{task}/children").decode().split()
    return Tree(processes, threads)


def cpu_s(process: str) -> float:
    """Of the whole process, given the folder of any of its threads."""
    fields = _read(f"{process.partition('/task/')[0]}/stat").rpartition(b") ")[2].split()
    return sum(map(int, fields[11:13])) / os.sysconf("SC_CLK_TCK")


def resident_bytes(process: str) -> int:
    """Cheap, but a page that forked processes share counts for each. Address space is free."""
    return _total_bytes(_read(f"{process}/status"), b"RssAnon|RssShmem|VmSwap|VmPTE")


def own_share_bytes(process: str) -> int:
    """Divides shared pages among their users. This makes the process wait, so it is used rarely."""
    shares = _read(f"{process}/smaps_rollup")
    if b"Pss_Anon" not in shares:
        return resident_bytes(process)
    tables = _total_bytes(_read(f"{process}/status"), b"VmPTE")
    return tables + _total_bytes(shares, b"Pss_Anon|Pss_Shmem|SwapPss")


def memory_folders_bytes(process: str) -> int:
    """What a sandbox keeps in its own /tmp and /dev/shm, deleted or not."""
    total = 0
    for folder in _MEMORY_FOLDERS:
        with suppress(OSError):
            inside = f"{process}/root{folder}"
            if os.stat(inside).st_dev != os.stat(folder).st_dev:
                status = os.statvfs(inside)
                total += (status.f_blocks - status.f_bfree) * status.f_frsize
                total += (status.f_files - status.f_ffree) * 1024
    return total


def nameless_file_sizes(processes: Iterable[str], *, device: int | None) -> Iterator[int]:
    """Open files that were deleted from `device`, or with None, that exist only in memory.

    Raises PermissionError if a process hides its descriptors.
    """
    seen = set()
    for process in processes:
        for target, status in _open_files(process):
            if device is None:
                is_wanted = target.startswith("/memfd:")
            else:
                is_wanted = status.st_dev == device and status.st_nlink == 0
            is_new = is_wanted and status.st_ino not in seen
            if is_new:
                seen.add(status.st_ino)
            yield status.st_blocks * 512 if is_new else 0


def _open_files(process: str) -> Iterator[tuple[str, os.stat_result]]:
    try:
        with suppress(*_GONE), os.scandir(f"{process}/fd") as descriptors:
            for descriptor in descriptors:
                with suppress(*_GONE):
                    yield os.readlink(descriptor), descriptor.stat()
    except PermissionError:
        # A process that has exited is closed to us too, but holds nothing.
        if resident_bytes(process):
            raise


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""


def _total_bytes(text: bytes, fields: bytes) -> int:
    return 1024 * sum(map(int, re.findall(rb"^(?:%b):\s+(\d+) kB" % fields, text, re.MULTILINE)))
