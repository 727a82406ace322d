"""The scheduler's rules, with runs that only wait for each other."""

import os
import time
from threading import Barrier, Event

import pytest

from phasewatch.core.errors import Cancelled, DiskFull, MeasurementError
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.host.workbench import Tracker
from phasewatch_workers.measure.run.requests import (
    Load,
    RunRequest,
    meanwhile,
    outcomes_of,
    together,
    value_of,
)
from phasewatch_workers.measure.run.scheduler import Scheduler

PATIENCE_S = 30


@pytest.fixture
def scheduler(tmp_path):
    scheduler = Scheduler(2, Cache(tmp_path, fresh=False), Tracker())
    yield scheduler
    scheduler.clear()


def in_turn(*runs):
    values = []
    for run in runs:
        values.append((yield from value_of(run)))
    return values


def most_at_once(scheduler, *kinds):
    """For each run, how many were going on while it was, itself included."""
    running = []

    def perform():
        running.append(None)
        time.sleep(0.05)
        company = len(running)
        time.sleep(0.05)
        running.pop()
        return company

    return [
        done.value for done in scheduler.run(outcomes_of([RunRequest(perform, **k) for k in kinds]))
    ]


def test_a_run_takes_a_core_and_a_timed_one_may_take_the_machine(scheduler):
    found = most_at_once(scheduler, {}, {}, {}, {"load": Load.ALONE}, {}, {})
    assert (max(found), found[3]) == (2, 1)


def test_two_runs_never_share_a_folder_of_the_users(scheduler):
    assert most_at_once(scheduler, {"folder": "/project"}, {"folder": "/project"}) == [1, 1]


def test_a_stage_goes_on_while_another_still_waits(scheduler):
    meeting = Barrier(2, timeout=PATIENCE_S)
    stages = (
        in_turn(RunRequest(meeting.wait)),
        in_turn(RunRequest(lambda: 2), RunRequest(meeting.wait)),
    )
    assert sorted(scheduler.run(together(stages))) == [0, 1, 2]


@pytest.mark.parametrize(("load", "niceness"), [(Load.BUILD, 19), (Load.TIMED, os.nice(0))])
def test_a_head_start_is_not_repeated_and_gives_way_only_to_a_build(scheduler, load, niceness):
    started, seen = Event(), []
    count = RunRequest(lambda: (seen.append(os.nice(0)), started.set()))

    first = RunRequest(lambda: started.wait(PATIENCE_S), load=load)
    assert scheduler.run(meanwhile(value_of(first), value_of(count)))
    scheduler.run(value_of(count))

    assert seen == [niceness]
    assert scheduler.run(value_of(RunRequest(lambda: os.nice(0)))) == os.nice(0)


def test_a_timed_run_gets_no_head_start(scheduler):
    started = Event()
    build, timed = (
        RunRequest(lambda: started.wait(0.2), load=Load.BUILD),
        RunRequest(started.set, load=Load.TIMED),
    )
    assert not scheduler.run(meanwhile(value_of(build), value_of(timed)))


def test_a_run_that_failed_early_is_tried_once_more_when_it_is_needed(scheduler):
    tries, failed = [], Event()

    def fail():
        tries.append(None)
        failed.set()
        raise MeasurementError(f"Try {len(tries)}")

    count, build = RunRequest(fail), RunRequest(lambda: (failed.wait(PATIENCE_S), time.sleep(0.1)))
    scheduler.run(meanwhile(value_of(build), value_of(count)))

    assert [str(each) for each in scheduler.run(outcomes_of([count, count]))] == ["Try 2"] * 2


def test_a_run_that_nobody_wants_any_more_is_stopped(scheduler):
    stopped = Event()

    def hang():
        while not scheduler.has_stopped():
            time.sleep(0.01)
        stopped.set()
        raise Cancelled

    scheduler.run(meanwhile(value_of(RunRequest(lambda: None)), value_of(RunRequest(hang))))

    assert scheduler.run(value_of(RunRequest(lambda: stopped.wait(PATIENCE_S))))


def test_a_fault_of_the_machine_is_no_outcome_of_a_run(scheduler):
    def fill_the_disk():
        raise DiskFull

    with pytest.raises(DiskFull):
        scheduler.run(outcomes_of([RunRequest(fill_the_disk)]))


def test_the_progress_names_the_build_while_a_count_comes_and_goes_beside_it():
    told = []
    tracker = Tracker(told.append)
    with tracker.step("Building head"):
        with tracker.step("Counting (base)", is_aside=True):
            pass
        assert {each.step for each in told} == {"Building head"}
    with tracker.step("Counting a"):
        with tracker.step("Counting b"):
            assert told[-1].step == "Counting b"
        assert (told[-1].step, told[-1].done) == ("Counting a", 3)
