"""From a run's reports to one number for each phase."""

import numpy as np

from phasewatch_workers.measure.engines.counter.readings import Readings
from phasewatch_workers.measure.phases import sums
from phasewatch_workers.measure.phases.alignment import shares_by_metric
from tests.timing.reading import read, read_events, span

BINARYEN = """\
[PassRunner] running passes
[PassRunner]   running pass: dce...    5e-06 seconds.
[PassRunner]   running pass: vacuum... 7e-06 seconds.
[PassRunner] passes took 1.2e-05 seconds.
"""


def allocations(timing, readings):
    """`readings` maps each instant at which the clock was read, in us, to allocations so far."""
    counts = np.array([0, *readings.values(), max(readings.values())])
    clock_ns = np.array([-(2**61), *(1000 * us for us in readings), 2**62])
    shares = shares_by_metric([timing], [Readings(clock_ns, counts, counts, counts, counts)])
    return shares and sums.summed("allocations", shares["allocations"], [timing]).phases


def test_reports_in_different_units_add_up_in_seconds():
    trace = read_events([span("parse", 0, 250_000)])
    text = read("parse 500", pattern=r"(?P<phase>\w+) (?P<value>\d+)", unit="ms")
    traced = sums.as_printed("wall", [trace, text], 10**9)
    assert (traced.phases, traced.runs) == ({"parse": 0.75}, {"parse": [0.25, 0.5]})


def test_a_phases_counts_add_up_but_its_peak_is_the_highest():
    shares = [("parse", 30, [30]), ("parse", 20, [20])]
    assert sums.summed("allocations", shares, []).phases == {"parse": 50}
    assert sums.summed("peak-heap", shares, []).phases == {"parse": 30}


def test_past_the_limit_the_smallest_phases_go_to_other(monkeypatch):
    monkeypatch.setattr(sums, "MAX_PHASES", 2)
    shares = [("a", 1, []), ("b", 9, []), ("c", 2, []), ("d", 8, [])]
    traced = sums.summed("instructions", shares, [])
    assert traced.phases == {"b": 9, "d": 8, "other": 3}
    assert traced.warnings == ["Beyond the 2 largest, phases went to `other`."]


def test_a_span_gets_its_allocations_only_if_it_fits_the_readings_in_one_place():
    timing = read_events([span("parse", 0, 5)])
    assert allocations(timing, {10: 1, 15: 4, 40: 9, 46: 20}) == {"parse": 3, "other": 0}
    assert allocations(timing, {10: 1, 15: 4, 40: 9, 45: 20}) is None


def test_a_pause_as_long_as_the_next_pass_is_not_taken_for_it():
    readings = {10: 0, 15: 3, 22: 100, 29: 104}
    assert allocations(read(BINARYEN), readings) == {"dce": 3, "vacuum": 4, "other": 0}


def test_the_allocations_of_passes_go_to_their_folded_name():
    timing = read(BINARYEN, fold=lambda name: "cleanup")
    assert allocations(timing, {10: 0, 15: 3, 16: 100, 23: 104}) == {"cleanup": 7, "other": 0}


NESTED = """\
[PassRunner] running passes
[PassRunner]   running pass: inlining... [PassRunner] running nested passes
[PassRunner]   running pass: ... 2e-06 seconds.
[PassRunner] nested passes took 2e-06 seconds.
[PassRunner] running passes on function main
[PassRunner] running nested passes
[PassRunner]   running pass: vacuum... 2e-06 seconds.
[PassRunner]   running pass: dce...    4e-06 seconds.
[PassRunner] nested passes took 6e-06 seconds.
2e-05 seconds.
[PassRunner]   running pass: vacuum... 3e-06 seconds.
[PassRunner] passes took 2.3e-05 seconds.
"""


def test_the_passes_that_a_pass_runs_are_taken_out_of_it():
    timing = read(NESTED, by_pass=True)
    times = {name: phase.self_time for name, phase in timing.phases.items()}
    assert times == {
        "inlining": 14e-6,
        "inlining > vacuum": 2e-6,
        "inlining > dce": 4e-6,
        "vacuum": 3e-6,
    }
    # The step without a name is as long as `vacuum`, and the pause after `inlining` as the next.
    readings = {
        10: 0,
        11: 1,
        13: 11,
        15: 12,
        17: 112,
        18: 113,
        22: 1113,
        30: 1114,
        33: 2000,
        36: 2005,
    }
    assert allocations(timing, readings) == {
        "inlining": 14,
        "inlining > vacuum": 100,
        "inlining > dce": 1000,
        "vacuum": 5,
        "other": 0,
    }
    assert list(read(NESTED).phases) == ["inlining", "vacuum"]
