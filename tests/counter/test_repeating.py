"""A seed takes the chance out of a run."""

import signal

import pytest

WAITS = ["race", "spin", "time_out", "pipe_over", "tick", "interrupt", "leave", "replace"]
# These wait for something outside the process, or in a way that the counter cannot follow.
OUTSIDE_WAITS = {"flood": 1 << 20, "await_alarm": 1, "lock_file": 0, "run_child": 0}


def numbers(bench, program, seed):
    counts = bench.count(program("chance.c"), seed=seed)
    assert "random-numbers" in counts.chances
    assert counts.setup == ["random-numbers"] * (seed is not None)
    return bench.stdout.split()


def test_a_seed_fixes_every_source_of_random_numbers(bench, program):
    first, again, other = (numbers(bench, program, seed) for seed in (1, 1, 2))

    assert first == again
    assert set(first).isdisjoint(other)


def test_no_two_processes_draw_the_same_numbers(bench, program):
    drawn = numbers(bench, program, 1)

    assert len(set(drawn)) == len(drawn) == 13


def test_without_a_seed_numbers_stay_random(bench, program):
    assert set(numbers(bench, program, None)).isdisjoint(numbers(bench, program, None))


def test_a_seed_does_not_change_the_count_of_a_plain_program(bench, program):
    plain, seeded = (bench.count(program("flow.cpp"), "throw", seed=seed) for seed in (None, 7))

    assert seeded.total == plain.total
    assert (seeded.setup, seeded.chances) == ([], [])


@pytest.mark.parametrize("way", WAITS)
def test_threads_do_the_same_in_every_run(bench, program, way):
    runs = [(bench.count(program("turns.c"), way, seed=1), bench.stdout) for _ in range(3)]

    assert len({(counts.total.instructions, printed) for counts, printed in runs}) == 1
    assert [note.kind for note in runs[0][0].warnings] == ["took-turns"]
    assert "threads" in runs[0][0].setup


def test_another_seed_gives_other_turns(bench, program):
    orders = set()
    for seed in (1, 2, 3):
        bench.count(program("turns.c"), "scramble", seed=seed)
        orders.add(bench.stdout)

    assert len(orders) > 1


@pytest.mark.parametrize(("way", "printed"), OUTSIDE_WAITS.items())
def test_a_wait_for_the_outside_holds_up_no_other_thread(bench, program, way, printed):
    bench.count(program("turns.c"), way, seed=1)

    assert int(bench.stdout) == printed


def test_a_crash_ends_the_threads_that_wait(bench, program):
    assert bench.run(program("turns.c"), "crash", seed=1).returncode == -signal.SIGABRT
