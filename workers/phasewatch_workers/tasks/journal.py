"""A part's progress and its log, which reach the database as its lease is renewed."""

import threading
import time
from collections import deque
from dataclasses import asdict
from typing import Any

from phasewatch.report.text_safety import printable, shorten
from phasewatch_workers.measure.host.workbench import Progress, StepOutput

MAX_LOG_CHARACTERS = 2 << 20
_MAX_LINE_LENGTH = 2000
# Each save writes the whole log, so a long one is saved less often.
_CHARACTERS_SAVED_A_SECOND = 200_000


class Journal:
    """Past its limit, a log loses its middle."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._start: list[str] = []
        self._end: deque[str] = deque()
        self._characters = self._lines_left_out = 0
        self._progress: dict[str, Any] = {}
        self._has_progressed = self._has_logged = False
        self._next_save_at = 0.0

    def log(self, text: str) -> None:
        self._add(text.splitlines())

    def follow(self, output: StepOutput) -> None:
        self._add(list(output.lines))

    def progress(self, progress: Progress) -> None:
        with self._lock:
            self._progress, self._has_progressed = asdict(progress), True

    def news(self) -> dict[str, Any]:
        now = time.monotonic()
        with self._lock:
            news: dict[str, Any] = {"progress": self._progress} if self._has_progressed else {}
            self._has_progressed = False
            if not self._has_logged or now < self._next_save_at:
                return news
            self._has_logged = False
            self._next_save_at = now + self._characters / _CHARACTERS_SAVED_A_SECOND
        return news | {"log": self.text()}

    def text(self) -> str:
        with self._lock:
            gap = [f"[{self._lines_left_out:,} lines left out]"] if self._lines_left_out else []
            return "\n".join([*self._start, *gap, *self._end])

    def _add(self, lines: list[str]) -> None:
        shown = [printable(shorten(line, _MAX_LINE_LENGTH)) for line in lines]
        with self._lock:
            for line in shown:
                self._characters += len(line) + 1
                is_start = not self._end and self._characters < MAX_LOG_CHARACTERS // 2
                (self._start if is_start else self._end).append(line)
            while self._characters > MAX_LOG_CHARACTERS:
                self._characters -= len(self._end.popleft()) + 1
                self._lines_left_out += 1
            self._has_logged |= bool(lines)
