"""A slowdown that slipped in is found, traced and reported, with nobody watching."""

import random

from sqlalchemy import select

from phasewatch.store.models import Chore
from phasewatch.store.queue import leases
from tests.service.bot import on_both_bots, on_the_embedded_bot
from tests.service.history_tools import call, commit, new_token, settle_history, upload
from tests.service.projects import replies, report, toy_config, workload


def shifts(project):
    return project.bot.api(f"/repos/{project.name}/shifts")["items"]


def measured(project):
    return [
        job["head_sha"]
        for job in project.bot.api(f"/repos/{project.name}/jobs")["items"]
        if job["kind"] == "push"
    ]


def merged_as(project, sha, size=1000):
    """A pull request, measured at `size`, that landed as this commit."""
    pull = project.github.open_pull_request(
        project.repository, project.change(size, start=project.git.base)
    )
    project.bot.settle()
    project.github.mark_merged(pull, sha)
    return pull


@on_both_bots
def test_a_slowdown_among_unmeasured_commits_is_told_once_to_its_pull_request(bot, github, project):
    project.land(1000)
    broken = {"build.sh": "exit 1"}
    for number in range(7):
        commit(project, 1000, broken if number == 6 else None)
    before = commit(project, 1000, {"build.sh": ""})
    culprit = commit(project, 1500)
    innocent = [commit(project, 1500) for _ in range(4)]
    guilty, bystander = merged_as(project, culprit), merged_as(project, innocent[0])
    project.land(1500)
    settle_history(bot)
    project.land(1500)
    settle_history(bot)

    [shift] = shifts(project)
    assert (shift["sha"], shift["before_sha"], shift["change"]) == (culprit, before, 0.5)
    [told] = replies(guilty)
    assert culprit[:7] in told
    assert "+50.00%" in told
    assert bystander.bot_comments == []
    states = [job["state"] for job in bot.api(f"/repos/{project.name}/jobs")["items"]]
    assert states.count("failed") == 1
    assert len(measured(project)) <= 8


def test_a_commit_whose_job_was_cancelled_is_measured_again_before_anybody_is_told(
    bot, project, gate
):
    project.land(1000)
    culprit, innocent = commit(project, 1500, gate.files), commit(project, 1500, {"build.sh": ""})
    guilty, bystander = merged_as(project, culprit), merged_as(project, innocent)
    project.github.announce_push(project.repository, innocent)
    first_build = gate.wait_until_reached()
    [job] = bot.api(f"/repos/{project.name}/jobs", sha=culprit)["items"]
    assert call(bot, "POST", f"/jobs/{job['id']}/cancel", new_token(bot, project.name)).ok
    bot.wait_for(lambda: gate.processes() - first_build, "the second build")
    gate.open()
    settle_history(bot)
    assert culprit[:7] in replies(guilty)[0]
    assert replies(bystander) == []


def test_a_regression_that_its_report_showed_is_not_told_again(bot, project):
    project.land(1000)
    pull = merged_as(project, commit(project, 1500), size=1500)
    project.land(1500)
    settle_history(bot)
    assert shifts(project)[0]["commits_between"] == 0
    assert "1 regression" in report(pull)
    assert replies(pull) == []


def test_a_shift_that_comes_with_another_config_or_input_is_labelled_and_blames_nobody(
    bot, make_project
):
    config = """
    [[workload]]
    name = "emit"
    run = "cp {inputs}/%s {out}/a"
    output = "a"
    metrics = ["size"]
    """
    project = make_project(config % "one")
    project.land(files={"one": "x" * 100, "two": "x" * 300})
    longer = project.land(files={"one": "x" * 200})
    other = project.land(files={".phasewatch.toml": config % "two"})
    settle_history(bot)
    causes = {each["sha"]: each["coincides_with"] for each in shifts(project)}
    assert causes == {longer: "inputs", other: "config"}
    assert not any("/comments" in each.request.path for each in bot.github.exchanges)
    assert bot.api(f"/repos/{project.name}/regressions")["items"] == []


def test_a_new_testbed_and_slow_drift_are_named_as_such(bot, project):
    for position in range(1, 31):
        testbed, value = ("old", 10**6 + 500 * position) if position < 29 else ("new", 2 * 10**6)
        upload(bot, project.name, position, [{"samples": [value], "testbed": testbed}])
    settle_history(bot)
    found = [(each["kind"], each["coincides_with"]) for each in shifts(project)]
    assert found == [("step", "testbed"), ("drift", None)]


