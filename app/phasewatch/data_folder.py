"""Keeps what we store from the machine's other users, and moves the embedded database."""

import errno
import fcntl
import logging
import os
import sqlite3
import stat
from contextlib import closing, suppress
from pathlib import Path

log = logging.getLogger(__name__)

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


def move_database(old: Path, new: Path) -> bool:
    """Whether `new` is the one to use. If not, `old` is, and the next start tries again.

    A whole copy exists at every moment.
    """
    try:
        if old.exists() and old.resolve() != new.resolve():
            with open(f"{old}.lock", "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not new.exists():
                    _move(old, new)
                elif old.exists():
                    log.warning("There are two databases. %s is used, and %s is not.", new, old)
    except (OSError, sqlite3.Error) as error:
        log.warning("The database cannot move from %s to %s yet: %s.", old, new, error)
        return os.path.exists(new)
    return True


def _move(old: Path, new: Path) -> None:
    with closing(sqlite3.connect(old, timeout=0)) as source:
        # This fails while another process has it open, and then keeps any other out.
        source.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE; END"
        )
        (draft := new.with_suffix(".draft")).unlink(missing_ok=True)
        prepare_database_file(draft)
        with closing(sqlite3.connect(draft)) as copy:
            source.backup(copy)
        draft.rename(new)
        os.fsync(folder := os.open(new.parent, os.O_RDONLY))
        os.close(folder)
        old.unlink()
