"""The counted runs of one case on one side: a draw for each seed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from phasewatch.core.errors import MeasurementError
from phasewatch.core.records import Note, Number
from phasewatch.core.results import Measurement, SeriesKey
from phasewatch.core.seeds import with_samples
from phasewatch.report.call_notes import CallNote
from phasewatch_workers.measure.engines.interface import Counts, RecordedCalls
from phasewatch_workers.measure.run.counted_runs import measurements_of
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.sides import Side

_OF_THE_HEAP = ("allocations", "allocated-bytes", "allocator-instructions", "peak-heap")
_OF_BYTES = ("allocated-bytes", "peak-heap")
# Each is stored with every commit, and a pool's chunks are among the most bytes.
_BLOCK_SIZES_KEPT = 32


@dataclass(eq=False)
class Draws:
    side: Side
    runnable: Runnable
    native_s: float | None
    # Of the first seed.
    counts: Counts
    cached: bool
    foreign: bool = False
    known_noise: Mapping[str, float] = field(default_factory=dict)
    error: MeasurementError | None = None
    # Whether the second seed is to record its calls, and then those.
    is_to_explain: bool = False
    calls: RecordedCalls | None = None
    why_no_calls: list[Note] = field(default_factory=list)
    _later: list[dict[SeriesKey, Number]] = field(default_factory=list)

    @property
    def seeds(self) -> int:
        return 1 + len(self._later)

    def with_seed(self, seed: int) -> Runnable:
        return replace(self.runnable, seed=seed, records_calls=self.is_to_explain and seed == 2)

    def add(self, counts: Counts) -> None:
        """Those of the next seed."""
        self.calls = counts.calls or self.calls
        self.why_no_calls += [n for n in counts.warnings if n.kind == CallNote.NO_CALLS.kind]
        found = measurements_of(self.runnable, counts, cached=False)
        self._later.append({each.key: each.value for each in found})

    def totals(self) -> list[Measurement]:
        return [each for each in self.measurements() if each.phase is None]

    def measurements(self) -> Iterator[Measurement]:
        repeats: dict[str, bool] = {}
        for first in measurements_of(self.runnable, self.counts, cached=self.cached):
            later = [draw[first.key] for draw in self._later if first.key in draw]
            # With a gap, the samples would no longer pair up with the other side's.
            samples = [first.value, *later] if len(later) == len(self._later) else [first.value]
            if first.phase is None:
                total = with_samples(first, samples, self.known_noise.get(first.metric))
                repeats[total.metric] = total.repeats
                yield total.model_copy(update=self._evidence(total.metric))
            elif later:
                # It then sums up its samples as its total does, and the phases still add up.
                like_total = {"repeats": repeats[first.metric]}
                yield with_samples(first, samples).model_copy(update=like_total)
            else:
                yield first

    def _evidence(self, metric: str) -> dict[str, object]:
        counts, allocators = self.counts, self.runnable.phases.allocators
        evidence: dict[str, object] = {"foreign": self.foreign, "chances": tuple(counts.chances)}
        if metric in _OF_THE_HEAP:
            evidence["unmatched"] = tuple(each for each in allocators if each in counts.unmatched)
        if metric in _OF_BYTES:
            blocks = sorted(counts.large_blocks.items(), key=lambda each: -each[0] * each[1])
            evidence["large_blocks"] = dict(blocks[:_BLOCK_SIZES_KEPT])
        return evidence
