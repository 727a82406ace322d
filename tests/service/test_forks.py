import pytest

from tests.service.projects import replies, report, toy_config


def from_a_fork(project, author="stranger", files=None):
    return project.open(2000, files, fork=True, author=author)


def test_a_fork_runs_only_the_commit_that_was_approved(bot, github, project):
    pull = from_a_fork(project, files={".phasewatch.toml": toy_config('forks = "always"')})
    bot.settle()
    assert (bot.states(pull), bot.parts(pull), pull.bot_comments) == (["skipped"], [], [])
    assert "/perf" in pull.check_runs[-1]["output"]["title"]

    github.comment(pull, "/perf")
    bot.settle()
    assert "+100.00%" in report(pull)

    project.push(pull, 3000)
    bot.settle()
    assert bot.states(pull) == ["skipped", "done", "skipped"]
    assert "+100.00%" in report(pull)


@pytest.mark.parametrize(
    ("seconds_later", "push_arrives_first"), [(0, False), (2, False), (2, True)]
)
def test_a_push_just_after_the_approval_is_not_covered(
    bot, github, project, seconds_later, push_arrives_first
):
    pull = from_a_fork(project)
    bot.settle()
    github.hook.held = held = []
    command = github.comment(pull, "/perf")
    github.clock_ahead_s += seconds_later
    project.push(pull, 3000)
    github.hook.held = None
    for delivery in reversed(held) if push_arrives_first else held:
        github.hook.deliver(delivery)
        bot.settle()
    assert set(bot.states(pull)) == {"skipped"}
    assert command.reactions == ["confused"]
    assert pull.head_sha[:7] in replies(pull)[0]

    github.comment(pull, "/perf")
    bot.settle()
    assert "+200.00%" in report(pull)


def test_an_approval_counts_although_the_bot_reads_it_late(bot, github, project):
    github.hook.held = held = []
    pull = from_a_fork(project)
    github.comment(pull, "/perf")
    github.clock_ahead_s += 2
    github.comment(pull, "Thank you", "stranger")
    github.hook.held = None
    for delivery in held:
        github.hook.deliver(delivery)
    bot.settle()
    assert "+100.00%" in report(pull)


def test_the_config_can_trust_contributors_or_everybody(bot, make_project):
    careful = make_project(toy_config('forks = "Contributors"'))
    careful.repository.contributors.add("friend")
    pulls = [from_a_fork(careful, author) for author in ("stranger", "friend", "maintainer")]
    pulls.append(from_a_fork(make_project(toy_config('forks = "always"'))))
    bot.settle()
    assert [bot.states(pull) for pull in pulls] == [["skipped"], ["done"], ["done"], ["done"]]


def test_a_deleted_fork_is_still_a_fork_and_can_be_measured(bot, github, project):
    pull = from_a_fork(project)
    pull.head_repository = None
    project.push(pull, 3000)
    bot.settle()
    assert bot.states(pull)[-1] == "skipped"
    github.comment(pull, "/perf")
    bot.settle()
    assert "+200.00%" in report(pull)


def test_a_waiting_fork_does_not_satisfy_a_required_check(bot, github, make_project):
    project = make_project(toy_config('fail_on = "any"'))
    pull = from_a_fork(project)
    bot.settle()
    [waiting] = pull.check_runs
    assert waiting["conclusion"] == "action_required"

    github.press_rerun(project.repository, waiting, by="stranger")
    bot.settle()
    assert bot.states(pull) == ["skipped"]
    github.press_rerun(project.repository, waiting)
    bot.settle()
    assert pull.check_runs[-1]["conclusion"] == "failure"


@pytest.mark.parametrize("button_arrives_first", [False, True])
def test_the_rerun_button_of_an_outdated_commit_starts_nothing(
    bot, github, project, button_arrives_first
):
    pull = from_a_fork(project)
    bot.settle()
    [waiting] = pull.check_runs
    github.hook.held = held = []
    project.push(pull, 3000)
    github.press_rerun(project.repository, waiting)
    github.hook.held = None
    for delivery in reversed(held) if button_arrives_first else held:
        github.hook.deliver(delivery)
        bot.settle()
    assert bot.states(pull) == ["skipped", "skipped"]
