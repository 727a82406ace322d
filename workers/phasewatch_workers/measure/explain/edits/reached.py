"""All that the runs of one build have reached."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate

from phasewatch_workers.measure.engines.interface import EnteredFunction, Reach

_SHORT_INSTRUCTION_BYTES = 3


class CodeThatRan:
    def __init__(self, ranges: Iterable[str]) -> None:
        self._starts, self._ends = list[int](), list[int]()
        for start, size in sorted([int(n, 16) for n in each.split("+")] for each in ranges):
            if self._ends and start <= self._ends[-1]:
                self._ends[-1] = max(self._ends[-1], start + size)
            else:
                self._starts.append(start)
                self._ends.append(start + size)
        sizes = (end - start for start, end in zip(self._starts, self._ends, strict=True))
        self._bytes_up_to = list(accumulate(sizes, initial=0))

    def bytes_within(self, start: int, size: int) -> int:
        return self._bytes_before(start + size) - self._bytes_before(start)

    def spread(self, most: int) -> list[int]:
        """Addresses all over it, as many as it has instructions if `most` allows."""
        step = max(_SHORT_INSTRUCTION_BYTES, self._bytes_up_to[-1] // most + 1)
        ranges = zip(self._starts, self._ends, self._bytes_up_to, strict=False)
        return [at for start, end, done in ranges for at in range(start + -done % step, end, step)]

    def _bytes_before(self, address: int) -> int:
        count = bisect_right(self._starts, address)
        return self._bytes_up_to[count] - max(0, self._ends[count - 1] - address) if count else 0


@dataclass
class Reached:
    # By program, its ranges as the engine spells them.
    ranges: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    entered: set[EnteredFunction] = field(default_factory=set)
    opened: set[str] = field(default_factory=set)
    # Each function's own, under the first seed.
    instructions: Counter[str] = field(default_factory=Counter)

    def add(self, reach: Reach) -> None:
        for program, ranges in reach.code.items():
            self.ranges[program].update(ranges.split(","))
        self.entered.update(reach.entered)
        self.opened.update(reach.opened)
