"""Chrome's trace event format, as clang, lld, LDC, DMD and tsc write it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import compress, count
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from phasewatch.core.notes.kinds import NoteKind
from phasewatch_workers.measure.phases import model
from phasewatch_workers.measure.phases.model import Spans
from phasewatch_workers.measure.phases.readers.trace_events import TraceEvent, event_batches
from phasewatch_workers.measure.phases.self_times import (
    Indices,
    Times,
    inclusive_times,
    on_one_timeline,
    self_times,
)

MAX_EVENTS = 20_000_000
MAX_TRACKS = 1_000_000  # threads, and ids of asynchronous spans
_CACHED_NAMES = 100_000
_DECIMALS = 6  # of a microsecond: anything finer is the noise of floating point

_COMPLETE, _BEGIN, _END, _ASYNC_BEGIN, _ASYNC_END = b"XBEbe"
_IS_WANTED = np.isin(np.arange(256), list(b"XBEbe"))


def read(text: TextIO, fold: model.PhaseOf, by_pass: bool) -> model.Timing:
    columns = _Columns(fold)
    for batch in event_batches(text, by_pass):
        columns.add(batch)
    spans, summary_count, unfinished_count = columns.into_spans()
    if not len(spans.start):
        raise model.Unreadable(
            "has no phases: the trace holds no finished span. Lower its granularity."
        )

    is_whole = all((times == np.floor(times)).all() for times in (spans.start, spans.end))

    def plain(times: Times) -> list[float]:
        exact = times.astype(np.int64) if is_whole else times.round(_DECIMALS)
        return exact.tolist()  # type: ignore[no-any-return]

    timeline, rows = on_one_timeline(spans)
    own = self_times(timeline)
    runs = np.bincount(timeline.phase)
    listed = np.flatnonzero((runs <= model.MAX_LISTED_RUNS)[timeline.phase])
    listed = listed[np.argsort(spans.start[rows[listed]], kind="stable")]
    each: defaultdict[int, list[float]] = defaultdict(list)
    for phase, time in zip(timeline.phase[listed].tolist(), plain(own[listed]), strict=True):
        each[phase].append(time)
    sums = np.bincount(timeline.phase, own).astype(np.float64)
    by_phase = zip(plain(sums), runs.tolist(), plain(inclusive_times(timeline)), strict=True)
    names = list(columns.names.numbers)
    phases = {
        names[phase]: model.PhaseTime(self_time, run_count, tuple(each.get(phase, ())), inclusive)
        for phase, (self_time, run_count, inclusive) in enumerate(by_phase)
        if run_count
    }
    total, wall = plain(np.array([sums.sum(), spans.end.max() - spans.start.min()]))
    warning = NoteKind.UNFINISHED_EVENTS.note(count=unfinished_count)
    return model.Timing(
        "chrome-trace",
        "us",
        total,
        model.slowest_first(phases),
        warnings=(warning,) if unfinished_count else (),
        details={
            "wall": wall,
            "threads": int(np.count_nonzero(np.bincount(spans.thread))),
            "spans": len(spans.start),
            "summary_events": summary_count,
        },
        timeline=(names, spans),
    )


class _Labels(dict[str, int]):
    """Maps a raw name to twice its phase's number, plus one if it may be a summary."""

    def __init__(self, names: model.Names, fold: model.PhaseOf) -> None:
        self._names, self._fold = names, fold

    def __missing__(self, raw: str) -> int:
        name = self._fold(raw.encode(errors="replace").decode())
        self[raw] = label = 2 * self._names.number(name) + raw.startswith("Total ")
        return label


