"""An engine is what counts: what it can do, what it is asked, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from phasewatch.core.calls.findings import Timeline
from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.config.harnesses import StopwatchRule
from phasewatch.core.config.toolchains import Toolchain
from phasewatch.core.profiles import Profile
from phasewatch.core.records import Note, NoteField
from phasewatch.core.results import RuntimeWork
from phasewatch.frozen import frozen

Clock = Literal["instructions", "allocations", "allocated-bytes"]
# What a program can use that makes one run differ from the next.
Chance = Literal["random-numbers", "threads", "processes", "clock", "garbage-collector"]


@frozen
class Abilities:
    metrics: frozenset[str]
    # The formats of the compilers' timers whose clock it can answer with counts. None: all.
    timer_formats: tuple[str, ...] | None = ()
    # Whether it knows which function runs, for phases, allocators, profiles and calls.
    sees_functions: bool = False
    # Whether it logs all counts at each reading of the clock, so that one run splits them all.
    logs_readings: bool = False
    native_speed: bool = False
    repeats: bool = True

    def answers(self, timers: Toolchain) -> bool:
        # A file in no stated format is taken for a trace.
        format = timers.format or ("chrome-trace" if timers.report == "trace" else None)
        return self.timer_formats is None or format in self.timer_formats


@frozen
class CountRequest:
    # Phase name to globs on demangled names. A function that matches two goes to the first.
    phases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Answer the program's clock calls with this count.
    clock: Clock | None = None
    # At 1000, a microsecond timer prints exact counts.
    ns_per_count: int = 1000
    # A compiler's own allocators. In "GLOB:N" the size is argument N: 1 by default, 0 if unknown.
    allocators: Sequence[str] = ()
    functions: bool = False
    heap: bool = False
    # Whether the allocated bytes are worth a run of their own, where they need one.
    sizes: bool = False
    pages: bool = False
    # Log all counts at each reading of the clock, for readings.py.
    readings: bool = False
    # The wanted metrics that are not measured by default.
    metrics: Sequence[str] = ()
    # Makes the run repeat: it fixes random numbers, the threads' turns and a runtime's settings.
    seed: int | None = None
    # With a seed: each instruction takes so many nanoseconds, even in a program with one thread.
    clock_pace: int | None = None
    # How many cores the program sees, and may use at once. None: the machine's, and any number.
    cores: int | None = None
    # Files and folders, as the program sees them. The answer says whether it used any file there.
    own_paths: Sequence[str] = ()
    # Folders. The answer says which code there ran, and which files there were opened.
    reach_paths: Sequence[str] = ()
    # Have an interpreter show its functions to `phases`, even if that changes the total.
    source_functions: bool = False
    # Record who calls whom.
    calls: bool = False
    # With that, count the code of the programs and libraries in this folder by address.
    lines_path: str | None = None
    # Turn a runtime's JIT off, so that the same work always costs the same.
    interpreted: bool = False
    # Count only while a benchmark's harness times, as these or the program itself tell.
    stopwatch: Sequence[StopwatchRule] | None = None
    # Have the simulator say what each function's misses cost.
    stalls: bool = False


class Stretch(NamedTuple):
    """Instructions that ran together. Functions go by their place in the call graph."""

    function: int
    # What the last instruction called, or the latest of them.
    called: int | None
    # As linked.
    start: int
    # A hexadecimal digit for each instruction.
    lengths: str
    runs: int
    called_instructions: int


@frozen
class RecordedCalls:
    tree: Profile
    graph: CallGraph
    # By the path of the program or library. The very cheapest stretches are left out.
    code: dict[str, list[Stretch]] = field(default_factory=dict)
    # By the function that gave a lock up, how long other threads had waited for it.
    lock_waits: dict[str, int] = field(default_factory=dict)

    @property
    def profile(self) -> Profile:
        return self.tree.model_copy(update={"graph": self.graph})


class EnteredFunction(NamedTuple):
    """One that an interpreter ran. A Java method has no file or line, and its full name."""

    file: str
    line: int
    name: str


@frozen
class Reach:
    # By program or library, the ranges that ran: "START+SIZE,...", in hexadecimal and as linked.
    # They stay text, since there are many and few jobs look at them.
    code: dict[str, str] = field(default_factory=dict)
    # Python and Node show theirs only in a run with `source_functions`.
    entered: list[EnteredFunction] = field(default_factory=list)
    opened: list[str] = field(default_factory=list)


@frozen
class Tally:
    """None means unavailable or not asked for, never zero."""

    instructions: int
    allocations: int | None = None
    allocated_bytes: int | None = None
    allocator_instructions: int | None = None
    # For a phase, the highest live total while it was innermost.
    peak_heap_bytes: int | None = None
    # Any other metric, by its name.
    more: dict[str, int] = field(default_factory=dict)
    # The runtime's part of the instructions.
    runtime: RuntimeWork | None = None
    system_calls: int | None = None
    # Its instructions on the critical path, and the runtime's part of those.
    path: int | None = None
    path_runtime: RuntimeWork | None = None

    def by_metric(self) -> dict[str, int | None]:
        return {
            "instructions": self.instructions,
            "critical-path": self.path,
            "system-calls": self.system_calls,
            "allocations": self.allocations,
            "allocated-bytes": self.allocated_bytes,
            "allocator-instructions": self.allocator_instructions,
            "peak-heap": self.peak_heap_bytes,
            **self.more,
        }


@frozen
class Counts:
    total: Tally
    # Empty if none was asked for or marked; else every phase and "other", adding up to the total.
    phases: dict[str, Tally] = field(default_factory=dict)
    # Phase to glob to the sorted names of the matching functions that ran.
    matches: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    # Phase and allocator globs that matched no function that ran.
    unmatched: list[str] = field(default_factory=list)
    # Each function's own instructions, adding up to the total.
    functions: dict[str, int] = field(default_factory=dict)
    code_pages: int | None = None
    warnings: list[NoteField] = field(default_factory=list)
    # The most threads that one process had over its life, its first included.
    threads: int = 1
    # Whether it ran or read a file of `own_paths`. None: the engine cannot tell.
    used_own_paths: bool | None = None
    # How many allocations had each size, for those of 32 KiB or more.
    large_blocks: dict[int, int] = field(default_factory=dict)
    # What the program used that can make its counts vary.
    chances: list[Chance] = field(default_factory=list)
    # What the seed changed for this program, such as "random-numbers", "threads" or "Python".
    setup: list[str] = field(default_factory=list)
    # The managed runtimes that had a real share of the work.
    runtimes: list[str] = field(default_factory=list)
    # The phases that the program marked itself.
    marks: list[str] = field(default_factory=list)
    # Python's allocated bytes need a run of their own, with `source_functions`.
    hides_bytes: bool = False
    # The phases or calls need a run of their own, with `source_functions`.
    hides_functions: bool = False
    # None where they were not asked for, or cannot be followed.
    calls: RecordedCalls | None = None
    # None: it was not asked for, or the engine cannot tell.
    reach: Reach | None = None
    timeline: Timeline | None = None
    # Whether more than one thread or process works.
    is_shared: bool = False
    # How many more instructions cachegrind counts, for which each turn of a `rep` is one.
    repeat_discount: int = 0
    # By the kind of miss and the function, the cycles that the simulator puts down to it.
    stalls: dict[str, dict[str, int]] = field(default_factory=dict)


class Engine(Protocol):
    @property
    def abilities(self) -> Abilities: ...
    @property
    def fingerprint(self) -> str:
        """How it counts, which is part of the testbed. A new build must not change it."""

    @property
    def directory(self) -> Path:
        """What was built. It is mounted for each run, and its name is a cache key."""

    @property
    def folders(self) -> tuple[Path, ...]:
        """What else it needs, at their own paths."""

    @property
    def note(self) -> Note | None:
        """What it lacks on this machine."""

    def wrap(
        self, argv: Sequence[str], request: CountRequest, *, directory: str, report_dir: str
    ) -> tuple[list[str], dict[str, str]]:
        """The command and extra environment. Both paths are as the counted process sees them."""

    def read(self, report_dir: Path, request: CountRequest) -> Counts:
        """The sum over every command and process that reported to `report_dir`."""

    def log(self, report_dir: Path) -> str:
        """Its own messages, to explain a failure."""


def versioned(fingerprint: str, counting_version: int) -> str:
    return fingerprint if counting_version == 1 else f"{fingerprint} v{counting_version}"
