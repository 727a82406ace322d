import json
from collections import Counter
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasewatch.core.errors import InputError
from phasewatch_workers.measure.phases import model
from phasewatch_workers.measure.phases.model import PhaseTime
from phasewatch_workers.measure.phases.readers import chrome_trace, trace_events
from tests.timing.reading import read, read_events, self_times, span

seeded = settings(derandomize=True, deadline=None, database=None)

SPANS = st.lists(
    st.builds(
        span, st.sampled_from("abcd"), st.integers(0, 40), st.integers(0, 40), st.integers(1, 2)
    ),
    min_size=1,
    max_size=70,
)


def half(ph, name, ts, **more):
    return {"ph": ph, "name": name, "ts": ts, "pid": 1, "tid": 1, **more}


def tick_by_tick(spans):
    """Each tick goes to the latest start, then the earliest end, then the first written."""
    own, inclusive = Counter(), Counter()
    for tid in {s["tid"] for s in spans}:
        for tick in range(80):
            running = [s for s in spans if s["tid"] == tid and 0 <= tick - s["ts"] < s["dur"]]
            if running:
                own[min(running, key=lambda s: (-s["ts"], s["dur"]))["name"]] += 1
                inclusive.update({s["name"] for s in running})
    return own, inclusive


@seeded
@given(SPANS)
def test_times_equal_a_count_of_ticks_and_add_up_to_the_total(spans):
    own, inclusive = tick_by_tick(spans)
    timing = read_events(spans)
    runs = Counter(s["name"] for s in spans)
    assert {name: (p.self_time, p.inclusive, p.runs) for name, p in timing.phases.items()} == {
        name: (own[name], inclusive[name], runs[name]) for name in runs
    }
    assert timing.total == own.total()
    assert all(sum(p.each) == p.self_time for p in timing.phases.values() if p.runs <= 32)


@seeded
@given(SPANS, st.randoms())
def test_the_order_of_events_matters_only_in_a_tie(spans, rng):
    spans = list({(s["tid"], s["ts"], s["dur"]): s for s in spans}.values())
    shuffled = rng.sample(spans, len(spans))
    assert self_times(read_events(shuffled)) == self_times(read_events(spans))


@seeded
@given(
    st.lists(st.lists(st.sampled_from(['"', "\\", "},{", "]", "[", ',{"a', "é", " "])), min_size=1),
    st.integers(1, 300),
    st.sampled_from([None, 1]),
)
def test_no_name_and_no_chunk_size_confuses_the_search_for_an_events_end(pieces, size, indent):
    names = ["".join(piece) for piece in pieces]
    events = [
        {**span(name, index, 1), "args": {"list": [{"a": name}, {"b": 2}]}}
        for index, name in enumerate(names)
    ]
    trace = {"before": [{"a": 1}], "traceEvents": events, "after": [{"a": 1}, {"b": "]"}]}
    with mock.patch.object(trace_events, "CHUNK_CHARACTERS", size):
        assert self_times(read(json.dumps(trace, indent=indent))) == Counter(names)


@pytest.mark.parametrize("wrap", [lambda events: events, lambda e: {"traceEvents": e, "n": [1]}])
def test_a_trace_cut_anywhere_is_called_truncated(wrap):
    whole = json.dumps(wrap([span("a", 1, 2), span('"}]', 3, 4)]))
    for length in range(1, len(whole)):
        with pytest.raises(InputError, match="report is truncated"):
            read(whole[:length])


def test_runs_are_listed_in_order_of_time_while_they_are_few():
    events = [span("few", 50, 3), span("few", 10, 5, tid=2), span("few", 0, 4)]
    events += [span("many", 100 + n, 1) for n in range(33)]
    assert read_events(events).phases == {
        "many": PhaseTime(33, 33, (), 33),
        "few": PhaseTime(12, 3, (4, 5, 3), 12),
    }


