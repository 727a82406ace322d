"""Locks between the processes that share one PHASEWATCH_HOME.

A dead holder's lock is free at once. A frozen holder's lasts as long as its lease: holders keep
touching the file, and whoever waits deletes one that nobody has touched for that long.
"""

import fcntl
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO

from phasewatch.core.errors import Cancelled
from phasewatch.host_settings import host_settings

# Most locks are held for a moment, so the first waits are short.
_FIRST_POLL_S, _LONGEST_POLL_S = 0.001, 0.05
_TOUCH_INTERVAL_S = 0.5
# However short a lease is, a holder on a busy machine must get its turn to touch.
_LEAST_SILENCE_S = 8 * _TOUCH_INTERVAL_S


def try_lock(file: IO[bytes], *, exclusive: bool) -> bool:
    try:
        fcntl.flock(file, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_current(file: IO[bytes], path: Path) -> bool:
    """Lock files get deleted, and a lock on a deleted file keeps nobody out."""
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


@cache
def _held_files(_pid: int) -> set[IO[bytes]]:
    """A thread touches them. A forked child has neither its parent's thread nor its locks."""
    files: set[IO[bytes]] = set()

    def keep_touching() -> None:
        while True:
            time.sleep(_TOUCH_INTERVAL_S)
            for file in files.copy():
                with suppress(OSError, ValueError):
                    os.utime(file.fileno())

    threading.Thread(target=keep_touching, name="locks", daemon=True).start()
    return files


class _Silence:
    """By our own clock, since another machine's may have set the file's time."""

    def __init__(self) -> None:
        self._seen, self._since = (0, 0), 0.0

    def is_too_long(self, file: IO[bytes]) -> bool:
        status, now = os.fstat(file.fileno()), time.monotonic()
        if (seen := (status.st_ino, status.st_mtime_ns)) != self._seen:
            self._seen, self._since = seen, now
        return now - self._since > _LEAST_SILENCE_S and now - self._since > host_settings().lease_s


@contextmanager
def locked(
    path: Path, *, exclusive: bool = True, cancelled: Callable[[], bool] = lambda: False
) -> Iterator[IO[bytes]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    silence, held, poll_s = _Silence(), _held_files(os.getpid()), _FIRST_POLL_S
    while True:
        with path.open("ab") as file:
            if try_lock(file, exclusive=exclusive) and is_current(file, path):
                held.add(file)
                try:
                    yield file
                finally:
                    held.discard(file)
                return
            if silence.is_too_long(file) and is_current(file, path):
                path.unlink(missing_ok=True)
        if cancelled():
            raise Cancelled
        time.sleep(poll_s)
        poll_s = min(2 * poll_s, _LONGEST_POLL_S)


@contextmanager
def using_cpu(home: Path, *, alone: bool, cancelled: Callable[[], bool]) -> Iterator[None]:
    """Builds and counted runs share the machine. A timed run has it alone."""
    with ExitStack() as holding:
        # Waiting inside the gate keeps newcomers from starving a timed run.
        with locked(home / "locks/cpu-gate", cancelled=cancelled):
            holding.enter_context(locked(home / "locks/cpu", exclusive=alone, cancelled=cancelled))
        yield
