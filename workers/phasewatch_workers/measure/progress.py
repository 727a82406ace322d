"""Telling the caller how far the work is."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    step: str
    done: int
    total: int


class Tracker:
    def __init__(self, report: Callable[[Progress], None], log: Callable[[str], None]) -> None:
        self._report = report
        self._log = log
        self._lock = threading.Lock()
        self._done = self._total = 0

    def expect(self, more_steps: int) -> None:
        with self._lock:
            self._total += more_steps

    def log(self, line: str) -> None:
        with self._lock:
            self._log(line)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        self._advance(name, 0)
        try:
            yield
        finally:
            self._advance(name, 1)

    def _advance(self, name: str, steps: int) -> None:
        with self._lock:
            self._done += steps
            self._report(Progress(name, self._done, max(self._total, self._done)))
