"""Why a difference between two sound numbers may still say nothing about the change."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from phasewatch.core.metrics import margin_of
from phasewatch.core.profiles import without_parameters
from phasewatch.core.records import Number
from phasewatch.core.results import (
    BY_FUNCTION,
    EVIDENCE,
    OTHER_PHASE,
    Measurement,
    RevisionResult,
    SeriesKey,
    WorkloadDetails,
)
from phasewatch.core.runtime.luck import differ_by_a_collection

# How closely the gain of `other` must match a phase's loss, to clear the remaining phases.
_ACCOUNTED_FOR = 0.1
# Of the whole. A collector that costs this much more may be unlucky, but it is not unchanged.
_MUCH_LUCK = 0.15
# A JIT that has worked more or less has made other code, which may cost this share of that.
_JITS_SWAY = 0.2

# Two changes are about the same if neither is over so many times the other.
_ABOUT = 2
# Of the whole. Two runs of an interpreter differ by so much in what they change.
_BETWEEN_RUNS = 0.005


class Doubt(StrEnum):
    FOREIGN_CODE = "foreign-code"
    ONE_SIDED_PATTERN = "one-sided-pattern"
    POOL_CHUNK = "pool-chunk"
    ONE_COLLECTION = "one-collection"
    JIT_LUCK = "jit-luck"
    UNCONFIRMED = "unconfirmed"
    LEARNED_THRESHOLD = "learned-threshold"
    CLOCK_DISAGREES = "clock-disagrees"
    CLOCK_UNSETTLED = "clock-unsettled"
    EDITED_BENCHMARK = "edited-benchmark"
    OUTPUT_SHRANK = "output-shrank"
    NEW_ERRORS = "new-errors"
    PRINTS_LESS = "prints-less"


# The head may have done less only because it gave up.
SIGNS_OF_GIVING_UP = (Doubt.OUTPUT_SHRANK, Doubt.NEW_ERRORS, Doubt.PRINTS_LESS)


class Change(NamedTuple):
    """Of a total."""

    base: Number
    difference: Number

    def is_about(self, in_another_run: Number) -> bool:
        is_near = abs(in_another_run - self.difference) <= _BETWEEN_RUNS * self.base
        return is_near or _are_alike(in_another_run, self.difference)


def _are_alike(one: Number, other: Number) -> bool:
    return bool(other) and 1 / _ABOUT <= one / other <= _ABOUT


def doubt_about(base: Measurement, head: Measurement, margin: float) -> Doubt | None:
    if base.foreign or head.foreign:
        return Doubt.FOREIGN_CODE
    if set(base.unmatched) != set(head.unmatched):
        return Doubt.ONE_SIDED_PATTERN
    if head.objection == "open" and base.threshold is None:
        return Doubt.CLOCK_UNSETTLED
    difference = head.value - base.value
    if abs(difference) <= margin:
        if head.phase is None and head.luck.get("collector", 0) > _MUCH_LUCK * base.value:
            return Doubt.ONE_COLLECTION
        if (configured := base.configured_threshold) is not None:
            margin = margin_of(base.metric, base.value, configured)
        return Doubt.LEARNED_THRESHOLD if abs(difference) > margin else None
    if head.phase is None and abs(difference) < _JITS_SWAY * abs(head.luck.get("jit", 0)):
        return Doubt.JIT_LUCK
    works = base.runtime_of_total, head.runtime_of_total
    if base.metric == "peak-rss" and differ_by_a_collection(*works):
        return Doubt.ONE_COLLECTION
    fewer, more = (base, head) if difference > 0 else (head, base)
    for size in _extra_chunks(fewer.large_blocks, more.large_blocks):
        if size / 2 <= abs(difference) <= size + margin:
            return Doubt.POOL_CHUNK
    if base.noise is None and head.noise is None and (base.chances or head.chances):
        return Doubt.UNCONFIRMED
    return None


def _extra_chunks(fewer: Mapping[int, int], more: Mapping[int, int]) -> Iterator[int]:
    """The sizes of which `more` has a further block, and which a pool would ask for."""
    for size, count in more.items():
        is_next_of_a_doubling_pool = all(size / n in fewer for n in (2, 4, 8))
        if count > fewer.get(size, 0 if is_next_of_a_doubling_pool else count):
            yield size


def as_part_of(phase: Measurement, total: Measurement) -> Measurement:
    """A phase shares its total's doubts and, unless it was sampled itself, all of its noise."""
    shared = {name: value for name in EVIDENCE if (value := getattr(total, name))}
    shared.pop("noise", None)
    if runtime := shared.pop("runtime", None):
        shared["runtime_of_total"] = runtime
    if total.noise is not None and phase.noise is None:
        shared["noise"] = total.noise * abs(total.value) / max(abs(phase.value), 1)
    return phase.model_copy(update=shared) if shared else phase


