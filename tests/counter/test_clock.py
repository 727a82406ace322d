import json

import pytest

from phasewatch.core.errors import InputError, MeasurementError

SPIN_NS = 10_000_000 * 1000
WAITS = [
    *("condition", "condition-realtime", "sleep-until", "sleep-until-realtime"),
    *("usleep", "poll", "select"),
]


@pytest.mark.parametrize("call", ["monotonic", "realtime", "cputime", "gettimeofday", "getrusage"])
def test_a_fine_clock_reads_the_exact_instruction_count(bench, program, call):
    counts = bench.count(program("clocks.c"), call, 0, clock="instructions")

    assert int(bench.stdout) == SPIN_NS
    assert counts.warnings == []


@pytest.mark.parametrize(
    ("call", "tick_ns"), [("times_wall", 10**7), ("times_user", 10**7), ("time", 10**9)]
)
def test_a_coarse_clock_reads_the_count_to_its_tick(bench, program, call, tick_ns):
    bench.count(program("clocks.c"), call, 0, clock="instructions")

    assert int(bench.stdout) == pytest.approx(SPIN_NS, abs=tick_ns)


@pytest.mark.parametrize(("clock", "expected"), [("allocations", 7), ("allocated-bytes", 700)])
def test_the_clock_can_count_allocations(bench, program, clock, expected):
    bench.count(program("clocks.c"), "monotonic", 7, clock=clock, ns_per_count=1)

    assert int(bench.stdout) == expected


@pytest.mark.parametrize("way", WAITS)
def test_one_wait_is_enough_although_the_clock_stands_still(bench, program, way):
    counts = bench.count(program("clocks.c"), way, 1, clock="allocations")

    assert bench.stdout == "1\n"
    [warning] = counts.warnings
    assert "slept or timed out, which added 50,000" in warning


@pytest.mark.parametrize("way", ["condition", "sleep-until"])
def test_a_wait_ends_although_the_clock_is_months_ahead(bench, program, way):
    bench.count(program("clocks.c"), way, 10**9, clock="allocated-bytes", ns_per_count=10**7)

    assert bench.stdout == "1\n"


def test_a_clock_that_overflows_is_refused(bench, program):
    bench.run(program("clocks.c"), "poll", 10**10, clock="allocated-bytes", ns_per_count=10**9)

    with pytest.raises(MeasurementError, match="overflowed"):
        bench.read()


def test_a_clock_that_cannot_move_is_refused(bench, program):
    with pytest.raises(InputError, match="must last from 1"):
        bench.run("true", clock="instructions", ns_per_count=0)

    bench.run(program("clocks.c", "-static", "-s"), "monotonic", 7, clock="allocations")
    with pytest.raises(MeasurementError, match="no allocator"):
        bench.read()


def test_clangs_own_trace_holds_counts(bench, tmp_path):
    (tmp_path / "tiny.c").write_text("int twice(int n) { return 2 * n; }\n")

    counts = bench.count(
        *("clang-14", "-c", "-ftime-trace", "tiny.c"),
        clock="instructions",
        phases={"compile": ["clang::ExecuteCompilerInvocation"]},
    )

    events = json.loads((tmp_path / "tiny.json").read_text())["traceEvents"]
    [span] = [event["dur"] for event in events if event["name"] == "ExecuteCompiler"]
    assert span == pytest.approx(counts.phases["compile"].instructions, rel=0.01)
