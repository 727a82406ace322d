"""Keeps what we store from the machine's other users."""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path

# All that we write into a home lies in one of these.
_OUR_FOLDERS = ("cache", "database", "locks", "mirrors", "scratch", "stage", "tools", "trash")


def prepare_home(home: Path, *wanted: str) -> None:
    """Makes the `wanted` folders, and closes all of ours to other users. Raises OSError.

    The home itself is closed only if it holds nothing else, since it may be /tmp or a checkout.
    """
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    is_shared = home.stat().st_mode & stat.S_ISVTX
    for name in _OUR_FOLDERS:
        if name in wanted:
            (home / name).mkdir(mode=0o700, exist_ok=True)
        with suppress(FileNotFoundError):
            if is_shared and (home / name).lstat().st_uid != os.getuid():
                raise PermissionError(errno.EACCES, f"{home / name} belongs to another user")
        _close(home / name)
    with suppress(PermissionError):
        if set(os.listdir(home)) <= set(_OUR_FOLDERS):
            _close(home)


def prepare_database_file(file: Path) -> None:
    """SQLite would let everybody read it. Its journals get the mode of the file."""
    # One of these may be a new home, and `parents=True` would leave it open.
    for folder in reversed([each for each in file.parents if not each.is_dir()]):
        folder.mkdir(mode=0o700, exist_ok=True)
    # Only a new one is opened, since closing it would drop this process's locks on it.
    with suppress(FileExistsError):
        file.touch(mode=0o600, exist_ok=False)
    for ending in ("", "-wal", "-shm"):
        _close(file.with_name(file.name + ending))


def _close(path: Path) -> None:
    """Not a folder such as /tmp, which is meant to be shared. Some file systems have no modes."""
    with suppress(OSError):
        status = path.stat()
        is_ours = status.st_uid == os.getuid() and not status.st_mode & stat.S_ISVTX
        if is_ours and status.st_mode & 0o077:
            path.chmod(stat.S_IMODE(status.st_mode) & ~0o077)
