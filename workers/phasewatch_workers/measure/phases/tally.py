"""Adds up printed times by phase. Decimals keep the sums exactly what a person would get."""

from dataclasses import dataclass, field
from decimal import Decimal

from phasewatch_workers.measure.phases import model

ZERO = Decimal(0)
# The two clocks are read some instructions apart, so even a faked pair differs a little.
_CLOCK_SKEW = Decimal("0.01")


def plain(time: Decimal) -> float:
    """An int for a number that was printed without a fraction."""
    return int(time) if time.same_quantum(ZERO) else float(time)


def clocks_differ(wall: Decimal, cpu: Decimal, rounding: Decimal) -> bool:
    return abs(wall - cpu) > rounding + _CLOCK_SKEW * max(wall, cpu)


@dataclass
class _Phase:
    parent: str | None
    self_time: Decimal = ZERO
    inclusive: Decimal | None = None
    runs: int = 0
    each: list[float] = field(default_factory=list)


class PhaseTally:
    def __init__(self, fold: model.PhaseOf = str) -> None:
        self._fold = fold
        self._names = model.Names()
        self._phases: dict[str, _Phase] = {}

    def add(
        self,
        name: str,
        self_time: Decimal,
        inclusive: Decimal | None = None,
        parent: str | None = None,
    ) -> None:
        """Record one run. Rounding can make a self time negative, which counts as nothing."""
        name, parent = self._fold(name), parent and self._fold(parent)
        self._names.number(name)
        phase = self._phases.setdefault(name, _Phase(parent))
        self_time = max(self_time, ZERO)
        phase.self_time += self_time
        phase.runs += 1
        if phase.runs <= model.MAX_LISTED_RUNS:
            phase.each.append(plain(self_time))
        if inclusive is not None:
            # A run inside another of the same phase is already part of that one.
            phase.inclusive = (phase.inclusive or ZERO) + (ZERO if parent == name else inclusive)
        if parent not in (phase.parent, name):
            phase.parent = None

    @property
    def total(self) -> Decimal:
        return sum((phase.self_time for phase in self._phases.values()), ZERO)

    def phases(self) -> dict[str, model.PhaseTime]:
        phases = {
            name: model.PhaseTime(
                plain(phase.self_time),
                phase.runs,
                tuple(phase.each) if phase.runs <= model.MAX_LISTED_RUNS else (),
                None if phase.inclusive is None else plain(phase.inclusive),
                None if phase.parent == name else phase.parent,
            )
            for name, phase in self._phases.items()
        }
        return model.slowest_first(phases)


class TimeTable:
    """Rows of several columns, summed by name, as the file itself groups them."""

    def __init__(self, names: model.Names) -> None:
        # All tables of a file share `names`, so that its limit bounds them together.
        self._names = names
        self._key = names.number(str(len(names.numbers)))
        self.rows: dict[str, dict[str, Decimal]] = {}

    def add(self, name: str, **columns: Decimal) -> None:
        self._names.number(f"{self._key} {name}")
        row = self.rows.setdefault(name, {})
        for column, time in {**columns, "runs": Decimal(1)}.items():
            row[column] = row.get(column, ZERO) + time

    def as_json(self) -> dict[str, dict[str, float]]:
        return {
            name: {column: plain(time) for column, time in row.items()}
            for name, row in self.rows.items()
        }
