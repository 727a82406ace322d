"""When a command's processes would have run, had instructions been their only cost.

Each process reports its steps: so much passed, and then it forked, wrote to a pipe or waited.
Children and bytes are taken as they become ready, so the order in which they really came is no
part of the result.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count

EVENTS = ("fork", "write", "read", "wait", "wait-any", "end")


@dataclass(eq=False, slots=True)
class ProcessStep:
    # By the process's own critical path.
    start: int
    time: int
    instructions: int
    # What happens at its end. The channel is a pipe, or a child's id.
    event: str
    channel: int
    amount: int

    @property
    def cores(self) -> float:
        return self.instructions / self.time if self.time else 0


@dataclass(frozen=True, eq=False, slots=True)
class PlacedStep:
    step: ProcessStep
    start: float
    end: float
    # What it had to wait for.
    before: "PlacedStep | None" = field(repr=False)

    def chain(self) -> Iterator["PlacedStep"]:
        link: PlacedStep | None = self
        while link:
            yield link
            link = link.before


def replay(
    processes: Mapping[int, Sequence[ProcessStep]], cores: int | None, start: float = 0
) -> list[PlacedStep]:
    """In the order in which they end. More work than `cores` can do slows all of it alike."""
    return list(_Replay(processes, cores, start).run())


class _Replay:
    def __init__(
        self, processes: Mapping[int, Sequence[ProcessStep]], cores: int | None, start: float
    ) -> None:
        steps = [(pid, step) for pid, own in processes.items() for step in own]
        self._left = {pid: deque(own) for pid, own in processes.items() if own}
        self._unborn = {step.channel for _, step in steps if step.event == "fork"} & {*self._left}
        self._reapers = {step.channel: pid for pid, step in steps if step.event == "wait-any"}
        # A pipe that gave more than it got has a writer that we do not see.
        self._unread = Counter[int]()
        for _, step in steps:
            self._unread[step.channel] += {"write": 1, "read": -1}.get(step.event, 0) * step.amount
        self._stock = Counter[Hashable]()
        self._waiting = defaultdict[Hashable, deque[tuple[int, int]]](deque)
        self._running: list[tuple[float, int, int, float, PlacedStep | None]] = []
        self._cores, self._numbers = cores, count()
        # `progress` is how far each running process has got, and `busy` how many cores they want.
        self._now, self._progress, self._busy = start, 0.0, 0.0

    def run(self) -> Iterator[PlacedStep]:
        for pid in sorted(self._left.keys() - self._unborn):
            self._go_on(pid, None)
        while self._running:
            progress, _, pid, start, before = heappop(self._running)
            slowdown = max(1, self._busy / self._cores) if self._cores else 1
            self._now += (progress - self._progress) * slowdown
            step, self._progress = self._left[pid].popleft(), progress
            self._busy -= step.cores
            yield (placed := PlacedStep(step, start, self._now, before))
            self._after(pid, placed)
            # What all are waiting for has come in a way that we do not see.
            if not self._running and self._waiting:
                self._go_on(self._first_waiter(next(iter(self._waiting))), placed)

    def _go_on(self, pid: int, before: PlacedStep | None) -> None:
        if steps := self._left[pid]:
            self._busy += steps[0].cores
            entry = self._progress + steps[0].time, next(self._numbers), pid, self._now, before
            heappush(self._running, entry)

    def _after(self, pid: int, placed: PlacedStep) -> None:
        step = placed.step
        if step.event == "fork" and step.channel in self._unborn:
            self._unborn.remove(step.channel)
            self._go_on(step.channel, placed)
        elif step.event == "write":
            self._offer(("pipe", step.channel), step.amount, placed)
        if not self._left[pid]:
            self._offer(self._end_of(pid), 1, placed)
        elif (channel := self._awaited(step)) is None:
            self._go_on(pid, placed)
        else:
            self._waiting[channel].append((pid, step.amount))
            self._offer(channel, 0, placed)

    def _end_of(self, pid: int) -> Hashable:
        return ("children", self._reapers[pid]) if pid in self._reapers else ("child", pid)

    def _awaited(self, step: ProcessStep) -> Hashable | None:
        if step.event == "read" and self._unread[step.channel] >= 0:
            return "pipe", step.channel
        is_a_wait = step.event in ("wait", "wait-any") and step.channel in self._left
        return self._end_of(step.channel) if is_a_wait else None

    def _offer(self, channel: Hashable, amount: int, placed: PlacedStep) -> None:
        self._stock[channel] += amount
        while channel in self._waiting and self._waiting[channel][0][1] <= self._stock[channel]:
            self._go_on(self._first_waiter(channel), placed)

    def _first_waiter(self, channel: Hashable) -> int:
        pid, amount = self._waiting[channel].popleft()
        self._stock[channel] = max(0, self._stock[channel] - amount)
        if not self._waiting[channel]:
            del self._waiting[channel]
        return pid
