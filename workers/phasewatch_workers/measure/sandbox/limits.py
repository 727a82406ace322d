"""How much of the machine a command and the caches may take: the operator's word, or a share."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from phasewatch.core.errors import InputError
from phasewatch.core.text import parse_size

_COMMAND_SETTINGS = ("PHASEWATCH_MEMORY_LIMIT", "PHASEWATCH_PROCESS_LIMIT", "PHASEWATCH_DISK_LIMIT")


@dataclass(frozen=True)
class Quota:
    """For one command, with all that it starts."""

    memory_bytes: int
    # Each thread counts, since it takes a process id.
    processes: int
    disk_bytes: int
    # What the machine must keep free. It covers commands that run at once, and what one hides.
    memory_reserve_bytes: int
    disk_reserve_bytes: int

    @classmethod
    def from_environment(cls, home: Path) -> Self:
        memory_bytes, disk_bytes = _memory_bytes(), _disk_bytes(home)
        processes = max(4096, 256 * len(os.sched_getaffinity(0)))
        return cls(
            memory_bytes=_size("PHASEWATCH_MEMORY_LIMIT") or memory_bytes * 3 // 4,
            processes=_count("PHASEWATCH_PROCESS_LIMIT") or processes,
            disk_bytes=_size("PHASEWATCH_DISK_LIMIT") or disk_bytes // 2,
            memory_reserve_bytes=min(512 << 20, memory_bytes // 20),
            disk_reserve_bytes=min(1 << 30, disk_bytes // 20),
        )

    @classmethod
    def if_asked_for(cls, home: Path) -> Self | None:
        return cls.from_environment(home) if any(map(_setting, _COMMAND_SETTINGS)) else None


def cache_limit_bytes(home: Path) -> int:
    return _size("PHASEWATCH_CACHE_LIMIT") or min(20 << 30, _disk_bytes(home) // 4)


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def _size(name: str) -> int | None:
    if not (text := _setting(name)):
        return None
    try:
        return parse_size(text)
    except ValueError as error:
        raise InputError(f"{name} is {text!r}. {error}") from None


def _count(name: str) -> int | None:
    if not (text := _setting(name)):
        return None
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise InputError(f"{name} is {text!r}. Give a whole number, such as 4096.")
    return int(text)


def _memory_bytes() -> int:
    """The machine's, or less where a container or a systemd unit has been given less."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    root = Path("/sys/fs/cgroup")
    files = [root / "memory/memory.limit_in_bytes"]
    with suppress(OSError):
        for name in re.findall(r"^0::/(.*)$", Path("/proc/self/cgroup").read_text(), re.MULTILINE):
            files += [root / group / "memory.max" for group in (name, *Path(name).parents)]
    for file in files:
        with suppress(OSError, ValueError):
            sizes.append(int(file.read_text()))
    return min(sizes)


def _disk_bytes(home: Path) -> int:
    status = os.statvfs(home)
    # Some network and FUSE file systems have no size.
    return status.f_blocks * status.f_frsize or 1 << 40