def test_huge_integers_stay_exact_integers():
    timing = read_events([span("child", 2**50 + 1, 2**50 + 1), span("root", 2**50, 2**51 + 3)])
    assert json.dumps(self_times(timing)) == f'{{"root": {2**50 + 2}, "child": {2**50 + 1}}}'


def test_fractions_lose_the_noise_of_floating_point():
    timing = read_events([span("child", 427687.15099999995, 0.2), span("root", 427687.1, 0.7)])
    assert self_times(timing) == {"root": 0.5, "child": 0.2}


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "reversed"])
def test_pairs_are_spans_and_other_events_are_not(step):
    events = [
        {"ph": "M", "name": "thread_name", "args": {"name": "main"}},
        half("B", "outer", 0),
        half("B", "inner", 10),
        half("C", "counter", 11),
        half("E", "", 30),
        half("b", "Source", 40, id=0, cat="Source"),
        half("e", "Source", 45, id=0, cat="Source"),
        half("E", "", 100),
    ]
    assert self_times(read_events(events[::step])) == {"outer": 75, "inner": 20, "Source": 5}


def test_a_span_without_an_end_is_left_out_with_a_warning():
    timing = read_events([half("B", "lost", 0), span("kept", 1, 2)])
    assert self_times(timing) == {"kept": 2}
    assert "lack of a beginning or an end: 1" in timing.warnings[0]


def test_summaries_are_left_out_whatever_their_names_fold_to():
    events = [span("parse", 5, 10), span("Total recall", 20, 1), span("Total parse", 0, 10, tid=2)]
    assert self_times(read_events(events)) == {"parse": 10, "Total recall": 1}
    assert self_times(read_events(events, fold=lambda name: "other")) == {"other": 11}


def test_what_sloppy_tracers_write_is_read():
    trace = b'[{"ph":"X","name":"caf\xe9\t\\ud800","ts":"1","dur":2,"tid":"main"},\n]'
    assert self_times(read(trace)) == {"caf\ufffd\t?": 2}


def test_a_long_staircase_of_crossing_spans_is_resolved():
    count = 50_000
    timing = read_events([span("ab"[n % 2], n, count) for n in range(count)])
    assert self_times(timing) == {"a": count // 2, "b": count // 2 + count - 1}


@pytest.mark.parametrize(
    ("trace", "cause"),
    [
        ('{"traceEvents": []}', "has no phases"),
        (json.dumps([span("Total a", 0, 1)]), "has no phases"),
        ('{"version": 3}', "unknown format"),
        (json.dumps([span("a", 5, -1)]), "ends before it starts"),
        (json.dumps([span("a", 2**53, 1)]), r"limit of 2\^53"),
        (json.dumps([span("a", 1e308, 1e308)]), r"limit of 2\^53"),
        (json.dumps([span("a", "soon", 1)]), "malformed event.*ts"),
        ('[{"ph": "X", "name": "a", "dur": 1}]', "without a time"),
        ('[{"ph": "X" "name": "a"}]', "not valid JSON"),
        (json.dumps({"traceEvents": [span("a", 0, 1)]}) * 2, "more than one trace"),
        ('[{"ph": "X", "args": ' + "[" * 100_000, "nests deeper than the limit"),
        ('[{"ph": "X", "name": "' + "a" * 17_000_000, "an event past the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_trace_is_refused_with_its_cause(trace, cause):
    with pytest.raises(InputError, match=cause):
        read(trace)


def test_the_limit_on_names_counts_them_after_folding(monkeypatch):
    monkeypatch.setattr(model, "MAX_NAMES", 10)
    events = [span(f"Sema: f{n}", n, 1) for n in range(11)]
    assert self_times(read_events(events, fold=lambda name: name[:4])) == {"Sema": 11}
    with pytest.raises(InputError, match="limit of 10 phase names"):
        read_events(events)


def test_too_many_events_are_refused(monkeypatch):
    monkeypatch.setattr(chrome_trace, "MAX_EVENTS", 2)
    with pytest.raises(InputError, match="limit of 2 events"):
        read_events([span("a", n, 1) for n in range(3)])
