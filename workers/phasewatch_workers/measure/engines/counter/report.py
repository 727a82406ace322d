"""Adding up the tool's reports. Each process appends lines to a file of its own:

    start                 a program begins, or goes on after a failed exec
    exec | end            all is reported, and the program is replaced or exits
    phase N A B C D E     instructions, allocations, bytes, allocator instructions, peak heap
    function COUNT NAME   a function's own instructions
    match N NAME          a function that ran matches pattern N
    page N PATH           a code page of an executable ran
    allocator             this program has an allocator that the tool knows
    unsized NAME          the size argument of this allocator's clone cannot be found
    open N                phase N was running at exit
    fault                 a signal handler caught a fault
    threads N             how many this process has had
    waited NS             a wait moved the clock on
    overflow              the clock passed 2**63 ns

Counts are those since the last `start`.
"""

import operator
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from phasewatch.core.config.phases import split_allocator
from phasewatch.core.errors import InputError, MeasurementError
from phasewatch.core.records import Note
from phasewatch.core.results import OTHER_PHASE
from phasewatch.report.notes import NoteKind
from phasewatch_workers.measure.engines import report_files
from phasewatch_workers.measure.engines.interface import CountRequest, Counts, Tally

MAX_NAMES = 2_000_000
# A small static helper, such as a launcher, should not cost a compiler its allocation counts.
MAX_SHARE_WITHOUT_ALLOCATOR = 0.01

LOST_AT_EXEC = (
    "The command started a program that Valgrind could not run, so the count would be too low. "
    "Check that every program it starts is a 64-bit one."
)
CLOCK_OVERFLOW = "The counting clock overflowed. Lower `phases.ns_per_count`."

T = TypeVar("T")


@dataclass(frozen=True)
class GlobOption:
    text: str  # as the user wrote it
    phase: str | None  # None for an allocator
    option: str


def phase_names(request: CountRequest) -> list[str]:
    """A phase's place in this list is its number."""
    return [OTHER_PHASE, *(name for name in request.phases if name != OTHER_PHASE)]


def patterns_of(request: CountRequest) -> list[GlobOption]:
    numbers = {name: number for number, name in enumerate(phase_names(request))}
    return [
        *(
            GlobOption(glob, name, f"--phase={numbers[name]}:{_as_argument(glob)}")
            for name, globs in request.phases.items()
            for glob in globs
        ),
        *(_allocator_pattern(text) for text in request.allocators),
    ]


def _allocator_pattern(text: str) -> GlobOption:
    try:
        glob, size_argument = split_allocator(text)
    except ValueError as error:
        raise InputError(error) from None
    return GlobOption(text, None, f"--allocator={size_argument}:{_as_argument(glob)}")


def _as_argument(glob: str) -> str:
    # A command line cannot hold these. No name holds them, or a control character either.
    return re.sub("[\0\ud800-\udfff]", "\x01", glob)


def read_report(report_dir: Path, request: CountRequest) -> Counts:
    report = _Report(request)
    reader = report_files.LineReader(report_dir)
    for name in report_files.list_files(report_dir, ".counts"):
        report.add_process(reader.lines(name))
    return report.counts()


@dataclass
class _Sum:
    instructions: int = 0
    allocations: int = 0
    allocated_bytes: int = 0
    allocator_instructions: int = 0
    peak_heap_bytes: int = 0

    def add(self, other: "_Sum") -> None:
        for name, count in vars(other).items():
            combine = max if name == "peak_heap_bytes" else operator.add
            setattr(self, name, combine(getattr(self, name), count))

    def as_tally(self, has_allocator: bool, has_heap: bool) -> Tally:
        *sums, peak = vars(self).values()
        return Tally(*sums, *[peak] * has_heap) if has_allocator else Tally(self.instructions)