class _Columns:
    """The events that begin or end a span, in the file's order, as compact arrays."""

    def __init__(self, fold: model.PhaseOf) -> None:
        self.names = model.Names()
        self._labels = _Labels(self.names, fold)
        self._tracks: defaultdict[Hashable, int] = defaultdict(count().__next__)
        self._batches: list[tuple[np.ndarray, ...]] = []
        self._count = 0

    def add(self, events: list[TraceEvent]) -> None:
        kind = _kinds(events)
        if not (is_wanted := _IS_WANTED[kind]).all():
            events, kind = list(compress(events, is_wanted.tolist())), kind[is_wanted]
        if not events:
            return
        size = len(events)
        label = _numbered(self._labels.__getitem__, [event.name for event in events], size)
        thread = self._threads(events)
        # A beginning and its end share a track: the thread, or an asynchronous span's identity.
        track = thread
        if (is_async := kind >= _ASYNC_BEGIN).any():
            keys = [(e.pid, e.cat, e.id, e.name) for e in compress(events, is_async.tolist())]
            track = thread.copy()
            track[is_async] = _numbered(self._tracks.__getitem__, keys, len(keys))
        time = np.fromiter([event.ts for event in events], np.float64, size)
        duration = np.fromiter([event.dur for event in events], np.float64, size)
        self._batches.append((kind, label, thread, track, time, duration))

        self._count += size
        if self._count > MAX_EVENTS or len(self._tracks) > MAX_TRACKS:
            raise model.Unreadable(
                f"is past the limit of {MAX_EVENTS:,} events or {MAX_TRACKS:,} threads. "
                "Raise the trace's granularity."
            )
        if len(self._labels) > _CACHED_NAMES:
            self._labels.clear()

    def _threads(self, events: list[TraceEvent]) -> Indices:
        pids, tids = [event.pid for event in events], [event.tid for event in events]
        if pids.count(pids[0]) == tids.count(tids[0]) == len(events):
            return np.full(len(events), self._tracks[pids[0], tids[0]], np.int32)
        return _numbered(self._tracks.__getitem__, zip(pids, tids, strict=True), len(events))

    def into_spans(self) -> tuple[Spans, int, int]:
        """The spans in the order of their last events, then the summaries and strays counted."""
        if not self._batches:
            raise model.Unreadable("has no phases: the trace holds no span. Lower its granularity.")
        kind, label, thread, track, start, duration = map(
            np.concatenate, zip(*self._batches, strict=True)
        )
        self._batches.clear()
        if not np.isfinite(start).all():
            raise model.Unreadable('has an event without a time ("ts"). Write the trace again.')
        is_complete = kind == _COMPLETE
        with np.errstate(over="ignore"):
            end = np.where(is_complete, start + duration, np.nan)

        # A pair becomes one span, in the row of its end.
        halves = np.flatnonzero(~is_complete)
        begins, ends = _pairs(halves, kind, track, start)
        end[ends] = start[ends]
        for column in (start, label, thread):
            column[ends] = column[begins]
        is_span = ~np.isnan(end)
        unfinished_count = int(np.count_nonzero(~is_span)) - len(begins)
        if (end < start).any():
            raise model.Unreadable(
                "has a span that ends before it starts. Check the tracer's clock."
            )

        # LLVM sums each name up as "Total NAME", from time 0 and on an invented thread.
        is_total = (label & 1).astype(np.bool_)
        is_real_thread = np.zeros(len(self._tracks), np.bool_)
        is_real_thread[thread[~is_total]] = True
        is_summary = is_total & is_complete & ((start == 0) | ~is_real_thread[thread])
        spans = Spans(label >> 1, thread, start, end).take(is_span & ~is_summary)
        return spans, int(np.count_nonzero(is_summary)), unfinished_count


def _kinds(events: list[TraceEvent]) -> NDArray[np.uint8]:
    letters = [event.ph for event in events]
    joined = "".join(letters)
    if len(joined) != len(letters) or not all(letters):
        joined = "".join(letter if len(letter) == 1 else "?" for letter in letters)
    return np.frombuffer(joined.encode("ascii", "replace"), np.uint8)


def _numbered(number: Callable[..., int], keys: Iterable[Hashable], size: int) -> Indices:
    return np.fromiter(map(number, keys), np.int32, size)


def _pairs(rows: Indices, kind: Indices, track: Indices, time: Times) -> tuple[Indices, Indices]:
    """Match beginnings with ends in the file's order or, where only that works, in time's."""

    def matched(rows: Indices) -> tuple[Indices, Indices]:
        rows = rows[np.argsort(track[rows], kind="stable")]
        is_begin = (kind[rows] == _BEGIN) | (kind[rows] == _ASYNC_BEGIN)
        # At one depth of one track, each end directly follows its beginning.
        depth = np.cumsum(np.where(is_begin, 1, -1)) - is_begin
        order = np.argsort(depth, kind="stable")
        rows, is_begin, depth = rows[order], is_begin[order], depth[order]
        is_pair = is_begin[:-1] & ~is_begin[1:] & (depth[:-1] == depth[1:])
        is_pair &= track[rows[:-1]] == track[rows[1:]]
        return rows[:-1][is_pair], rows[1:][is_pair]

    def is_perfect(begins: Indices, ends: Indices) -> bool:
        return 2 * len(begins) == len(rows) and bool((time[begins] <= time[ends]).all())

    as_written = matched(rows)
    if is_perfect(*as_written):
        return as_written
    by_time = matched(rows[np.argsort(time[rows], kind="stable")])
    return by_time if is_perfect(*by_time) else as_written
