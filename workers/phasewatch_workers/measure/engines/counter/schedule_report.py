"""The lines of a report that give the critical path. Times are in instructions:

share PHASE PART N               so much of the path since the last shares was in that phase
step EVENT TIME WORK CHANNEL N   the program had got so far, and then did as in replay.py
more N                           the last step moved so many more bytes
lane WORK WIDTH BUSY PHASE ...   a thread: for each slice of that width, a percentage and a phase
mark PHASE NAME                  the number of a phase that the program marked
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from heapq import nlargest
from itertools import groupby

from phasewatch.core.calls.findings import Stint, Timeline
from phasewatch.core.errors import MeasurementError
from phasewatch.core.results import OTHER_PHASE, RUNTIME_PARTS, RuntimePart
from phasewatch.frozen import frozen
from phasewatch_workers.measure.engines.counter.replay import (
    EVENTS,
    PlacedStep,
    ProcessStep,
    replay,
)
from phasewatch_workers.measure.engines.interface import Tally
from phasewatch_workers.measure.engines.report_files import damaged, parse_count, parse_counts

KINDS = frozenset({"share", "step", "more", "lane", "mark"})
MAX_RECORDS = 2_000_000
# In the counter's order. The last is `realloc`.
_PARTS: tuple[RuntimePart | None, ...] = (
    None,
    "collector",
    "jit",
    "loader",
    "allocator",
    "allocator",
)
# Of all the work. With less outside the busiest thread, only that one works.
_SHARE_OF_A_HELPER = 0.01
_COLUMNS, _ROWS, _LANES_DRAWN = 200, 32, 1000


@dataclass(eq=False)
class _Program:
    named: Mapping[int, str]
    marks: dict[int, str] = field(default_factory=dict)
    time: int = 0
    instructions: int = 0

    def phase(self, number: int) -> str:
        return self.marks.get(number) or self.named.get(number, OTHER_PHASE)


@frozen(eq=False)
class _Lane:
    program: _Program
    work: int
    width: int
    slices: Sequence[int]

    def at(self, time: float) -> tuple[str, float] | None:
        place = 2 * int(time // self.width)
        if place + 1 >= len(self.slices) or not self.slices[place]:
            return None
        phase = self.program.phase(self.slices[place + 1])
        return phase, min(1, math.ceil(self.slices[place] / 25) / 4)


@frozen
class Schedule:
    # The critical path by phase, and within it by the runtime's part. None is the program's own.
    shares: Counter[tuple[str, RuntimePart | None]]
    timeline: Timeline
    # Whether more than one thread or process works.
    is_shared: bool
    processes_overlap: bool

    def with_path(self, tally: Tally, phase: str | None) -> Tally:
        """For the total, or else for that phase. The path has the luck that its run has."""
        parts = Counter[RuntimePart | None]()
        for (name, part), instructions in self.shares.items():
            parts[part] += instructions if phase in (None, name) else 0
        update = {str(part): parts[part] for part in RUNTIME_PARTS}
        runtime = tally.runtime and tally.runtime.model_copy(update=update)
        return replace(tally, path=parts.total(), path_runtime=runtime)


class ScheduleReport:
    """Commands run one after another, and each has processes of its own."""

    def __init__(self, phases: Sequence[str]) -> None:
        self._phases = dict(enumerate(phases))
        self._commands = defaultdict[str, defaultdict[int, list[ProcessStep]]](
            lambda: defaultdict(list)
        )
        self._origins: dict[ProcessStep, tuple[_Program, Counter[tuple[int, int]]]] = {}
        self._lanes: list[_Lane] = []
        self._records = 0

    def start_program(self, file_name: str) -> None:
        command, _, pid = file_name.removesuffix(".counts").rpartition(".")
        self._steps = self._commands[command][int(pid) if pid.isascii() and pid.isdigit() else 0]
        self._program, self._shares = _Program(self._phases), Counter[tuple[int, int]]()

    def add(self, kind: str, rest: str) -> None:
        self._records += 1
        if self._records > MAX_RECORDS:
            raise MeasurementError(f"The processes left over {MAX_RECORDS:,} records of waits.")
        program, (first, _, others) = self._program, rest.partition(" ")
        match kind:
            case "share":
                phase, part, instructions = parse_counts(rest, 3)
                self._shares[phase, part % len(_PARTS)] += instructions
            case "step" if first in EVENTS:
                self._add_step(first, *parse_counts(others, 4))
            case "more" if self._steps:
                self._steps[-1].amount += parse_count(rest)
            case "lane" if len(numbers := parse_counts(rest)) > 2 and numbers[1]:
                self._lanes.append(_Lane(program, numbers[0], numbers[1], numbers[2:]))
            case "mark":
                program.marks[parse_count(first)] = others.strip()[:100]
            case _:
                raise damaged("a record of waits is not as the counter writes it")

    def _add_step(self, event: str, time: int, work: int, channel: int, amount: int) -> None:
        program = self._program
        passed, done = time - program.time, work - program.instructions
        if min(passed, done) < 0:
            raise damaged("its time runs backwards")
        self._steps.append(step := ProcessStep(program.time, passed, done, event, channel, amount))
        program.time, program.instructions = time, work
        # A step without shares is covered by the next ones.
        self._origins[step] = program, self._shares
        if self._shares:
            self._shares = Counter()

    def schedule(self, cores: int | None) -> Schedule | None:
        placed, shares = list[PlacedStep](), defaultdict[tuple[str, RuntimePart | None], float](int)
        for _, processes in sorted(self._commands.items()):
            placed += (own := replay(processes, cores, placed[-1].end if placed else 0))
            for link in own[-1].chain() if own else ():
                for key, share in self._mix_of(link.step):
                    shares[key] += share * (link.end - link.start)
        if not (placed and placed[-1].end):
            return None
        works, length = [lane.work for lane in self._lanes], placed[-1].end
        is_shared = sum(works) - max(works, default=0) > _SHARE_OF_A_HELPER * sum(works)
        return Schedule(
            Counter({key: round(share) for key, share in shares.items()}),
            self._timeline(placed),
            is_shared,
            sum(each.end - each.start for each in placed) > length * (1 + _SHARE_OF_A_HELPER),
        )

    def _mix_of(self, step: ProcessStep) -> Iterator[tuple[tuple[str, RuntimePart | None], float]]:
        program, shares = self._origins[step]
        whole = shares.total()
        for (phase, part), share in shares.items() if whole else [((0, 0), 1)]:
            yield (program.phase(phase), _PARTS[part]), share / (whole or 1)

    def _timeline(self, placed: Sequence[PlacedStep]) -> Timeline:
        lanes, width = defaultdict[_Program, list[_Lane]](list), placed[-1].end / _COLUMNS
        for lane in nlargest(_LANES_DRAWN, self._lanes, key=lambda each: each.work):
            lanes[lane.program].append(lane)
        cells = defaultdict[_Lane, dict[int, tuple[str, float]]](dict)
        for each in placed:
            step, own = each.step, lanes[self._origins[each.step][0]]
            for column in range(round(each.start / width), round(each.end / width)) if own else ():
                passed = ((column + 0.5) * width - each.start) / (each.end - each.start)
                for lane in own:
                    if cell := lane.at(step.start + max(0, passed) * step.time):
                        cells[lane][column] = cell
        # Threads that follow each other share a row.
        rows: list[dict[int, tuple[str, float]]] = []
        for own_cells in sorted(cells.values(), key=min):
            if row := next((row for row in rows if max(row) < min(own_cells)), None):
                row.update(own_cells)
            else:
                rows.append(own_cells)
        threads = [list(_stints(row, width)) for row in rows[:_ROWS]]
        return Timeline(length=round(placed[-1].end), threads=threads)


def _stints(cells: dict[int, tuple[str, float]], width: float) -> Iterator[Stint]:
    for cell, group in groupby(range(_COLUMNS), cells.get):
        if cell and (columns := list(group)):
            start, end = round(columns[0] * width), round((columns[-1] + 1) * width)
            yield Stint(start=start, end=end, phase=cell[0], busy=cell[1])
