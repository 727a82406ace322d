"""Adding up the tool's reports. Each process appends lines to a file of its own:

    start                 a program begins, or goes on after a failed exec
    exec | end            all is reported, and the program is replaced or exits
    phase N A B C D E     instructions, allocations, bytes, allocator instructions, peak heap
    phase 0 A ... E NAME  the same for a phase that the program marked
    parts C J L A R       of that phase's instructions: collector, JIT, loader, allocator, realloc
    system-calls N        of that phase
    discount N            how many more instructions there are if each turn of a `rep` is one
    pauses C J            the longest collection and compilation
    asked CALLS BYTES     what the runtime's allocator was asked for
    collected BYTES       the runtime's heap can be read, and so much was taken from it
    own-code              phases have only their functions' own instructions
    function COUNT NAME   a function's own instructions
    match N NAME          a function that ran matches pattern N
    page N PATH           a code page of an executable ran
    allocator             this program has an allocator that the tool knows
    unsized NAME          the size argument of this allocator's clone cannot be found
    missized NAME         what this allocator was given as sizes cannot be sizes
    blocks SIZE COUNT     so many allocations had this large size
    own                   a file of the own paths was run or opened
    runtime NAME          the program has this runtime
    set TEXT              a setting that the runtime was given
    uses WHAT             `random-numbers` or the `clock`
    turns                 threads took turns
    open N                phase N was running at exit
    fault                 a signal handler caught a fault
    threads N             how many this process has had
    waited NS             a wait moved the clock on
    overflow              the clock passed 2**63 ns

Counts are those since the last `start`. laps.py and the *_report.py files have more lines.
"""

import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar, get_args

from phasewatch.core.errors import MeasurementError
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import Note
from phasewatch.core.results import OTHER_PHASE, RUNTIME_PARTS, RuntimeWork
from phasewatch_workers.measure.engines import report_files
from phasewatch_workers.measure.engines.counter import (
    call_report,
    laps,
    reach_report,
    schedule_report,
)
from phasewatch_workers.measure.engines.counter.patterns import GlobOption, patterns_of, phase_names
from phasewatch_workers.measure.engines.interface import Chance, CountRequest, Counts, Tally

MAX_NAMES = 2_000_000
MAX_MARKS = 200
MAX_SETTINGS = 32
RUNTIMES = ("GHC", "Go", "JVM", "Node", "OCaml", "Python")
# A small static helper, such as a launcher, should not cost a compiler its allocation counts.
MAX_SHARE_WITHOUT_ALLOCATOR = 0.01
_MAX_SHARE_WITHOUT_CALLS = 0.1

LOST_AT_EXEC = (
    "The command started a program that Valgrind could not run, so the count would be too low. "
    "Check that every program it starts is a 64-bit one."
)
CLOCK_OVERFLOW = "The counting clock overflowed. Lower `phases.ns_per_count`."

T = TypeVar("T")


def read_report(report_dir: Path, request: CountRequest) -> Counts:
    report = _Report(request)
    reader = report_files.LineReader(report_dir)
    names = report_files.list_files(report_dir, ".counts")
    processes: Mapping[str, Iterable[str]] = {name: reader.lines(name) for name in names}
    if request.stopwatch is not None:
        whole = {name: list(lines) for name, lines in processes.items()}
        processes = laps.timed_only(whole, request.stopwatch)
    for name, lines in processes.items():
        report.add_process(name, lines)
    return report.counts()


