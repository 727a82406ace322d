"""What explains a change: calls, lines of source, threads, the clock and the generated code."""

from typing import Literal, Self

from phasewatch.core.records import Record, Text

# new, gone: the caller makes this call on one side only. calls: it makes it more or less often.
# cost: each call costs more or less. own: only without its callees.
Cause = Literal["new", "gone", "calls", "cost", "own"]


class GuiltyPath(Record):
    """A call that explains a part of a metric's change."""

    # From the outermost call to the guilty one.
    path: list[Text]
    metric: Text
    # With callees. Where a function got dearer for many of its callers, of all its calls.
    base: int
    head: int
    base_calls: int
    head_calls: int
    cause: Cause
    # The function on the path whose behaviour changed. All after it are its callees.
    changed: Text
    # The functions on the path that did not run on the base.
    new: list[Text] = []
    # If `changed` was inlined, into how many functions that got dearer or cheaper by it. The path
    # leads through the one that changed most, and the numbers above are that one's, too.
    inlined_in: int = 0
    # If `changed` is not edited itself, the nearest function that is.
    edit: Text | None = None
    # What it added, less work that only moved here, and that as a share of the whole change.
    explains: int
    share: float
    # Of `edit`, or where `changed` makes the call, or else begins. Only ever a file of the head's
    # repository.
    file: Text | None = None
    line: int | None = None


class TouchedLine(Record):
    """A line that the diff added or changed, with what it cost on the head, callees included."""

    file: Text
    line: int
    instructions: int


class Stint(Record):
    """A thread works in one phase. Its ends are in instructions along the critical path."""

    start: int
    end: int
    phase: Text
    # The share of that time in which it does not wait.
    busy: float


class Timeline(Record):
    length: int
    # Threads and processes that follow each other share a list.
    threads: list[list[Stint]]


class LockWait(Record):
    """How long all threads waited for the locks that one function gave up, in instructions."""

    function: Text
    base: int
    head: int


class FunctionShare(Record):
    function: Text
    share: float


class ClockCause(Record):
    """Why a time moved although the instructions did not. The first two kinds are in seconds."""

    # instructions: none of the others. unknown: the misses were not simulated.
    kind: Literal[
        "waiting",
        "kernel",
        "system-calls",
        "page-faults",
        "cache-misses",
        "branch-misses",
        "instructions",
        "unknown",
    ]
    base: float
    head: float
    subject: Text = "compiler"
    functions: list[FunctionShare] = []

    @classmethod
    def of(cls, kind: str, base: float, head: float) -> Self:
        return cls.model_validate({"kind": kind, "base": base, "head": head})


class Explanation(Record):
    """Why one workload of a head differs from the base that it was measured beside."""

    # The base's sha, or else its label.
    against: Text
    # The most telling first.
    paths: list[GuiltyPath] = []
    lines: list[TouchedLine] = []
    locks: list[LockWait] = []
    timelines: dict[Literal["base", "head"], Timeline] = {}
    clock: list[ClockCause] = []
    # A unified diff of a text `output`, and whether it stops short of the end.
    output_diff: Text | None = None
    output_diff_is_cut: bool = False
