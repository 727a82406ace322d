"""/perf, as a conversation in a pull request."""

import pytest

from demo.stand_in import Fault
from demo.stand_in.hook import Delivery
from phasewatch.github.commands import VERBS
from tests.service.bot import on_both_bots
from tests.service.projects import replies, report, toy_config, workload


def workloads(comparison):
    return {row["workload"] for row in comparison["rows"]} - {None}


@on_both_bots
def test_perf_measures_again_from_scratch_and_is_always_answered(bot, github, project):
    pull = project.open()
    bot.settle()
    assert pull.bot_comments == []
    command = github.comment(pull, "Hm.\r\n/Perf \r\n")
    same_comment = github.hook.attempts[-1].delivery
    bot.settle()
    github.hook.deliver(Delivery(same_comment.event, same_comment.payload))
    bot.settle()
    assert command.reactions == ["rocket"]
    assert bot.states(pull) == ["done", "done"]
    assert "Perf check" in report(pull)
    assert not any(row["base_cached"] or row["head_cached"] for row in bot.comparison(pull)["rows"])


def test_permission_comes_from_the_collaborator_api(bot, github, project):
    project.repository.collaborators |= {"lead": "maintain", "helper": "triage"}
    pull = project.open(fork=True, author="stranger")
    refused = [
        github.comment(pull, command, by)
        for by in ("stranger", "helper")
        for command in ("/perf", "/perf cancel", "/perf accept Fine")
    ]
    bot.settle()
    assert [each.reactions for each in refused] == [["-1"]] * 6
    assert bot.states(pull) == ["skipped"]
    assert ["needs write access" in each for each in replies(pull)] == [True, True]

    github.comment(pull, "/perf", "lead")
    bot.settle()
    assert bot.states(pull) == ["skipped", "done"]


def test_a_bot_that_may_not_ask_for_permissions_says_so_and_runs_nothing(bot, github, project):
    pull = project.open(fork=True)
    github.faults.append(Fault("/permission", 403, "Must have push access"))
    github.comment(pull, "/perf")
    bot.settle()
    assert bot.states(pull) == ["skipped"]
    assert "Must have push access" in replies(pull)[0]


def test_edits_issues_and_bots_give_no_commands(bot, github, project):
    pull = project.open(fork=True)
    github.hook.held = []
    command = github.comment(pull, "/perf")
    payload = github.hook.held.pop().payload
    on_an_issue = {key: value for key, value in payload["issue"].items() if key != "pull_request"}
    project.repository.collaborators["other[bot]"] = "write"
    by_a_bot = payload["comment"] | {"user": github.shapes.user("other[bot]")}
    for change in ({"action": "edited"}, {"issue": on_an_issue}, {"comment": by_a_bot}):
        github.hook.deliver(Delivery("issue_comment", payload | change))
    bot.settle()
    assert (bot.states(pull), command.reactions) == (["skipped"], [])


@on_both_bots
def test_commands_are_answered_while_the_worker_measures(bot, github, project, gate):
    pull = project.open(files=gate.files)
    gate.wait_until_reached()
    asked = [github.comment(pull, f"/perf {each}") for each in ("help", "status", "stauts @all")]
    bot.answer()
    assert [each.reactions for each in asked] == [["+1"], ["+1"], ["confused"]]
    said = "\n".join(replies(pull))
    assert len(replies(pull)) == 3
    assert all(f"`/perf {verb.usage}`" in said for verb in VERBS.values())
    assert f"{pull.head_sha[:7]}, job {bot.jobs(pull)[0]['id']}, running" in said
    assert "There is no command `stauts`. Did you mean `/perf status`?" in said

    cancel = github.comment(pull, "/perf cancel")
    gate.wait_until_deserted()
    github.retitle(pull, "This is no reason to start again")
    bot.settle()
    assert (bot.states(pull), cancel.reactions) == (["cancelled"], ["+1"])


def test_run_takes_workloads_suites_and_variants(bot, github, make_project):
    more = workload("slow one", "on_request = true") + workload("std", 'suite = "library"')
    more += '[[variant]]\nname = "O0"\n[[variant]]\nname = "O2"\n'
    pull = make_project(toy_config('fail_on = "size"', more)).open(2000)
    bot.settle()
    assert workloads(bot.comparison(pull)) == {"emit", "std"}

    github.comment(pull, '/perf run "Slow One" suite=library variant=o2')
    bot.settle()
    comparison = bot.comparison(pull)
    assert workloads(comparison) == {"slow one", "std"}
    assert {row["variant"] for row in comparison["rows"] if row["workload"]} == {"O2"}
    assert "A custom run: `workload=Slow One` `suite=library` `variant=o2`" in report(pull)

    before = report(pull)
    github.comment(pull, "/perf run emti")
    github.comment(pull, "/perf run base=nowhere")
    bot.settle()
    assert report(pull) == before
    assert sorted(replies(pull)) == [
        "I cannot find the branch, tag or commit `nowhere`.",
        "There is no workload `emti`. Did you mean `emit`?",
    ]


