"""A commit has one check, whoever opens a pull request with it."""

import pytest

from demo.stand_in import Fault
from tests.service.bot import on_both_bots
from tests.service.projects import toy_config

STATUS_OF = {"skipped": "success", "action_required": "pending", "queued": "pending"}


@pytest.fixture
def project(make_project):
    project = make_project(toy_config('fail_on = "any"\ndrafts = false'))
    project.git.branch("unconfigured", files={".phasewatch.toml": None}, start="main")
    return project


def states(pull):
    """All that the commit has shown, oldest first."""
    runs = [run.get("conclusion") or run["status"] for run in pull.check_runs]
    return runs or [status["state"] for status in pull.statuses]


def shows(pull, state):
    return states(pull)[-1] == (state if pull.check_runs else STATUS_OF.get(state, state))


def duplicate(pull, github, **how):
    how = {"author": "stranger"} | how
    return github.open_pull_request(pull.repository, pull.head_sha, **how)


@on_both_bots
@pytest.mark.parametrize("how", [{"draft": True}, {"base": "unconfigured"}], ids=str)
def test_a_skipped_duplicate_never_passes_the_check_of_a_regression(bot, github, project, how):
    pull = project.open(2000)
    bot.settle()
    second = duplicate(pull, github, **how)
    bot.settle()
    assert bot.states(second) == ["skipped"]
    assert shows(pull, "failure")
    assert not {"success", "skipped"} & set(states(pull))
    said = pull.check_runs[-1]["output"]["title"] if pull.check_runs else pull.statuses[-1]
    assert "Pull request 1: 1 regression" in str(said)

    github.set_open(pull, False)
    bot.settle()
    assert shows(second, "skipped")
    github.set_open(pull, True)
    bot.settle()
    assert shows(pull, "failure")


@on_both_bots
def test_closing_a_duplicate_gives_a_clean_check_back(bot, github, project):
    pull = project.open()
    bot.settle()
    second = duplicate(pull, github, fork=True)
    bot.settle()
    assert shows(pull, "action_required")
    github.set_open(second, False)
    bot.settle()
    assert shows(pull, "success")
    github.mark_merged(pull)
    bot.settle()
    assert shows(pull, "success")


def test_closing_a_running_duplicate_cancels_nothing_else(bot, github, project, gate):
    pull = project.open(files=gate.files)
    gate.wait_until_reached()
    github.set_open(duplicate(pull, github), False)
    bot.answer()
    assert states(pull)[-1] == "in_progress"
    gate.open()
    bot.settle()
    assert states(pull)[-1] == "success"


def test_an_earlier_duplicates_pass_ends_before_the_real_one_is_planned(bot, github, project):
    draft = project.open(2000, draft=True)
    bot.settle()
    away = Fault("^GIT ", 503, times=9999)
    github.faults.append(away)
    pull = duplicate(draft, github)
    bot.wait_for(lambda: shows(pull, "queued"), "the pass to end")
    github.faults.remove(away)
    bot.settle()
    assert shows(pull, "failure")


def test_a_pull_request_from_before_the_bot_is_measured_once_it_has_a_duplicate(
    bot, github, project
):
    github.hook.held = []
    pull, other = project.open(2000), project.open(3000)
    github.hook.held = None
    duplicate(pull, github, draft=True)
    bot.settle()
    assert shows(pull, "failure")
    assert bot.states(other) == []


def test_a_duplicate_cannot_pass_a_merge_queues_check(bot, github, project):
    pull, merged = project.open(), project.change(2000)
    github.merge_queue(pull, merged)
    bot.settle()
    second = github.open_pull_request(project.repository, merged, draft=True)
    bot.settle()
    assert shows(second, "failure")


def test_a_retried_write_shows_an_earlier_job_again_above_a_later_one(bot, github, project):
    pull = project.open()
    bot.settle()
    second = duplicate(pull, github, fork=True)
    bot.settle()
    github.faults.append(Fault("POST .*/check-runs", 502))
    github.set_open(second, False)
    bot.settle()
    assert shows(pull, "success")