def phases_upset(
    lost: set[str], matched: Mapping[str, Number], unmatched: Mapping[str, Number]
) -> set[str]:
    """The `lost` phases have a pattern that matched on one side. Their work went to a caller's."""
    gains = {name: unmatched.get(name, 0) - matched.get(name, 0) for name in {*matched, *unmatched}}
    loss = -sum(gains.get(name, 0) for name in lost)
    if abs(gains.get(OTHER_PHASE, 0) - loss) <= _ACCOUNTED_FOR * loss:
        return {*lost, OTHER_PHASE}
    return {*lost, OTHER_PHASE, *(name for name, gain in gains.items() if gain > 0)}


def _work_that_moved(
    phase: str, matched: Mapping[str, Number], unmatched: Mapping[str, Number]
) -> set[str]:
    """The phase lacks a function on one side. If others gained as much, it only has a new name."""
    gains = {name: unmatched[name] - matched[name] for name in matched.keys() & unmatched.keys()}
    loss = -gains.get(phase, 0)
    takers = {name for name, gain in gains.items() if loss > 0 and _are_alike(gain, loss)}
    return {phase, *takers} if takers else set()


def upset_by_patterns(base: RevisionResult, head: RevisionResult) -> Iterator[SeriesKey]:
    """The phases that a pattern, a function or a mark upsets by being there on one side only."""
    sides = [(side, _phases_by_total(side)) for side in (base, head)]
    for (matching, before), (other, after) in (sides, sides[::-1]):
        by_pattern: dict[object, set[str]] = {
            (found.workload, found.variant): _phases_lost(found, missed)
            for found, missed in shared_details(matching, other)
        }
        by_function: dict[object, set[str]] = {
            (found.workload, found.variant): _phases_with_fewer_functions(found, missed)
            for found, missed in shared_details(matching, other)
        }
        for total in before.keys() & after.keys():
            for phase in by_function.get(total[:2], ()):
                moved = _work_that_moved(phase, before[total], after[total])
                yield from (total._replace(phase=each) for each in moved)
            if lost := by_pattern.get(total[:2], set()) | {*before[total]} - {*after[total]}:
                upset = phases_upset(lost, before[total], after[total])
                yield from (total._replace(phase=phase) for phase in upset)


def _phases_lost(found: WorkloadDetails, missed: WorkloadDetails) -> set[str]:
    # The results of an earlier release do not tell which patterns matched.
    if found.repeatable is None:
        return set()
    unmatched = missed.unmatched.items()
    return {phase for phase, globs in unmatched if {*globs} - {*found.unmatched.get(phase, ())}}


def _phases_with_fewer_functions(found: WorkloadDetails, missed: WorkloadDetails) -> set[str]:
    return {
        phase
        for phase, names in found.matched.items()
        if names != (others := missed.matched.get(phase, names))
        if {*map(without_parameters, names)} - {*map(without_parameters, others)}
    }


def _phases_by_total(side: RevisionResult) -> dict[SeriesKey, dict[str, Number]]:
    phases: dict[SeriesKey, dict[str, Number]] = {}
    for each in side.measurements:
        if each.phase and each.phase_source in BY_FUNCTION:
            phases.setdefault(each.key._replace(phase=None), {})[each.phase] = each.value
    return phases


def shared_details(
    base: RevisionResult, head: RevisionResult
) -> Iterator[tuple[WorkloadDetails, WorkloadDetails]]:
    of_base = {(each.workload, each.variant): each for each in base.details}
    for after in head.details:
        if before := of_base.get((after.workload, after.variant)):
            yield before, after
