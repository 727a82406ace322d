"""The tool's log of clock readings: for each process, a file of records as in readings.c."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from phasewatch.frozen import frozen
from phasewatch_workers.measure.engines.report_files import MAX_TOTAL_BYTES, damaged, list_files
from phasewatch_workers.measure.files.untrusted import open_untrusted

_FIELDS = 5
_START, _END = -1, -2  # in place of the clock


@frozen
class Readings:
    """Columns for one program: its start, each time it read the clock, and its end."""

    clock_ns: NDArray[np.int64]
    instructions: NDArray[np.int64]
    allocations: NDArray[np.int64]
    allocated_bytes: NDArray[np.int64]
    peak_heap_bytes: NDArray[np.int64]  # since the row before


def read_readings(report_dir: Path) -> list[Readings]:
    """Nothing if the programs read their clocks too often for the log to be whole."""
    programs = []
    left_bytes = MAX_TOTAL_BYTES
    for name in list_files(report_dir, ".readings"):
        with open_untrusted(report_dir, name, MAX_TOTAL_BYTES) as file:
            size_bytes = os.fstat(file.fileno()).st_size
            left_bytes -= size_bytes
            if left_bytes < 0:
                return []
            content = file.read(size_bytes)
        if not content or len(content) % (8 * _FIELDS):
            raise damaged("its log of clock readings is cut short")
        records = np.frombuffer(content, "<i8").reshape(-1, _FIELDS)
        for rows in np.split(records, np.flatnonzero(records[1:, 0] == _START) + 1):
            if rows[-1, 0] != _END:
                return []
            programs.append(_program(rows))
    return programs


def _program(rows: NDArray[np.int64]) -> Readings:
    clock_ns = rows[:, 0].copy()
    # Far from every reading, so that no span is taken to begin or end there.
    clock_ns[0], clock_ns[-1] = -(2**61), max(clock_ns.max(), 2**62)
    rising = (clock_ns, *rows.T[1:4])
    if rows[0, 0] != _START or rows[:, 1:].min() < 0 or any((c[1:] < c[:-1]).any() for c in rising):
        raise damaged("its log of clock readings is out of order")
    return Readings(clock_ns, *rows.T[1:])
