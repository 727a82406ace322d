"""What can be asked of the counter, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class CountRequest:
    # Phase name to globs on demangled names. A function that matches two goes to the first.
    phases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Answer the program's clock calls with this count.
    clock: Literal["instructions", "allocations", "allocated-bytes"] | None = None
    # At 1000, a microsecond timer prints exact counts.
    ns_per_count: int = 1000
    # A compiler's own allocators. In "GLOB:N" the size is argument N: 1 by default, 0 if unknown.
    allocators: Sequence[str] = ()
    functions: bool = False
    heap: bool = False
    pages: bool = False
    # Log all counts at each reading of the clock, for readings.py.
    readings: bool = False


@dataclass(frozen=True)
class Tally:
    """None means unavailable or not asked for, never zero."""

    instructions: int
    allocations: int | None = None
    allocated_bytes: int | None = None
    allocator_instructions: int | None = None
    # For a phase, the highest live total while it was innermost.
    peak_heap_bytes: int | None = None


@dataclass(frozen=True)
class Counts:
    total: Tally
    # Empty if none was asked for; else every phase and "other", adding up to the total.
    phases: dict[str, Tally] = field(default_factory=dict)
    # Phase to glob to the sorted names of the matching functions that ran.
    matches: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    # Phase and allocator globs that matched no function that ran.
    unmatched: list[str] = field(default_factory=list)
    # Each function's own instructions, adding up to the total.
    functions: dict[str, int] = field(default_factory=dict)
    code_pages: int | None = None
    warnings: list[str] = field(default_factory=list)
    # The most threads that one process had over its life, its first included.
    threads: int = 1
