"""The spans of a trace, as columns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]
Indices = NDArray[np.integer]


@dataclass(frozen=True)
class Spans:
    """Columns of equal length."""

    phase: Indices
    thread: Indices
    start: Times
    end: Times

    def take(self, rows: Indices | NDArray[np.bool_]) -> "Spans":
        return Spans(self.phase[rows], self.thread[rows], self.start[rows], self.end[rows])