def test_a_run_against_another_base_cannot_pass_the_required_check(bot, github, make_project):
    project = make_project(toy_config('fail_on = "size"'))
    tagged = project.change(2000)
    project.git.git("tag", "v2", tagged)
    pull = project.open(2000)
    bot.settle()
    for base in ("v2", tagged[:10]):
        github.comment(pull, f"/perf run base={base}")
        bot.settle()
        assert bot.comparison(pull)["base"]["sha"] == tagged
    conclusions = {run["name"]: run["conclusion"] for run in pull.check_runs}
    assert conclusions == {"phasewatch": "failure", "phasewatch (custom run)": "success"}


def test_config_head_changes_workloads_but_no_policy_and_gains_no_network(
    bot, github, make_project
):
    own = toy_config(more=workload("new") + '[fetch]\nrun = "echo fetched; exit 1"\n')
    project = make_project(toy_config('fail_on = "size"'))
    pull = project.open(2000, {".phasewatch.toml": own})
    bot.settle()
    assert workloads(bot.comparison(pull)) == {"emit"}

    github.comment(pull, "/perf run config=head")
    bot.settle()
    comparison = bot.comparison(pull)
    assert (workloads(comparison), comparison["failures"]) == ({"emit", "new"}, [])
    assert [run["conclusion"] for run in pull.check_runs] == ["failure", "failure"]


def test_accept_passes_the_check_until_the_regression_grows(bot, github, make_project):
    project = make_project(toy_config('fail_on = ["size"]'))
    pull = project.open(2000)
    bot.settle()
    assert pull.check_runs[-1]["conclusion"] == "failure"

    github.comment(pull, "/perf accept Worth it, says @everyone in #1")
    bot.settle()
    assert pull.check_runs[-1]["conclusion"] == "success"
    assert "Accepted by `maintainer`: `Worth it, says @everyone in #1`" in report(pull)

    project.push(pull, 2000)
    merged = project.change(2000)
    github.merge_queue(pull, merged)
    bot.settle()
    assert pull.check_runs[-1]["conclusion"] == "success"
    in_queue = [run for run in project.repository.check_runs if run["head_sha"] == merged]
    assert [run["conclusion"] for run in in_queue] == ["success"]

    project.push(pull, 2100)
    bot.settle()
    assert pull.check_runs[-1]["conclusion"] == "failure"
    assert "Accepted" not in report(pull)


def test_a_command_that_cannot_apply_says_why(bot, github, project):
    pull = project.open()
    bot.settle()
    github.comment(pull, "/perf accept Fine")
    github.comment(pull, "/perf cancel")
    bot.settle()
    github.set_open(pull, False)
    github.comment(pull, "/perf")
    bot.settle()
    assert sorted(replies(pull)) == [
        "Nothing is queued or running.",
        "There is no regression to accept.",
        "This pull request is closed. Reopen it first.",
    ]


def test_a_chosen_base_cannot_bring_foreign_code_to_the_fetch_step(bot, github, make_project):
    project = make_project(toy_config(more='[fetch]\nrun = "sh build.sh"\n'))
    pull = project.open(2000, fork=True, author="stranger")
    github.comment(pull, f"/perf run base={pull.head_sha}")
    bot.settle()
    assert "is not part of the base branch" in replies(pull)[-1]
    assert "done" not in bot.states(pull)


def test_a_chosen_base_gets_no_submodule_that_the_base_branch_lacks(bot, github, project, tmp_path):
    pull = project.open_naming_a_local_submodule(tmp_path / "private")
    github.comment(pull, f"/perf run base={pull.head_sha}")
    bot.settle()
    assert "top secret" not in report(pull)
    assert "which the base branch does not use" in report(pull)


def test_one_metric_can_be_run_although_another_has_a_threshold(bot, github, make_project):
    own = workload("own", 'measure.lines = "echo 7"\nthresholds.lines = 5')
    pull = make_project("thresholds.lines = 1\n" + toy_config(more=own)).open(2000)
    bot.settle()
    github.comment(pull, "/perf run metric=size")
    bot.settle()
    assert bot.states(pull) == ["done", "done"]
    assert {row["metric"] for row in bot.comparison(pull)["rows"] if row["workload"]} == {"size"}


@pytest.mark.parametrize(
    ("table", "placeholder"),
    [('[fetch]\nrun = "true"', "fetched"), ('[repositories.library]\nurl = "../x"', "library")],
)
def test_the_heads_config_cannot_add_what_needs_the_network(
    bot, github, project, table, placeholder
):
    config = toy_config(more=workload("new", f'env.FROM = "{{{placeholder}}}"\n{table}'))
    pull = project.open(files={".phasewatch.toml": config})
    bot.settle()
    github.comment(pull, "/perf run config=head")
    bot.settle()
    [failure] = bot.comparison(pull)["failures"]
    assert failure["step"] == "config"
    assert "Merge that table first" in report(pull)


def test_a_config_that_is_a_link_is_followed(bot, project):
    (project.git.path / "perf").mkdir()
    (project.git.path / ".phasewatch.toml").rename(project.git.path / "perf/config.toml")
    (project.git.path / ".phasewatch.toml").symlink_to("perf/config.toml")
    project.git.commit("Move the config")
    pull = project.open(2000)
    bot.settle()
    assert "1 regression" in report(pull)


def test_a_name_that_a_file_also_gives_is_refused_when_the_job_is_planned(bot, make_project):
    clash = workload("{stem}", 'files = "*.sh"') + workload("build")
    pull = make_project(toy_config(more=clash)).open()
    bot.settle()
    assert "both give the name `build`" in report(pull)
    assert bot.parts(pull) == []
