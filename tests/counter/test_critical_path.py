"""The critical path of programs whose schedule is known."""

import pytest

PHASES = {"parse": ["parse"], "emit": ["emit"]}
# The words for schedules.c, the cores, and the path in millions of instructions.
KNOWN = [
    ("evenly 4 40e6 10e6", None, 50),
    ("evenly 8 20e6 0", 2, 80),
    ("evenly 3 40e6 10e6", 1, 130),
    ("locking 2 20 1e6 1e5", None, 40),
    ("locking 2 2000 1e4 2500", None, 40),
    ("locking 2 2000 1e4 1e4", None, 40),
    ("locking 4 1000 1e4 2500", None, 40),
    ("locking 8 500 1e4 1e4", None, 40),
    ("locking 2 400 1e4 9e4", None, 40),
    ("locking 4 2000 100 2e4", None, 40.3),
    ("spin-locking 2 1000 2e4 5000", None, 40),
    ("in-step 2 1000 4e4 1e4", None, 40),
    ("in-step 4 40 1e6 1e5", None, 40),
    ("queueing 2 1000 4e4 1e4", None, 40),
    ("queueing 2 10 1e6 4e6", None, 41),
    *((f"following 2 30e6 10e6 {how}", None, 40) for how in range(4)),
    ("jobs 1 10e6 20e6 10e6", None, 40),
    ("jobs 4 10e6 40e6 20e6", None, 40),
    ("jobs 2 40e6 1e6 9e6 10e6 10e6", None, 40),
    ("jobs 4 20e6 20e6 20e6 20e6", 2, 40),
    ("pipe 1 30e6 10e6", None, 40),
    ("pipe 100 4e5 1e5", None, 40.1),
    ("pipe 100 1e5 4e5", None, 40.1),
]


@pytest.fixture
def count(bench, program):
    def counted(words, seed=1, **request):
        return bench.count(program("schedules.c"), *words.split(), seed=seed, **request)

    return counted


@pytest.mark.parametrize(("words", "cores", "millions"), KNOWN)
def test_a_known_schedule_comes_out_within_five_percent(count, words, cores, millions):
    counts = count(words, cores=cores)
    assert counts.total.path == pytest.approx(millions * 1e6, rel=0.05)
    assert counts.is_shared


def test_one_threads_path_is_its_instructions(count):
    counts = count("alone 3e6 1e6", phases=PHASES)
    for tally in (counts.total, *counts.phases.values()):
        assert (tally.path, tally.path_runtime.parts) == (tally.instructions, tally.runtime.parts)
    assert not counts.is_shared


@pytest.mark.parametrize("words", ["evenly 4 40e6 10e6", "pipe 1 10e6 40e6"])
def test_the_phases_add_up_to_the_path(count, words):
    counts = count(words, phases=PHASES)
    paths = {name: tally.path for name, tally in counts.phases.items()}
    assert sum(paths.values()) == counts.total.path
    assert (paths["parse"], paths["emit"]) == pytest.approx((10e6, 40e6), rel=0.01)


def test_the_same_seed_gives_the_same_path(count):
    assert len({count("locking 4 300 1e4 2e4").total.path for _ in range(3)}) == 1


def test_commands_follow_each_other(bench, program):
    for words in ("evenly 2 10e6 0", "jobs 2 20e6 20e6"):
        assert bench.run(program("schedules.c"), *words.split(), seed=1).returncode == 0
    assert bench.read().total.path == pytest.approx(30e6, rel=0.03)


def test_make_runs_its_jobs_side_by_side(bench, program):
    job = f"{program('schedules.c')} alone 60e6 0"
    (bench.folder / "Makefile").write_text(f"all: a b c d\n\t{job}\na b c d:\n\t{job}\n")
    paths = [bench.count("make", f"-j{jobs}", seed=1).total.path for jobs in (1, 2, 4)]
    assert paths == pytest.approx([300e6, 180e6, 120e6], rel=0.05)


def test_threads_that_take_no_turns_have_no_path(count):
    assert count("evenly 2 1e6 0", seed=None).total.path is None


def test_the_timeline_shows_when_each_thread_works(count):
    timeline = count("evenly 3 40e6 10e6", phases=PHASES).timeline
    stints = [stint for thread in timeline.threads for stint in thread]
    emitting = [
        (each.start, each.end) for each in stints if each.phase == "emit" and each.busy == 1
    ]
    assert emitting == [pytest.approx((10e6, 50e6), abs=1e6)] * 3
    [parsing] = [each for each in stints if each.phase == "parse" and each.busy == 1]
    assert (parsing.start, parsing.end) == pytest.approx((0, 10e6), abs=1e6)


def test_a_wait_for_a_lock_goes_to_its_holder_and_no_other_wait_does(count):
    waits = count("locking 2 20 1e6 0", calls=True).calls.lock_waits
    assert waits == {"intern": pytest.approx(30e6, rel=0.4)}
    assert count("in-step 2 20 1e6 0", calls=True).calls.lock_waits == {}


@pytest.mark.parametrize("cores", [1, 8, 100])
def test_a_program_sees_the_cores_that_it_is_given(bench, count, cores):
    count("cores", cores=cores)
    assert bench.stdout.split() == [str(cores)] * 3
    bench.count("node", "-p", "`${os.cpus().length} ${os.availableParallelism()}`", cores=cores)
    assert bench.stdout.split() == [str(cores)] * 2


def test_workers_in_no_phase_are_on_the_path_of_the_phase_that_waits_for_them(count):
    phases = count("evenly 4 40e6 10e6", phases={"parse": ["parse"], "back": ["in_threads"]}).phases
    assert (phases["back"].path, phases["other"].instructions) == pytest.approx(
        (40e6, 160e6), rel=0.01
    )