@dataclass
class _Sum:
    instructions: int = 0
    allocations: int = 0
    allocated_bytes: int = 0
    allocator_instructions: int = 0
    peak_heap_bytes: int = 0
    collector: int = 0
    jit: int = 0
    loader: int = 0
    allocator: int = 0
    realloc: int = 0
    system_calls: int = 0

    def add(self, other: "_Sum") -> None:
        for name, count in vars(other).items():
            combine = max if name == "peak_heap_bytes" else operator.add
            setattr(self, name, combine(getattr(self, name), count))

    def as_tally(self, has_allocator: bool, has_sizes: bool, has_heap: bool) -> Tally:
        return Tally(
            self.instructions,
            self.allocations if has_allocator else None,
            self.allocated_bytes if has_sizes else None,
            self.allocator_instructions if has_allocator else None,
            self.peak_heap_bytes if has_allocator and has_heap else None,
            runtime=RuntimeWork(**{part: getattr(self, part) for part in RUNTIME_PARTS}),
            system_calls=self.system_calls,
        )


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
        self.missized_allocator: str | None = None
        self.marks: dict[str, None] = {}
        self.large_blocks: defaultdict[int, int] = defaultdict(int)
        # The lines that say only that something happened.
        self.events: set[str] = set()
        # Each runtime's instructions.
        self.runtimes: defaultdict[str, int] = defaultdict(int)
        self.settings: dict[str, None] = {}
        self.calls = call_report.CallReport()
        self.reach = reach_report.ReachReport(request.reach_paths)
        self.steps = schedule_report.ScheduleReport(self.phase_names)
        self.threads = 1
        self.waited_ns = self.repeat_discount = 0
        self.instructions_without_allocator = self.instructions_without_bytes = 0
        self.last_phase = _Sum()
        self.pauses, self.asked = [0, 0], [0, 0]
        # Those from all kinds of heap, and those of them that are from a collected one.
        self.allocated_bytes = self.collected_bytes = 0

    def add_process(self, file_name: str, lines: Iterable[str]) -> None:
        last_event, at_start = None, _Sum()
        has_allocator, runtime, collected_bytes = False, None, None
        of_calls = call_report.KINDS if self.request.calls else ()
        for line in lines:
            kind, _, rest = line.partition(" ")
            if kind in of_calls and last_event == "start":
                self.calls.add(kind, rest)
            elif line == "start":
                if last_event == "start":
                    raise MeasurementError(report_files.UNFINISHED)
                last_event, at_start = line, replace(self.total)
                self.steps.start_program(file_name)
                has_allocator, runtime, collected_bytes = False, None, None
            elif last_event != "start":
                raise report_files.damaged("it has lines outside any process")
            elif line in ("exec", "end"):
                last_event = line
                self._end_program(at_start, has_allocator, runtime, collected_bytes)
            elif line == "allocator":
                has_allocator = True
            elif kind == "runtime" and rest in RUNTIMES:
                runtime = rest
            elif kind == "collected":
                collected_bytes = report_files.parse_count(rest)
            else:
                self._add_fact(kind, rest)
        if last_event != "end":
            raise MeasurementError(
                LOST_AT_EXEC if last_event == "exec" else report_files.UNFINISHED
            )

    def _end_program(
        self, at_start: _Sum, has_allocator: bool, runtime: str | None, collected_bytes: int | None
    ) -> None:
        self.calls.end_process()
        instructions = self.total.instructions - at_start.instructions
        if runtime:
            self.runtimes[runtime] += instructions
        if not has_allocator:
            self.instructions_without_allocator += instructions
        tallied_bytes = self.total.allocated_bytes - at_start.allocated_bytes
        # In a managed runtime, an allocator that the config names stands in for the heap.
        if collected_bytes is None or (runtime and has_allocator):
            self.allocated_bytes += tallied_bytes
            self.instructions_without_bytes += 0 if has_allocator else instructions
            return
        # D's and Python's are in the phases. The others call malloc only for their own needs.
        self.allocated_bytes += tallied_bytes if runtime in (None, "Python") else collected_bytes
        self.collected_bytes += collected_bytes

    def _add_fact(self, kind: str, rest: str) -> None:
        number, _, text = rest.partition(" ")
        match kind:
            case "function":
                self.functions[text] += report_files.parse_count(number)
            case "phase" if len(fields := text.split(" ", 5)) >= 5:
                counts = _Sum(*map(report_files.parse_count, fields[:5]))
                mark = "".join(fields[5:]).strip()
                name = mark or _numbered(self.phase_names, number)
                self.last_phase = self._phase(name, bool(mark))
                self.last_phase.add(counts)
                self.total.add(counts)
            case "parts" if len(fields := rest.split(" ")) == 5:
                counts = _Sum(0, 0, 0, 0, 0, *map(report_files.parse_count, fields))
                self.last_phase.add(counts)
                self.total.add(counts)
            case "system-calls":
                for each in (self.last_phase, self.total):
                    each.system_calls += report_files.parse_count(rest)
            case "discount":
                sign = -1 if rest.startswith("-") else 1
                self.repeat_discount += sign * report_files.parse_count(rest.removeprefix("-"))
            case _ if kind in schedule_report.KINDS:
                self.steps.add(kind, rest)
            case "pauses":
                longest = map(report_files.parse_count, (number, text))
                self.pauses = list(map(max, self.pauses, longest))
            case "asked":
                asked = map(report_files.parse_count, (number, text))
                self.asked = list(map(operator.add, self.asked, asked))
            case _ if kind in reach_report.KINDS:
                self.reach.add(kind, rest)
            case "match":
                self.matches.add((_numbered(self.patterns, number), text))
            case "page":
                self.pages.add(rest)
            case "open":
                self.open_phases.add(_numbered(self.phase_names, number))
            case "unsized":
                self.unsized_allocator = rest[:200]
            case "missized":
                self.missized_allocator = rest[:200]
            case "blocks":
                size_bytes, count = map(report_files.parse_count, (number, text))
                self.large_blocks[size_bytes] += count
            case "set":
                if len(self.settings) < MAX_SETTINGS:
                    self.settings[rest[:200]] = None
            case "uses" if rest in get_args(Chance):
                self.events.add(rest)
            case "fault" | "own" | "own-code" | "turns":
                self.events.add(kind)
            case "threads":
                self.threads = max(self.threads, report_files.parse_count(number))
            case "waited":
                self.waited_ns += report_files.parse_count(number)
            case "overflow":
                raise MeasurementError(CLOCK_OVERFLOW)
            case _:
                raise report_files.damaged("it has a line that the counter does not write")
        if sum(map(len, (self.functions, self.matches, self.pages, self.large_blocks))) > MAX_NAMES:
            raise report_files.damaged(f"it names over {MAX_NAMES:,} functions and pages")

    def _phase(self, name: str, is_mark: bool) -> _Sum:
        if is_mark and name != OTHER_PHASE and len(self.marks) < MAX_MARKS:
            self.marks[name := name[:100]] = None
            self.phases.setdefault(name, _Sum())
        return self.phases.get(name) or self.phases[OTHER_PHASE]

    def counts(self) -> Counts:
        request, instructions = self.request, self.total.instructions
        if instructions == 0:
            raise MeasurementError(report_files.NO_COUNT)
        if sum(self.functions.values()) != (instructions if request.functions else 0):
            raise report_files.damaged("its functions do not add up to its total")
        if sum(getattr(self.total, part) for part in RUNTIME_PARTS) > instructions:
            raise report_files.damaged("its runtime did more than the whole")
        has_allocator = (
            self.instructions_without_allocator <= instructions * MAX_SHARE_WITHOUT_ALLOCATOR
        )
        if not has_allocator and request.clock in ("allocations", "allocated-bytes"):
            raise MeasurementError(
                "The program has no allocator that the counter can find, so its timers cannot "
                "count allocations. Keep its symbols, or name its allocator."
            )
        named = [*request.phases, *self.marks]
        matches, unmatched = self._matches()
        # A collector frees without a call, so what is live cannot be told.
        has_heap = request.heap and not self._main_runtimes()
        has_sizes = self.missized_allocator is None and (
            self.instructions_without_bytes <= instructions * MAX_SHARE_WITHOUT_ALLOCATOR
        )
        total = self._total(has_allocator, has_sizes, has_heap)
        are_in_phases = self.allocated_bytes == self.total.allocated_bytes
        known = has_allocator, has_sizes and are_in_phases, has_heap
        metrics = [name for name, value in total.by_metric().items() if value is not None]
        # No call is seen to take the bytes of a heap that is only read.
        if has_sizes and self.collected_bytes > self.allocated_bytes * _MAX_SHARE_WITHOUT_CALLS:
            metrics.remove("allocated-bytes")
        phases = {
            name: self.phases[name].as_tally(*known)
            for name in ([*named, OTHER_PHASE] if named else [])
        }
        if schedule := self.schedule:
            total = schedule.with_path(total, None)
            # Without calls to follow, nothing tells in which phase the path is.
            if "own-code" not in self.events:
                phases = {name: schedule.with_path(each, name) for name, each in phases.items()}
        return Counts(
            total=total,
            phases=phases,
            matches=matches,
            unmatched=unmatched,
            functions=dict(self.functions),
            code_pages=len(self.pages) if request.pages else None,
            warnings=list(self._warnings(has_allocator)),
            threads=self.threads,
            marks=list(self.marks),
            used_own_paths="own" in self.events if request.own_paths else None,
            large_blocks=dict(self.large_blocks),
            chances=self._chances(),
            setup=self._setup(),
            runtimes=self._main_runtimes(),
            hides_bytes=not has_sizes and "Python" in self._main_runtimes(),
            hides_functions=self._hides_functions(),
            calls=self.calls.recorded(instructions, metrics) if request.calls else None,
            reach=self.reach.reached() if request.reach_paths else None,
            timeline=schedule.timeline if schedule else None,
            is_shared=bool(schedule and schedule.is_shared),
            repeat_discount=self.repeat_discount,
        )

    @cached_property
    def schedule(self) -> schedule_report.Schedule | None:
        """Threads that take no turns have no clocks of their own."""
        has_clocks = self.threads == 1 or "turns" in self.events
        is_whole = self.request.stopwatch is None
        return self.steps.schedule(self.request.cores) if has_clocks and is_whole else None

    def _total(self, has_allocator: bool, has_sizes: bool, has_heap: bool) -> Tally:
        total = self.total.as_tally(has_allocator, has_sizes, has_heap)
        largest = dict(zip(("collector", "jit"), self.pauses, strict=True))
        largest["allocator"] = self.total.realloc
        evidence = dict(zip(("allocator_calls", "allocator_bytes"), self.asked, strict=True))
        return replace(
            total,
            allocated_bytes=self.allocated_bytes if has_sizes else None,
            runtime=total.runtime
            and total.runtime.model_copy(
                update={"largest": {part: n for part, n in largest.items() if n}, **evidence}
            ),
        )

    def _main_runtimes(self) -> list[str]:
        least = self.total.instructions * MAX_SHARE_WITHOUT_ALLOCATOR
        return sorted(name for name, count in self.runtimes.items() if count > least)

    def _hides_functions(self) -> bool:
        is_asked = self.request.phases or self.request.calls
        if self.request.source_functions or not is_asked:
            return False
        return not {"Node", "Python"}.isdisjoint(self._main_runtimes())

    def _chances(self) -> list[Chance]:
        used = self.events | {"threads" if self.threads > 1 else ""}
        used.add("processes" if self.schedule and self.schedule.processes_overlap else "")
        # Their hash tables are seeded without a system call.
        used.add("random-numbers" if {"Go", "Python"} & {*self._main_runtimes()} else "")
        used.add("garbage-collector" if self._main_runtimes() else "")
        return [chance for chance in get_args(Chance) if chance in used]

    def _setup(self) -> list[str]:
        if self.request.seed is None:
            return []
        seeded = [each for each in self._chances() if each in ("random-numbers", "threads")]
        return [*seeded, *(self._main_runtimes() if self.settings else [])]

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
            # The file that has `main` or calls `exit` is meant to have the shutdown.
            if not all(
                glob.endswith(":*") and glob[-3:] != "::*" for glob in self.request.phases[name]
            ):
                yield NoteKind.OPEN_PHASE.note(name=name)
        # The JVM tries one out whenever it starts.
        if "fault" in self.events and "JVM" not in self.runtimes:
            yield NoteKind.CAUGHT_FAULT.note()
        if self.threads > 1 and "turns" not in self.events:
            yield NoteKind.THREADS.note()
        elif self.threads > 1 and not self.settings:
            yield NoteKind.TOOK_TURNS.note()
        if self.settings:
            names, settings = " and ".join(sorted(self.runtimes)), " ".join(self.settings)
            is_seeded = self.request.seed is not None
            kind = NoteKind.SET_TO_REPEAT if is_seeded else NoteKind.SET_TO_RUN
            yield kind.note(runtimes=names, settings=settings.replace("`", "'"))
        if "own-code" in self.events:
            yield NoteKind.OWN_CODE_ONLY.note()
        if self.missized_allocator is not None:
            yield NoteKind.MISSIZED_ALLOCATOR.note(name=self.missized_allocator)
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
