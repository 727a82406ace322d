"""Telling a full disk from a failed build, and making room."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from phasewatch.core.errors import DiskFull, InputError
from phasewatch.data_folder import prepare_home
from phasewatch_workers.measure.files.eviction import disk_size_bytes, evict_bytes

_LEAST_BYTES = 256 << 20
_LEAST_INODES = 100


def require_home(home: Path, *folders: str) -> None:
    """As prepare_home, with errors that a user can act on."""
    try:
        with noticing_a_full_disk():
            prepare_home(home, *folders)
    except OSError as error:
        raise InputError(
            f"Cannot use {home}: {error.strerror}. Set PHASEWATCH_HOME to a writable folder."
        ) from error


def free_bytes(home: Path) -> int:
    status = os.statvfs(home)
    if not status.f_blocks:
        return disk_size_bytes(home)
    has_inodes = not status.f_files or status.f_favail >= _LEAST_INODES
    return status.f_bavail * status.f_frsize if has_inodes else 0


def least_room_bytes(home: Path) -> int:
    return min(_LEAST_BYTES, disk_size_bytes(home) // 20)


def is_full(home: Path) -> bool:
    """Or so nearly that a write has probably just failed, and its file was deleted."""
    return free_bytes(home) < least_room_bytes(home)


def make_room(home: Path) -> bool:
    """Evicts from the caches if the disk is full. Whether it has room now."""
    if is_full(home):
        with suppress(OSError):
            evict_bytes(home, 4 * least_room_bytes(home) - free_bytes(home))
    return not is_full(home)


def empty_caches(home: Path) -> None:
    """For a job that ran out of room, since nobody knows how much it needs."""
    with suppress(OSError):
        evict_bytes(home, disk_size_bytes(home))


def says_full(message: str) -> bool:
    return any(os.strerror(each) in message for each in (errno.ENOSPC, errno.EDQUOT))


@contextmanager
def noticing_a_full_disk() -> Iterator[None]:
    """For what we write ourselves."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFull from error
        raise
