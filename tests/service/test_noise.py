"""History blames a commit only for a step that it has earned, and follows a metric's direction."""

import pytest

from tests.service.history_tools import settle_history, upload
from tests.service.projects import replies, report, toy_config
from tests.service.test_bisection import shifts
from tests.support import toy

LEVEL = 1_000_000
SPEED = 'measure.speed = { run = "cat {src}/speed", better = "higher" }'


def steps_in(bot, tmp_path, *commits):
    """Each commit is a row's fields, and those of its workload."""
    name = f"acme/{tmp_path.name}"
    for position, (row, workload) in enumerate(commits, start=1):
        upload(bot, name, position, [row], workloads=[{"workload": "compile", **workload}])
    settle_history(bot)
    found = bot.api(f"/repos/{name}/shifts")["items"]
    return [(int(each["sha"][:4], 16), each["coincides_with"]) for each in reversed(found)]


def counts(*samples, **fields):
    return {"samples": list(samples), **fields}


def test_an_upgraded_tool_takes_the_blame_but_one_that_a_commit_brings_in_does_not(bot, tmp_path):
    levels = [(LEVEL, {"a": "1"}), (2 * LEVEL, {"a": "2"}), (3 * LEVEL, {"a": "2", "b": "1"})]
    commits = [(counts(level), {"tools": tools}) for level, tools in levels]
    assert steps_in(bot, tmp_path, *commits) == [(2, "testbed"), (3, None)]


def test_a_step_within_the_noise_or_without_a_second_seed_is_no_shift(bot, tmp_path):
    def noisy(level, *offsets):
        return counts(*(level + 1000 * each for each in offsets), noise=0.003, repeats=False), {}

    assert steps_in(
        bot,
        tmp_path,
        (counts(LEVEL - 6000), {}),
        (counts(LEVEL + 3000), {}),
        noisy(LEVEL, 0, 4, -3, 1, -4, 2),
        noisy(LEVEL + 3000, 4, -2, 1, -4, 3, 0),
        noisy(LEVEL + 90_000, 1, 3, -4, 0, 2, -2),
    ) == [(5, None)]


def test_a_pools_chunk_and_a_lost_allocator_are_no_shifts(bot, tmp_path):
    def heap(value, chunks, **fields):
        return counts(value, metric="allocated-bytes", large_blocks={LEVEL: chunks}, **fields), {}

    lost = {"unmatched": ["bump"]}
    commits = heap(5 * LEVEL, 5), heap(6 * LEVEL, 6), heap(9 * LEVEL, 6, **lost)
    assert steps_in(bot, tmp_path, *commits, heap(12 * LEVEL, 9, **lost)) == [(4, None)]


def test_a_lucky_collection_is_no_shift_and_hides_none(bot, tmp_path):
    def collected(own, collector):
        work = {"collector": collector, "largest": {"collector": 100_000}}
        return counts(own + collector, runtime=[work]), {}

    levels = [(LEVEL, 400_000), (LEVEL, 490_000), (LEVEL, 490_000), (LEVEL + 20_000, 470_000)]
    levels += [(LEVEL + 20_000, 470_000), (LEVEL + 40_000, 400_000), (LEVEL + 40_000, 900_000)]
    commits = (collected(*each) for each in levels)
    assert steps_in(bot, tmp_path, *commits) == [(4, None), (6, None), (7, None)]
    found = bot.api(f"/repos/acme/{tmp_path.name}/shifts")["items"]
    assert [round(each["change"], 3) for each in found] == [0.347, 0.013, 0.013]


PLAIN = {"repeatable": True, "setup": {"compiler": []}}
SEEDED = {"repeatable": True, "setup": {"compiler": ["threads"]}}


@pytest.mark.parametrize(
    ("metric", "before", "after", "cause"),
    [
        ("instructions", {}, SEEDED, "config"),
        ("instructions", SEEDED, {"repeatable": False}, "config"),
        ("instructions", {}, PLAIN, None),
        ("instructions", {}, PLAIN | {"setup": {"program": ["threads"]}}, None),
        ("instructions", PLAIN, SEEDED, None),
        ("size", {}, SEEDED, None),
    ],
)
def test_only_a_step_that_seeding_may_have_made_blames_nobody(
    bot, tmp_path, metric, before, after, cause
):
    commits = (counts(LEVEL, metric=metric), before), (counts(2 * LEVEL, metric=metric), after)
    assert steps_in(bot, tmp_path, *commits) == [(2, cause)]


def test_the_commit_that_brings_noise_and_a_slowdown_is_found_and_no_later_one(bot, make_project):
    project = make_project(toy.config())
    project.land(files=toy.toy())
    settle_history(bot)
    project.git.commit("Nothing")
    culprit = project.git.commit("Hash", toy.toy(NOISE=20_000, WORK=700_000))
    for salt in (1234, 98765):
        project.land(files=toy.toy(NOISE=20_000, WORK=700_000, SALT=salt))
        settle_history(bot)

    steps = [each for each in shifts(project) if each["series"]["metric"] == "instructions"]
    assert [(e["sha"], e["commits_between"], e["coincides_with"]) for e in steps] == [
        (culprit, 0, None)
    ]
    assert 0.002 < steps[0]["series"]["noise"] < 0.02

    pull = project.open(files=toy.toy(NOISE=20_000, WORK=700_000, SALT=555))
    bot.settle()
    rows = [each for each in bot.comparison(pull)["rows"] if each["metric"] == "instructions"]
    [total] = [each for each in rows if not each["phase"]]
    assert (total["verdict"], total["repeats"]) == ("inconclusive", False)
    assert not {"regressed", "improved"} & {each["verdict"] for each in rows}


def test_a_fall_is_bisected_and_red_where_more_is_better(bot, github, make_project):
    project = make_project(toy_config(more=SPEED))
    project.land(files={"speed": "100"})
    pull = project.open()
    bot.settle()
    culprit = project.git.commit("Slow down", {"speed": "50"})
    github.mark_merged(pull, culprit)
    project.land(files={"speed": "50"})
    settle_history(bot)
    project.git.commit("Speed up", {"speed": "150"})
    project.land(files={"speed": "150"})
    settle_history(bot)

    rise, fall = shifts(project)
    assert (fall["sha"], fall["series"]["better"]) == (culprit, "higher")
    assert (fall["commits_between"], rise["commits_between"]) == (0, 1)
    assert "🔴 -50.000%" in replies(pull)[0]
    page = bot.get(f"/repos/{project.name}?show=all").text
    assert '"worse">-50.000%' in page
    assert '"better">+200.000%' in page


def test_a_metric_of_fail_on_that_nothing_measures_fails_the_check(bot, make_project):
    pull = make_project(toy_config('fail_on = "peak-heap"')).open()
    bot.settle()
    assert pull.check_runs[-1]["conclusion"] == "failure"
    assert "1 metric not measured" in report(pull)


def test_a_step_to_another_method_blames_nobody_and_a_later_one_does(bot, tmp_path):
    def size(value, **fields):
        return counts(value, metric="size", unit="bytes", workload=None, **fields), {}

    later = (size(value, method="by sections") for value in (90_000, 90_000, 95_000))
    assert steps_in(bot, tmp_path, size(LEVEL), *later) == [(2, "config"), (4, None)]
