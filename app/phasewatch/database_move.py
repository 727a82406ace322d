"""Moves the embedded database from where earlier releases kept it."""

import fcntl
import logging
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from phasewatch.data_folder import prepare_database_file

log = logging.getLogger(__name__)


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
