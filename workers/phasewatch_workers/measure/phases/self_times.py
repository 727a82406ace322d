"""Self and inclusive times of spans that may nest, cross and tie, computed on whole arrays.

On each thread, an instant belongs to the open span that started last; on a tie, to the one
that ends first, then to the one written first. So self times add up to the time covered.
"""

import numpy as np
from numpy.typing import NDArray

from phasewatch_workers.measure.phases.model import Spans, Unreadable

Times = NDArray[np.float64]
Indices = NDArray[np.integer]
# Below this, a float64 holds every integer, so integer times stay exact.
MAX_TIME = 2**53


def on_one_timeline(spans: Spans) -> tuple[Spans, Indices]:
    """Lay the threads end to end, and sort spans so that a later one wins an instant.

    Also returns the row that each span came from.
    """
    thread_count = int(spans.thread.max()) + 1
    first, last = np.full(thread_count, np.inf), np.full(thread_count, -np.inf)
    np.minimum.at(first, spans.thread, spans.start)
    np.maximum.at(last, spans.thread, spans.end)
    if not (first.min() > -MAX_TIME and last.max() < MAX_TIME):
        raise _too_long()
    widths = np.maximum(last - first, 0) + 1
    if widths.sum() >= MAX_TIME:
        raise _too_long()
    shift = (np.cumsum(widths) - widths - first)[spans.thread]
    moved = Spans(spans.phase, spans.thread, spans.start + shift, spans.end + shift)
    # The sort is stable, so reversing its input puts the span written first last in a tie.
    rows = len(shift) - 1 - np.lexsort((-moved.end[::-1], moved.start[::-1]))
    return moved.take(rows), rows


def self_times(timeline: Spans) -> Times:
    start, end = timeline.start, timeline.end
    count = len(start)
    # A span loses all that follows the start of the next one to outlast it. Cut there, spans
    # nest properly, and self time is a span's length less its children's.
    outlasting = _next_reaching(end, np.nextafter(end, np.inf))
    length = np.minimum(end, np.append(start, np.inf)[outlasting]) - start
    parent_from_back = _next_reaching(end[::-1], end[::-1])
    in_children = np.bincount(parent_from_back, length[::-1], count + 1)[:count][::-1]
    own: Times = np.maximum(length - in_children, 0)
    return own


def inclusive_times(timeline: Spans) -> Times:
    """By phase: the time during which a span of it is open. Recursion counts once."""
    # The narrowest type lets NumPy choose a radix sort.
    narrow = timeline.phase.astype(np.min_scalar_type(int(timeline.phase.max())))
    rows = np.argsort(narrow, kind="stable")
    phase, start = timeline.phase[rows], timeline.start[rows]
    # Complex numbers compare by their real part first: this maximum restarts with each phase.
    keyed = np.empty(len(rows), np.complex128)
    keyed.real, keyed.imag = phase, timeline.end[rows]
    reach = np.maximum.accumulate(keyed, out=keyed).imag
    np.maximum(start[1:], reach[:-1], out=start[1:], where=phase[1:] == phase[:-1])
    return np.bincount(phase, reach - start).astype(np.float64, copy=False)


def _next_reaching(values: Times, wanted: Times) -> Indices:
    """For each i, the first j > i with values[j] >= wanted[i], or len(values) if there is none.

    All searches walk a tree of maxima together: up and to the right until a block holds an
    answer, then down into it. Most answers are near, so few searches climb far.
    """
    answers = np.arange(1, len(values) + 1)
    levels = [np.append(values, np.inf)]
    searches = np.flatnonzero(levels[0][1:] < wanted)
    block = searches + 1
    while searches.size:
        below = levels[-1]
        if len(below) % 2:
            below = levels[-1] = np.append(below, np.inf)
        levels.append(np.maximum(below[0::2], below[1::2]))
        # The block above the next one adds nothing but what lies ahead or has just failed.
        block = (block + 1) // 2
        is_here = levels[-1][block] >= wanted[searches]
        ended, position = searches[is_here], block[is_here]
        target = wanted[ended]
        for level in reversed(levels[:-1]):
            position *= 2
            position += level[position] < target
        answers[ended] = position
        searches, block = searches[~is_here], block[~is_here]
    return answers


def _too_long() -> Unreadable:
    return Unreadable("has times past the limit of 2^53 microseconds. Check the tracer's clock.")