class _Report:
    def __init__(self, request: CountRequest) -> None:
        self.request = request
        self.patterns = patterns_of(request)
        self.phase_names = phase_names(request)
        self.total = _Sum()
        self.phases = {name: _Sum() for name in self.phase_names}
        self.functions: defaultdict[str, int] = defaultdict(int)
        self.matches: set[tuple[GlobOption, str]] = set()
        self.pages: set[str] = set()
        self.open_phases: set[str] = set()
        self.unsized_allocator: str | None = None
        self.caught_a_fault = False
        self.threads = 1
        self.waited_ns = 0
        self.instructions_without_allocator = 0

    def add_process(self, lines: Iterable[str]) -> None:
        last_event = None
        has_allocator = False
        instructions_at_start = 0
        for line in lines:
            if line == "start":
                if last_event == "start":
                    raise MeasurementError(report_files.UNFINISHED)
                last_event, has_allocator = line, False
                instructions_at_start = self.total.instructions
            elif last_event != "start":
                raise report_files.damaged("it has lines outside any process")
            elif line in ("exec", "end"):
                last_event = line
                if not has_allocator:
                    unseen = self.total.instructions - instructions_at_start
                    self.instructions_without_allocator += unseen
            elif line == "allocator":
                has_allocator = True
            else:
                self._add_fact(line)
        if last_event != "end":
            raise MeasurementError(
                LOST_AT_EXEC if last_event == "exec" else report_files.UNFINISHED
            )

    def _add_fact(self, line: str) -> None:
        kind, _, rest = line.partition(" ")
        number, _, text = rest.partition(" ")
        match kind:
            case "function":
                self.functions[text] += report_files.parse_count(number)
            case "phase" if text.count(" ") == 4:
                counts = _Sum(*map(report_files.parse_count, text.split(" ")))
                self.phases[_numbered(self.phase_names, number)].add(counts)
                self.total.add(counts)
            case "match":
                self.matches.add((_numbered(self.patterns, number), text))
            case "page":
                self.pages.add(rest)
            case "open":
                self.open_phases.add(_numbered(self.phase_names, number))
            case "unsized":
                self.unsized_allocator = rest[:200]
            case "fault":
                self.caught_a_fault = True
            case "threads":
                self.threads = max(self.threads, report_files.parse_count(number))
            case "waited":
                self.waited_ns += report_files.parse_count(number)
            case "overflow":
                raise MeasurementError(CLOCK_OVERFLOW)
            case _:
                raise report_files.damaged("it has a line that the counter does not write")
        if len(self.functions) + len(self.matches) + len(self.pages) > MAX_NAMES:
            raise report_files.damaged(f"it names over {MAX_NAMES:,} functions and pages")

    def counts(self) -> Counts:
        request, instructions = self.request, self.total.instructions
        if instructions == 0:
            raise MeasurementError(report_files.NO_COUNT)
        if sum(self.functions.values()) != (instructions if request.functions else 0):
            raise report_files.damaged("its functions do not add up to its total")
        has_allocator = (
            self.instructions_without_allocator <= instructions * MAX_SHARE_WITHOUT_ALLOCATOR
        )
        if not has_allocator and request.clock in ("allocations", "allocated-bytes"):
            raise MeasurementError(
                "The program has no allocator that the counter can find, so its timers cannot "
                "count allocations. Keep its symbols, or name its allocator."
            )
        shown_phases = dict.fromkeys([*request.phases, OTHER_PHASE] if request.phases else [])
        matches, unmatched = self._matches()
        return Counts(
            total=self.total.as_tally(has_allocator, request.heap),
            phases={
                name: self.phases[name].as_tally(has_allocator, request.heap)
                for name in shown_phases
            },
            matches=matches,
            unmatched=unmatched,
            functions=dict(self.functions),
            code_pages=len(self.pages) if request.pages else None,
            warnings=list(self._warnings(has_allocator)),
            threads=self.threads,
        )

    def _matches(self) -> tuple[dict[str, dict[str, list[str]]], list[str]]:
        names: dict[GlobOption, list[str]] = {pattern: [] for pattern in self.patterns}
        for pattern, name in self.matches:
            names[pattern].append(name)
        matches: dict[str, dict[str, list[str]]] = {name: {} for name in self.request.phases}
        for pattern, found in names.items():
            if pattern.phase is not None:
                matches[pattern.phase][pattern.text] = sorted(found)
        unmatched = dict.fromkeys(pattern.text for pattern, found in names.items() if not found)
        return matches, list(unmatched)

    def _warnings(self, has_allocator: bool) -> Iterator[Note]:
        for name in filter(self.open_phases.__contains__, self.phase_names):
            yield NoteKind.OPEN_PHASE.note(name=name)
        if self.caught_a_fault:
            yield NoteKind.CAUGHT_FAULT.note()
        if self.threads > 1:
            yield NoteKind.THREADS.note()
        if self.waited_ns:
            yield NoteKind.WAITED.note(counts=self.waited_ns // self.request.ns_per_count)
        if self.unsized_allocator is not None:
            yield NoteKind.UNSIZED_ALLOCATOR.note(name=self.unsized_allocator)
        if has_allocator and self.instructions_without_allocator:
            yield NoteKind.HELPER_WITHOUT_ALLOCATOR.note()


def _numbered(items: Sequence[T], number: str) -> T:
    index = report_files.parse_count(number)
    if index >= len(items):
        raise report_files.damaged("it names a phase or a pattern that was not asked for")
    return items[index]
