"""The life of a pull request, and of its check."""

from dataclasses import replace

import pytest

from demo.stand_in.hook import Delivery
from tests.service.bot import on_both_bots, on_the_embedded_bot
from tests.service.projects import emitting, report, toy_config


@on_both_bots
def test_a_push_cancels_the_job_it_outdates_with_its_processes(bot, project, gate):
    pull = project.open(2000, gate.files)
    gate.wait_until_reached()
    project.push(pull, 3000)
    bot.settle()
    assert gate.processes() == set()
    assert bot.states(pull) == ["cancelled", "done"]
    assert "+200.00%" in report(pull)


def test_closing_cancels_and_reopening_starts_again(bot, github, project, gate):
    pull = project.open(2000, gate.files)
    gate.wait_until_reached()
    github.set_open(pull, False)
    gate.wait_until_deserted()
    bot.settle()
    assert (bot.states(pull), pull.bot_comments) == (["cancelled"], [])
    assert [run["conclusion"] for run in pull.check_runs] == ["cancelled"]

    gate.open()
    github.set_open(pull, True)
    bot.settle()
    assert "+100.00%" in report(pull)
    assert [run["conclusion"] for run in pull.check_runs] == ["cancelled", "neutral"]


def test_a_fix_updates_the_comment_and_folds_the_earlier_push(bot, project):
    pull = project.open(2000)
    bot.settle()
    [comment], first = pull.bot_comments, pull.head_sha
    project.push(pull)
    bot.settle()
    assert pull.bot_comments == [comment]
    now, _, earlier = comment.body.partition("<details><summary>Earlier pushes")
    assert "regression" not in now
    assert f"- {first[:7]}: 1 regression" in earlier
    assert pull.check_runs[-1]["conclusion"] == "success"


def test_the_base_is_the_merge_base_and_the_config_is_the_tips(bot, github, project):
    head, branched_at = project.change(), project.git.base
    project.git.commit(
        "Move on", emitting(5000) | {".phasewatch.toml": toy_config('comment = "always"')}
    )
    pull = github.open_pull_request(project.repository, head)
    bot.settle()
    assert pull.base_sha != branched_at
    assert bot.comparison(pull)["base"]["sha"] == branched_at
    assert "regression" not in report(pull)


def test_a_new_base_branch_is_measured_but_a_new_title_is_not(bot, github, project):
    release = project.git.branch("release", files=emitting(1500))
    pull = github.open_pull_request(project.repository, project.change(3000, start="release"))
    bot.settle()
    github.retitle(pull, "Better")
    bot.settle()
    assert bot.states(pull) == ["done"]
    assert "+200.00%" in report(pull)

    github.change_base(pull, "release")
    bot.settle()
    assert bot.comparison(pull)["base"]["sha"] == release
    assert "+100.00%" in report(pull)


def test_drafts_and_labels_are_configurable(bot, github, make_project):
    policy = 'drafts = false\nlabels = "perf"\nskip_labels = ["No perf"]'
    pull = make_project(toy_config(policy)).open(2000, draft=True, labels=("no perf",))
    bot.settle()
    assert "Drafts are not measured" in pull.check_runs[-1]["output"]["title"]
    github.set_draft(pull, False)
    github.toggle_label(pull, "no perf")
    bot.settle()
    assert bot.states(pull) == ["skipped"]
    github.toggle_label(pull, "Perf")
    bot.settle()
    assert bot.states(pull) == ["skipped", "done"]
    assert [run["conclusion"] for run in pull.check_runs] == ["skipped", "neutral"]


def test_ignored_paths_are_not_measured_and_an_old_result_is_marked(bot, github, project):
    only_docs = project.git.branch("docs", files={"docs/manual.txt": "Read me"})
    pull = github.open_pull_request(project.repository, only_docs)
    bot.settle()
    assert (bot.states(pull), pull.bot_comments) == (["skipped"], [])

    project.push(pull, 2000)
    bot.settle()
    github.push_to(pull, only_docs)
    bot.settle()
    assert report(pull).startswith("**This is the result of an earlier push.**")


def test_the_check_shows_the_queue_then_the_verdict_and_runs_again(bot, github, project, gate):
    project.open()
    bot.settle()
    running = project.open(files=gate.files)
    gate.wait_until_reached()
    first = project.open(2000)
    bot.answer()
    second = project.open(3000)
    bot.answer()
    shown = [
        (run["status"], run["output"]["title"])
        for [run] in (running.check_runs, first.check_runs, second.check_runs)
    ]
    assert shown == [
        ("in_progress", "Measuring, which usually takes under a minute"),
        ("queued", "Queued at position 1, expected to start in under a minute"),
        ("queued", "Queued at position 2, expected to start in under a minute"),
    ]
    gate.open()
    bot.settle()
    [run] = first.check_runs
    assert (run["conclusion"], run["output"]["title"]) == ("neutral", "1 regression")
    assert "+100.00%" in run["output"]["summary"]
    assert run["details_url"].startswith(bot.url)

    github.press_rerun(project.repository, run)
    bot.settle()
    suite = {"head_sha": first.head_sha, "pull_requests": []}
    github.emit("check_suite", project.repository, action="rerequested", check_suite=suite)
    bot.settle()
    assert bot.states(first) == ["done"] * 3
    assert [run["status"] for run in first.check_runs] == ["completed"] * 3


