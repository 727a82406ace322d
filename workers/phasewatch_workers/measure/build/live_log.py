"""Passing on what a long step prints, while it runs."""

import time
from contextlib import suppress

from phasewatch.core.text import decode_output, size_text
from phasewatch_workers.measure.host.workbench import StepOutput, Workbench
from phasewatch_workers.measure.sandbox.process import Streams

_MAX_LINE_BYTES = 1 << 16
_MAX_POLL_BYTES = 2 << 20


class LiveLog:
    def __init__(self, bench: Workbench, title: str, kind: str) -> None:
        """Steps of one `kind`, a cache key, are expected to take equally long."""
        self._bench, self._title, self._kind = bench, title, kind
        self._started_at, self._offset, self._unfinished = time.monotonic(), 0, b""
        self._expected_s: float | None = None
        with suppress(ValueError):
            self._expected_s = float(bench.cache.recall("durations", kind) or "")

    def poll(self, streams: Streams, has_ended: bool) -> None:
        with streams.stderr.open("rb") as file:
            # A flood of output must not keep the watchdog from its work.
            if (flood := streams.size_bytes() - self._offset - _MAX_POLL_BYTES) > 0:
                self._offset += flood
                self._unfinished += f"\n[{size_text(flood)} left out]\n".encode()
            file.seek(self._offset)
            text = self._unfinished + file.read(_MAX_POLL_BYTES)
            self._offset = file.tell()
        lines = text.splitlines()
        is_whole = has_ended or not lines or text.endswith((b"\n", b"\r"))
        self._unfinished = b"" if is_whole or len(lines[-1]) > _MAX_LINE_BYTES else lines.pop()
        elapsed_s, decoded = time.monotonic() - self._started_at, [*map(decode_output, lines)]
        output = StepOutput(self._title, elapsed_s, self._expected_s, decoded, has_ended)
        self._bench.tracker.show_output(output)

    def remember(self, seconds: float) -> None:
        self._bench.cache.keep("durations", self._kind, str(seconds))
