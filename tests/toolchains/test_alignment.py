import io
import json
from collections import Counter
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.engines.counter.readings import Readings, read_readings
from phasewatch_workers.measure.phases.alignment import shares_by_metric
from phasewatch_workers.measure.phases.reading import read_timing

START, END = [-1, 0, 0, 0, 0], [-2, 9, 9, 9, 9]


def trace_of(spans):
    events = [{"ph": "X", "name": name, "ts": ts, "dur": end - ts} for name, ts, end in spans]
    return read_timing(io.BytesIO(json.dumps(events).encode()), name="trace")


def log_of(instructions, peaks=None):
    counts = np.array([0, *instructions, instructions[-1] + 1])
    clock_ns = np.array([-(2**61), *counts[1:-1] * 1000, 2**62])
    heap = np.array([0, *(peaks or [0] * len(instructions)), 0])
    return Readings(clock_ns, counts, counts // 2, counts, heap)


def values(shares, metric):
    return {name: value for name, value, _ in shares[metric] if name != "other"}


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.tuples(st.integers(1, 1000), st.integers(0, 1000)), min_size=12, max_size=12),
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 11), st.integers(0, 11))),
)
def test_each_stretch_goes_to_the_span_that_owns_its_time(stretches, picks):
    counts = list(accumulate(length for length, _ in stretches))
    peaks = [peak for _, peak in stretches]
    spans = [(name, min(a, b), max(a, b)) for name, a, b in picks] + [("root", 0, 11)]
    timing = trace_of([(name, counts[a] + 77, counts[b] + 77) for name, a, b in spans])
    shares = shares_by_metric([timing], [log_of(counts, peaks)])
    assert values(shares, "instructions") == {n: p.self_time for n, p in timing.phases.items()}
    highest = Counter()
    for n in range(11):
        name, _, _ = min((s for s in spans if s[1] <= n < s[2]), key=lambda s: (-s[1], s[2]))
        highest[name] = max(highest[name], peaks[n + 1])
    assert Counter(values(shares, "peak-heap")) == highest


@pytest.mark.parametrize("counts", [[10, 15, 40, 45], [10, 16]], ids=["twice", "nowhere"])
def test_a_trace_that_does_not_fit_in_exactly_one_place_is_not_guessed_at(counts):
    assert shares_by_metric([trace_of([("parse", 0, 5)])], [log_of(counts)]) is None


def test_a_log_without_an_end_is_not_used(tmp_path):
    np.array([START, [5, 5, 5, 5, 5]]).tofile(tmp_path / "a.readings")
    np.array([START, END]).tofile(tmp_path / "b.readings")
    assert read_readings(tmp_path) == []


@pytest.mark.parametrize(
    "numbers",
    [[], START[:3], END, [*START, 5, 20, 0, 0, 0, *END], [*START, 5, 5, 5, 5, -5, *END]],
)
def test_a_damaged_log_is_refused(tmp_path, numbers):
    np.array(numbers, np.int64).tofile(tmp_path / "a.readings")
    with pytest.raises(MeasurementError, match="damaged"):
        read_readings(tmp_path)
