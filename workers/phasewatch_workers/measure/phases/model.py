"""What every reader returns, and the limits that they share."""

from collections.abc import Callable, Mapping
from dataclasses import field
from typing import TYPE_CHECKING, Literal

from phasewatch.core.errors import InputError
from phasewatch.core.records import Note
from phasewatch.frozen import frozen

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Unit = Literal["s", "ms", "us", "ns"]
PhaseOf = Callable[[str], str]

NS_PER_UNIT = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
# Those whose readers fill a Timing's `timeline` or `sequence`.
FORMATS_WITH_TIMELINE = ("chrome-trace", "binaryen-pass-debug")

MAX_LISTED_RUNS = 32
MAX_NESTING = 100
MAX_NAMES = 500_000
MAX_CHARACTERS_IN_NAMES = 64_000_000


@frozen
class Spans:
    """A trace's spans, as columns of equal length."""

    phase: "NDArray[np.integer]"
    thread: "NDArray[np.integer]"
    start: "NDArray[np.float64]"
    end: "NDArray[np.float64]"

    def take(self, rows: "NDArray[np.integer | np.bool_]") -> "Spans":
        return Spans(self.phase[rows], self.thread[rows], self.start[rows], self.end[rows])


@frozen
class PhaseTime:
    self_time: float  # an int where the file has ints
    runs: int
    each: tuple[float, ...] = ()  # self time of each run in order; empty past MAX_LISTED_RUNS
    inclusive: float | None = None  # with what it contains, where the format tells
    parent: str | None = None  # where a phase always has the same one


@frozen
class Timing:
    format: str
    unit: Unit
    total: float
    phases: dict[str, PhaseTime]  # slowest first; they overlap only where a warning says so
    warnings: tuple[Note, ...] = ()
    # Wall and CPU time are both printed, and differ by more than rounding.
    mixed_clocks: bool = False
    style: str | None = None  # of a format that has several, such as "json"
    details: Mapping[str, object] = field(default_factory=dict)  # the format's own, as JSON values
    # When each phase ran, where the format tells: the phases' names and the spans that number
    # them, or the names and durations of passes that ran one after the other.
    timeline: tuple[list[str], Spans] | None = field(default=None, compare=False, repr=False)
    sequence: tuple[tuple[str, float], ...] = ()
    # Where passes nest: for each of `sequence`, how many of the next ones ran inside it. One
    # without a name then only holds its place.
    runs_inside: tuple[int, ...] = ()


class Unreadable(Exception):
    """Why a file gives no numbers, as a sentence that lacks only the file's name at its start."""


class Absent(Unreadable):
    """The file holds no report, rather than a damaged one."""


class NoReport(InputError):
    """What `Absent` becomes, once the file's name is known."""


def truncated(evidence: str) -> Unreadable:
    return Unreadable(
        f"is truncated: {evidence}. Check that the compiler finished, that nothing else wrote "
        "to the same place at once, and that no limit on disk space or file size stopped it."
    )


def too_deep() -> Unreadable:
    return Unreadable(f"nests deeper than the limit of {MAX_NESTING}. Check what wrote it.")


class Names:
    """Numbers the distinct phase names, and refuses to hold too many."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._characters = 0

    def number(self, name: str) -> int:
        if name not in self.numbers:
            self.numbers[name] = len(self.numbers)
            self._characters += len(name)
            if len(self.numbers) > MAX_NAMES or self._characters > MAX_CHARACTERS_IN_NAMES:
                raise Unreadable(
                    f"is past the limit of {MAX_NAMES:,} phase names or "
                    f"{MAX_CHARACTERS_IN_NAMES:,} characters in them. Time fewer, coarser phases."
                )
        return self.numbers[name]


def slowest_first(phases: Mapping[str, PhaseTime]) -> dict[str, PhaseTime]:
    return dict(sorted(phases.items(), key=lambda item: -item[1].self_time))
