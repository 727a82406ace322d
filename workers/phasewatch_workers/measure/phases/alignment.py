"""Lays a report's spans over the counter's log of clock readings.

Every span begins and ends at a reading, and the log holds all counts at each one. So a single
run, whose report shows only instructions, gives each phase's allocations and heap as well.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from phasewatch.core.results import OTHER_PHASE
from phasewatch_workers.measure.engines.counter.readings import Readings
from phasewatch_workers.measure.phases.model import MAX_LISTED_RUNS, NS_PER_UNIT, Timing

Integers = NDArray[np.int64]
Shares = list[tuple[str, int, list[int]]]
# The phases' names, then for each span its phase, its first reading and its last.
Placed = tuple[list[str], Integers, Integers, Integers]

_MAX_READINGS_SEARCHED = 200_000_000
_LEAST_COST_OF_A_SEARCH = 2000  # in readings
_MAX_PROBES = 32
_SIX_DIGITS = 5.01e-6


def shares_by_metric(
    timings: Sequence[Timing], programs: Sequence[Readings]
) -> dict[str, Shares] | None:
    """None unless each report fits the readings of one program."""
    shares: dict[str, Shares] = defaultdict(list)
    unused = dict(enumerate(programs))
    searched = 0
    for timing in timings:
        for number, readings in unused.items():
            searched += len(readings.clock_ns) + _LEAST_COST_OF_A_SEARCH
            if searched > _MAX_READINGS_SEARCHED:
                return None
            if placed := _place_spans(timing, readings) or _place_sequence(timing, readings):
                _charge(placed, readings, shares)
                del unused[number]
                break
        else:
            return None
    for readings in unused.values():
        shares["peak-heap"].append((OTHER_PHASE, int(readings.peak_heap_bytes.max()), []))
    return shares


def _place_spans(timing: Timing, readings: Readings) -> Placed | None:
    """A trace counts from an instant of its own. Only one offset makes all its times readings."""
    if timing.timeline is None:
        return None
    names, spans = timing.timeline
    clock = readings.clock_ns // NS_PER_UNIT[timing.unit]
    start, end = (np.rint(times).astype(np.int64) for times in (spans.start, spans.end))

    def is_read(times: Integers) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = clock.take(np.searchsorted(clock, times), mode="clip") == times
        return found

    offsets = clock - start.min()
    for probe in (end.max(), *end[:: len(end) // _MAX_PROBES + 1]):
        offsets = offsets[is_read(offsets + probe)]
    if len(offsets) != 1:
        return None
    start, end = start + offsets[0], end + offsets[0]
    if not (is_read(start).all() and is_read(end).all()):
        return None
    phase = spans.phase.astype(np.int64)
    return names, phase, np.searchsorted(clock, start), np.searchsorted(clock, end)


def _place_sequence(timing: Timing, readings: Readings) -> Placed | None:
    """Passes that ran in turn: each reads the clock as it begins and ends, as do those inside it.

    So its rounded duration lies between two readings that are a known number apart.
    """
    if not timing.sequence:
        return None
    clock, unit_ns = readings.clock_ns.tolist(), NS_PER_UNIT[timing.unit]
    runs_inside = timing.runs_inside or [0] * len(timing.sequence)
    numbers: dict[str, int] = {}
    spans, ends, first = [], set(), 0
    for (name, duration), inside in zip(timing.sequence, runs_inside, strict=True):
        ns, apart = duration * unit_ns, 2 * inside + 1
        # The reading that ends a pass does not begin the next.
        while first + apart < len(clock) and (
            first in ends or abs(clock[first + apart] - clock[first] - ns) > ns * _SIX_DIGITS
        ):
            first += 1
        if first + apart >= len(clock):
            return None
        ends.add(first + apart)
        if name:
            spans.append((numbers.setdefault(name, len(numbers)), first, first + apart))
        first += 1
    phase, firsts, lasts = np.array(spans, np.int64).reshape(-1, 3).T
    return list(numbers), phase, firsts, lasts


def _charge(placed: Placed, readings: Readings, shares: dict[str, Shares]) -> None:
    names, phase, first, last = placed
    # In the order of their starts. In a tie the inner span, which is written first, comes last.
    order = np.lexsort((-np.arange(len(first)), -last, first))
    phase, first, last = phase[order], first[order], last[order]
    cuts = np.unique(np.concatenate([first, last, [0, len(readings.clock_ns) - 1]]))
    owner = _owners(cuts[:-1].tolist(), first.tolist(), last.tolist())
    # What no span covers belongs to one more, at the end.
    names, phase = [*names, OTHER_PHASE], np.append(phase, len(names))
    is_listed = (np.bincount(phase) <= MAX_LISTED_RUNS)[phase]
    by_stretch = {
        "instructions": (np.add, np.diff(readings.instructions[cuts])),
        "allocations": (np.add, np.diff(readings.allocations[cuts])),
        "allocated-bytes": (np.add, np.diff(readings.allocated_bytes[cuts])),
        "peak-heap": (np.maximum, np.maximum.reduceat(readings.peak_heap_bytes[1:], cuts[:-1])),
    }
    for metric, (combine, values) in by_stretch.items():
        # A forked process starts with its parent's counts, so the rest is found from the totals.
        if metric != "peak-heap":
            values[owner == len(first)] = 0
        by_span, by_phase = np.zeros(len(phase), np.int64), np.zeros(len(names), np.int64)
        combine.at(by_span, owner, values)
        combine.at(by_phase, phase, by_span)
        each = defaultdict(list)
        for number, value in zip(*(c[is_listed].tolist() for c in (phase, by_span)), strict=True):
            each[number].append(value)
        shares[metric] += [(names[n], int(by_phase[n]), each[n]) for n in np.unique(phase).tolist()]


def _owners(starts: list[int], first: list[int], last: list[int]) -> Integers:
    """For each stretch, the open span that began last, on any thread: all share one clock."""
    owners, begun = [], 0
    open_spans: list[int] = []
    for start in starts:
        while begun < len(first) and first[begun] <= start:
            open_spans.append(begun)
            begun += 1
        while open_spans and last[open_spans[-1]] <= start:
            open_spans.pop()
        owners.append(open_spans[-1] if open_spans else len(first))
    return np.array(owners, np.int64)
