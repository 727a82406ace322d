"""Locks between the processes that share one PHASEWATCH_HOME. A dead holder's lock is free."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from phasewatch.core.errors import Cancelled

_POLL_S = 0.05


def try_lock(file: IO[bytes], *, exclusive: bool) -> bool:
    try:
        fcntl.flock(file, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_current(file: IO[bytes], path: Path) -> bool:
    """Eviction deletes lock files, and a lock on a deleted file keeps nobody out."""
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


@contextmanager
def locked(
    path: Path, *, exclusive: bool = True, cancelled: Callable[[], bool] = lambda: False
) -> Iterator[IO[bytes]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with path.open("ab") as file:
            if try_lock(file, exclusive=exclusive) and is_current(file, path):
                yield file
                return
        if cancelled():
            raise Cancelled
        time.sleep(_POLL_S)


@contextmanager
def using_cpu(home: Path, *, alone: bool, cancelled: Callable[[], bool]) -> Iterator[None]:
    """Builds and counted runs share the machine. A timed run has it alone."""
    gate = locked(home / "locks/cpu-gate", cancelled=cancelled)
    cpu = locked(home / "locks/cpu", exclusive=alone, cancelled=cancelled)
    # Waiting inside the gate keeps newcomers from starving a timed run.
    with gate as gate_file, cpu:
        fcntl.flock(gate_file, fcntl.LOCK_UN)
        yield
