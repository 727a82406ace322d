"""What holds for the replay of any processes, also of those that a hostile report makes up."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasewatch_workers.measure.engines.counter.replay import EVENTS, ProcessStep, replay

TIMES = st.integers(0, 1000)
STEPS = st.tuples(TIMES, st.sampled_from(EVENTS), st.integers(1, 5), st.integers(1, 3))


def step(time, event="end", channel=0, amount=1):
    return ProcessStep(0, time, time, event, channel, amount)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.lists(STEPS, min_size=1, max_size=6), max_size=5), st.sampled_from([None, 1, 2]))
def test_the_path_lies_between_one_process_and_all_of_them(made_up, cores):
    processes = {pid: [step(*each) for each in own] for pid, own in enumerate(made_up, 1)}
    placed = replay(processes, cores)
    ran = {each.step for each in placed}
    started = [own for own in processes.values() if own[0] in ran]
    assert len(placed) == len(ran) == sum(map(len, started))
    if placed:
        length, work = placed[-1].end, sum(each.time for each in ran)
        least = max(work / (cores or 99), *(sum(each.time for each in own) for own in started))
        assert least - 1e-6 <= length <= work + 1e-6
        assert sum(each.end - each.start for each in placed[-1].chain()) == pytest.approx(length)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(TIMES, min_size=1, max_size=8), st.integers(1, 4), st.randoms())
def test_jobs_take_the_first_free_slot_in_whichever_order_they_really_ended(jobs, slots, chance):
    parent, running, free_at = [], [], [0] * slots
    for pid, time in enumerate(jobs, 2):
        if len(running) == slots:
            parent.append(step(0, "wait-any", running.pop(chance.randrange(slots))))
        parent.append(step(0, "fork", pid))
        running.append(pid)
        free_at[free_at.index(min(free_at))] += time
    parent += [*(step(0, "wait-any", pid) for pid in running), step(0)]
    processes = {1: parent, **{pid: [step(time)] for pid, time in enumerate(jobs, 2)}}
    assert replay(processes, None)[-1].end == max(free_at)
