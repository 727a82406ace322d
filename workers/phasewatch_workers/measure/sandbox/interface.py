"""What a sandbox is asked to run, within which limits, and what it must offer."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import field
from pathlib import Path
from typing import Literal, Protocol, Self

from phasewatch.frozen import frozen
from phasewatch.host_settings import host_settings
from phasewatch_workers.measure.files.eviction import disk_size_bytes


@frozen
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
        asked, memory_bytes, disk_bytes = host_settings(), _memory_bytes(), disk_size_bytes(home)
        processes = max(4096, 256 * len(os.sched_getaffinity(0)))
        return cls(
            memory_bytes=asked.memory_limit or memory_bytes * 3 // 4,
            processes=asked.process_limit or processes,
            disk_bytes=asked.disk_limit or disk_bytes // 2,
            memory_reserve_bytes=min(512 << 20, memory_bytes // 20),
            disk_reserve_bytes=min(1 << 30, disk_bytes // 20),
        )

    @classmethod
    def if_asked_for(cls, home: Path) -> Self | None:
        asked = host_settings()
        is_asked_for = asked.memory_limit or asked.process_limit or asked.disk_limit
        return cls.from_environment(home) if is_asked_for else None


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


@frozen
class Mount:
    source: Path
    writable: bool = False


@frozen
class Observer:
    """Writes down which files a command uses. `observer.c` describes its records."""

    program: Path
    records: Path
    # Whether it tells the command's programs apart, or only lists the machine's files.
    sees_steps: bool


@frozen
class CommandIo:
    """What a command reads, and how it must end."""

    # A file, as the command sees it. None: it reads nothing.
    stdin: str | None = None
    exit_codes: Sequence[int] = (0,)
    observer: Observer | None = None
    # Whether the processes that outlive it are part of it, and whether their memory is added up.
    tree: Literal["ended", "awaited", "summed"] = "ended"


PLAIN_IO = CommandIo()


@frozen
class Command:
    argv: Sequence[str]
    cwd: str
    env: Mapping[str, str]
    timeout_s: float
    # Each appears under the sandbox's root by its name, so every side has the same paths.
    mounts: Mapping[str, Mount] = field(default_factory=dict)
    network: bool = False
    limits: Quota | None = None
    io: CommandIo = PLAIN_IO
    # A build also finds a user, `localhost` and /var/tmp. For a workload they would change counts.
    is_build: bool = False
    # One that we chose, such as `strip`. It has no use for what lies around in the user's /tmp.
    is_tool: bool = False


class Sandbox(Protocol):
    @property
    def root(self) -> str:
        """The folder in which commands find their mounts."""

    @property
    def confines(self) -> bool:
        """Only then can two commands run at once, since each has a root of its own."""

    def enter(self, command: Command, *, as_init: bool) -> AbstractContextManager[list[str]]:
        """Puts the mounts in place, and gives the words to put before the command."""
