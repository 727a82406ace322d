import pytest

from phasewatch.core.errors import MeasurementError

PHASES = {"outer": ["outer"], "inner": ["inner"], "handler": ["in_handler"]}
ON_EITHER_THREAD = pytest.mark.parametrize("where", [(), ("thread",)], ids=["main", "thread"])


def assert_the_spin_after_inner_went_to_outer(counts):
    assert 1_000_000 < counts.phases["outer"].instructions < 1_010_000
    assert 0 < counts.phases["inner"].instructions < 500_000
    assert not any("still running" in warning for warning in counts.warnings)


@pytest.mark.parametrize("way", ["return", "throw", "longjmp"])
def test_a_phase_ends_however_its_function_is_left(bench, program, way):
    assert_the_spin_after_inner_went_to_outer(bench.count(program("flow.cpp"), way, phases=PHASES))


@ON_EITHER_THREAD
@pytest.mark.parametrize("way", ["signal", "altstack", "fault", "coroutine"])
def test_a_detour_is_counted_and_leaves_the_phases_around_it_running(bench, program, way, where):
    counts = bench.count(program("flow.cpp"), way, *where, phases=PHASES, functions=True)

    assert counts.phases["handler"].instructions == 2001
    assert any("caught a fault" in warning for warning in counts.warnings) == (way == "fault")
    assert_the_spin_after_inner_went_to_outer(counts)


def test_millions_of_nested_phases_fit_on_a_stack_past_valgrinds_default(bench, program):
    counts = bench.count(program("flow.cpp"), "recurse", phases={"a": ["ping"], "b": ["pong"]})

    assert counts.phases["a"].instructions == 2_000_000 * 4
    assert counts.phases["b"].instructions == 2_000_000 * 4 - 1


def test_recursion_within_one_phase_is_counted_once(bench, program):
    counts = bench.count(program("flow.cpp"), "recurse", phases={"both": ["p?ng"]})

    assert counts.phases["both"].instructions == 4_000_000 * 4 - 1


def test_phases_that_never_end_are_named_in_a_warning(bench, program):
    counts = bench.count(program("flow.cpp"), "exit", phases=PHASES)

    outer, inner = counts.warnings
    assert "'outer' was still running at exit" in outer
    assert "'inner' was still running at exit" in inner


@pytest.mark.parametrize(
    ("way", "message"),
    [("overflow", "overflowed its stack"), ("avx512", "instruction that Valgrind does not know")],
)
def test_a_run_that_valgrind_cannot_finish_gives_a_cause_and_no_count(bench, program, way, message):
    done = bench.run(program("flow.cpp"), way)

    with pytest.raises(MeasurementError, match=message) as failure:
        bench.read()
    assert "Process terminating" in failure.value.log
    assert done.stderr == ""