def test_perf_bisect_searches_a_range_from_before_the_bot_and_answers(bot, github, project):
    good = commit(project, 1000)
    commit(project, 1000)
    culprit = commit(project, 1200, title="Ask @everyone to `look`")
    commit(project, 1200)
    project.land(1200)
    pull = project.open(1200)
    github.comment(pull, "/perf bisect")
    github.comment(pull, "/perf bisect nowhere..main")
    github.comment(pull, f"/perf bisect {good}..main", by="stranger")
    settle_history(bot)
    assert len(measured(project)) == 1
    github.comment(pull, f"/perf Bisect {good[:8]}..main")
    settle_history(bot)
    text = "\n".join(replies(pull))
    assert "No known slowdown" in text
    assert "no branch, tag or commit `nowhere`" in text
    assert f"- {culprit[:7]} `Ask @everyone to 'look'`: `emit` `size` +20.00%" in replies(pull)[-1]


def test_a_backfill_measures_old_commits_and_bothers_nobody(bot, project):
    first = commit(project, 100, {".phasewatch.toml": None})
    old = [commit(project, size) for size in (200, 300, 400, 500)]
    pull = merged_as(project, old[1], size=500)
    project.land(500, {".phasewatch.toml": toy_config()})
    token, path = new_token(bot, project.name), f"/repos/{project.name}/backfills"
    asked = call(bot, "POST", path, token, first=first, last=old[-1], step=2).json()
    wrong = call(bot, "POST", path, token, first="nowhere", last="main").json()
    settle_history(bot)
    assert [each["value"] for each in project.history()] == [100, 300, 500, 500]
    assert bot.api(f"{path}/{asked['id']}")["jobs_started"] == 3
    assert "`nowhere`" in bot.api(f"{path}/{wrong['id']}")["error"]
    assert replies(pull) == []


def test_the_real_changes_of_an_exact_series_teach_it_no_wider_threshold(bot, make_project):
    project = make_project(toy_config(more=workload("steady")))
    project.land(100_000)
    settle_history(bot)
    noise, testbed = random.Random(0), project.history()[0]["testbed"]
    series = {"workload": "emit", "subject": "output", "metric": "size", "unit": "bytes"}
    for position in range(10, 30):
        size = round(noise.gauss(100_000, 200))
        upload(bot, project.name, position, [series | {"samples": [size], "testbed": testbed}])
    pull = project.open(100_300)
    settle_history(bot)
    rows = {row["workload"]: row for row in bot.comparison(pull)["rows"] if row["workload"]}
    assert (rows["emit"]["verdict"], rows["steady"]["verdict"]) == ("regressed", "regressed")
    assert "(learned)" not in report(pull)


def test_a_threshold_of_zero_bisects_the_smallest_slowdown(bot, make_project):
    project = make_project("thresholds.size = 0\n" + toy_config())
    project.land(100_000)
    commit(project, 100_000)
    culprit = commit(project, 100_001)
    commit(project, 100_001)
    project.land(100_001)
    settle_history(bot)
    assert [(each["sha"], each["commits_between"]) for each in shifts(project)] == [(culprit, 0)]


@on_the_embedded_bot
def test_catching_up_after_a_bisection_does_not_measure_the_tip_again(bot, project):
    project.land(1000)
    commit(project, 1500)
    tip = project.land(1500)
    settle_history(bot)
    assert measured(project)[0] != tip

    def caught_up_at():
        with bot.database.reading() as session:
            return session.scalar(select(Chore.last_started_at).filter_by(name="catch-up"))

    before = caught_up_at()
    with bot.database.transaction() as session:
        leases.bring_forward(session, "catch-up")
    bot.wait_for(lambda: caught_up_at() != before, "the bot to catch up")
    settle_history(bot)
    assert measured(project).count(tip) == 1


@on_the_embedded_bot
def test_a_commit_whose_compiler_writes_nothing_is_no_improvement(bot, project):
    for size in (1000, 0):
        project.land(size)
        settle_history(bot)
    [shift] = shifts(project)
    assert (shift["verdict"], shift["coincides_with"]) == ("inconclusive", "work-done")
