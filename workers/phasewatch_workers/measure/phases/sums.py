"""One metric by phase, added up over the reports of a traced run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from phasewatch.core.metrics import METRICS
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import NoteField, Number
from phasewatch.core.results import OTHER_PHASE
from phasewatch_workers.measure.phases.model import MAX_LISTED_RUNS, NS_PER_UNIT, Timing

MAX_PHASES = 10_000
_MAX_NAME_LENGTH = 500

# A phase's name, its value, and each run's value or nothing where there were too many.
Share = tuple[str, Number, Sequence[Number]]


@dataclass
class Traced:
    metric: str
    phases: dict[str, Number] = field(default_factory=dict)
    # Each run's share, for a phase that ran a few times.
    runs: dict[str, list[Number]] = field(default_factory=dict)
    warnings: list[NoteField] = field(default_factory=list)
    # Set only where no untraced run gives it.
    total: int | None = None

    def add(self, name: str, value: Number) -> None:
        before = self.phases.get(name, 0)
        self.phases[name] = before + value if METRICS[self.metric].adds_up else max(before, value)


def as_printed(metric: str, timings: Sequence[Timing], ns_per_result: int) -> Traced:
    def converted(value: float, timing: Timing) -> Number:
        result = value * NS_PER_UNIT[timing.unit] / ns_per_result
        return result if metric == "wall" else round(result)

    shares = (
        (name, converted(phase.self_time, timing), [converted(run, timing) for run in phase.each])
        for timing in timings
        for name, phase in timing.phases.items()
    )
    return summed(metric, shares, timings)


def summed(metric: str, shares: Iterable[Share], timings: Sequence[Timing]) -> Traced:
    traced = Traced(metric, warnings=[each for timing in timings for each in timing.warnings])
    for full_name, value, each in shares:
        name = full_name[:_MAX_NAME_LENGTH] or "(unnamed)"
        traced.add(name, value)
        # Padding keeps a list that is known to be incomplete from passing for the whole.
        runs = [*traced.runs.get(name, []), *(each or [0] * (MAX_LISTED_RUNS + 1))]
        traced.runs[name] = runs[: MAX_LISTED_RUNS + 1]
    if len(traced.phases) > MAX_PHASES:
        for name in sorted(traced.phases, key=traced.phases.__getitem__)[:-MAX_PHASES]:
            traced.add(OTHER_PHASE, traced.phases.pop(name))
        traced.warnings.append(NoteKind.TOO_MANY_PHASES.note(limit=MAX_PHASES))
    traced.runs = {
        name: runs
        for name, runs in traced.runs.items()
        if name in traced.phases and name != OTHER_PHASE and 1 < len(runs) <= MAX_LISTED_RUNS
    }
    return traced