def test_a_job_that_replaces_another_takes_over_its_unfinished_check(bot, github, project, gate):
    pull = project.open(2000, gate.files)
    gate.wait_until_reached()
    github.comment(pull, "/perf")
    bot.answer()
    gate.open()
    bot.settle()
    assert bot.states(pull) == ["cancelled", "done"]
    assert [run["conclusion"] for run in pull.check_runs] == ["neutral"]


@on_the_embedded_bot
@pytest.mark.parametrize(("fail_on", "state"), [("size", "failure"), ("instructions", "success")])
def test_a_plain_token_sets_a_status_that_fails_per_metric(bot, make_project, gate, fail_on, state):
    pull = make_project(toy_config(f'fail_on = "{fail_on}"')).open(2000, gate.files)
    bot.wait_for(lambda: pull.statuses, "a status")
    gate.open()
    bot.settle()
    assert pull.statuses[0]["state"] == "pending"
    assert (pull.statuses[-1]["state"], pull.statuses[-1]["description"]) == (state, "1 regression")
    assert pull.check_runs == []


def test_a_merge_queue_gets_its_check_and_no_comment(bot, github, make_project, gate):
    project = make_project(toy_config('fail_on = "size"'))
    pull = project.open(fork=True)
    slower, stuck = project.change(2000), project.change(files=gate.files)
    github.merge_queue(pull, slower)
    bot.settle()
    github.merge_queue(pull, stuck)
    gate.wait_until_reached()
    github.merge_queue(pull, stuck, "destroyed")
    gate.wait_until_deserted()
    bot.settle()
    conclusions = {run["head_sha"]: run["conclusion"] for run in project.repository.check_runs}
    assert (conclusions[slower], conclusions[stuck]) == ("failure", "cancelled")
    assert pull.bot_comments == []


def test_a_deleted_comment_is_posted_again(bot, project):
    pull = project.open(2000)
    bot.settle()
    pull.comments.clear()
    project.push(pull, 3000)
    bot.settle()
    assert "+200.00%" in report(pull)


def test_a_renamed_repository_keeps_its_comment_and_its_jobs(bot, github, make_project, gate):
    project = make_project(toy_config(), owner="exact")
    pull = project.open(2000, gate.files)
    gate.wait_until_reached()
    under_the_old_name = github.hook.attempts[-1].delivery
    github.hook.held = held = []
    github.rename(project.repository, (former := project.name) + "-renamed")
    github.hook.held = None
    gate.open()
    bot.settle()
    assert "+100.00%" in report(pull)

    github.hook.deliver(held[0])
    project.push(pull, 3000)
    bot.settle()
    github.hook.deliver(replace(under_the_old_name, guid="late"))
    bot.settle()
    assert "+200.00%" in report(pull)
    assert bot.states(pull) == ["done", "done"]
    assert bot.get(f"/repos/{former}").url.endswith(f"/repos/{former}-renamed")


def test_a_repository_that_moves_to_an_unlisted_owner_runs_nothing(bot, github, project):
    pull = project.open(2000)
    bot.settle()
    github.rename(project.repository, project.name.replace("acme/", "stranger/"))
    project.push(pull, 3000)
    bot.settle()
    assert bot.states(pull) == ["done"]


def test_an_uninstalled_app_stops_and_a_new_installation_goes_on(bot, github, project, gate):
    pull = project.open(2000, gate.files)
    gate.wait_until_reached()
    bot.answer()
    github.uninstall(project.repository)
    gate.wait_until_deserted()
    bot.settle()
    assert (bot.states(pull), pull.bot_comments) == (["cancelled"], [])

    project.repository.installed = True
    project.repository.installation_id += 10**6
    project.push(pull, 3000)
    bot.settle()
    assert "+200.00%" in report(pull)


def test_a_suspended_app_goes_on_once_it_is_unsuspended(bot, github, project):
    pull = project.open(2000)
    bot.settle()
    github.set_suspended(project.repository, True)
    bot.settle()
    project.push(pull, 3000)
    bot.settle()
    assert bot.states(pull) == ["done"]
    github.set_suspended(project.repository, False)
    project.push(pull, 4000)
    bot.settle()
    assert "+300.00%" in report(pull)


def test_a_repository_is_taken_from_the_installation_and_added_again(bot, github, project, gate):
    def change(action):
        listed = {f"repositories_{action}": [github.shapes.repository(project.repository)]}
        installation = github.shapes.installation(project.repository)
        payload = {"action": action, "installation": installation} | listed
        project.repository.installed = action == "added"
        github.hook.deliver(Delivery("installation_repositories", payload))
        bot.settle()

    pull = project.open(2000, gate.files)
    gate.wait_until_reached()
    bot.answer()
    change("removed")
    assert bot.states(pull) == ["cancelled"]
    change("added")
    project.push(pull, 3000)
    bot.settle()
    assert "+200.00%" in report(pull)
