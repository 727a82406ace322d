"""How much a run printed and wrote. A compiler that gives up early shows there."""

from collections.abc import Sequence

from phasewatch.core.results import Produced
from phasewatch.core.text import decode_output
from phasewatch.report.layout.build_logs import has_an_error
from phasewatch_workers.measure.sandbox.process import Streams

_BYTES_SEARCHED = 64 << 10


def produced(streams: Sequence[Streams], output_bytes: int | None) -> Produced:
    has_errors = False
    for path in (path for each in streams for path in each.paths):
        with path.open("rb") as file:
            # An error is near the start if it stopped the work, and else near the end.
            text = file.read(_BYTES_SEARCHED)
            file.seek(max(file.tell(), path.stat().st_size - _BYTES_SEARCHED))
            text += file.read(_BYTES_SEARCHED)
        has_errors |= has_an_error(decode_output(text))
    return Produced(
        output_bytes=output_bytes,
        printed_bytes=sum(each.size_bytes() for each in streams),
        has_errors=has_errors,
    )
