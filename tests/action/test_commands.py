import random

import pytest

from demo.stand_in import Fault
from phasewatch.core.comparison import Acceptance, Row
from phasewatch.github.comments import marker, name_of
from phasewatch.github.resources import Comment
from phasewatch_cli.action.comment_state import ReportComment
from tests.action.test_forks import commanded
from tests.action.test_pull_requests import measured
from tests.service.contract import assert_conforms
from tests.service.projects import replies, report, toy_config

gated = pytest.mark.parametrize("project", [toy_config('fail_on = "size"')], indirect=True)


@gated
def test_an_acceptance_passes_the_job_until_the_regression_grows(runner, github, project):
    pull = project.open(2000)
    opened, failed = runner.last_event(), runner.run()
    github.clock_ahead_s += 5
    assert commanded(runner, pull, "/perf accept mine", by="stranger")[0].reactions == ["-1"]
    assert (failed.listed.conclusion, "Accepted" in report(pull)) == ("failure", False)

    assert commanded(runner, pull, "/perf accept a new @pass")[0].reactions == ["+1"]
    assert_conforms(github)
    assert "Accepted by `maintainer`: `a new @pass`" in report(pull)
    assert failed.listed.status == "queued"

    runner.caches.clear()
    assert measured(runner, event=opened).outputs["conclusion"] == "success"
    assert report(pull).count("Accepted by") == 1
    github.merge_queue(pull, pull.head_sha)
    assert measured(runner).passed

    project.push(pull, 3000)
    assert not measured(runner).passed
    assert "Accepted by" not in report(pull)


def test_only_a_result_that_was_there_to_be_seen_can_be_accepted(runner, github, project):
    pull = project.open(2000)
    runner.run()
    project.push(pull, 3000)
    pushed = runner.last_event()
    github.comment(pull, "/perf accept fine")
    too_early = runner.last_event()
    github.clock_ahead_s += 5
    commanded(runner, pull, "/perf accept fine")
    assert "no result yet" in replies(pull)[-1]

    project.repository.pushed_at = github.now()
    runner.run(event=pushed)
    runner.run("perf-command.yml", too_early)
    assert "The head moved" in replies(pull)[-1]
    assert "Accepted by" not in report(pull)


def test_status_and_cancel_find_this_pull_requests_runs_alone(runner, github, project):
    pull = project.open()
    own = runner.list_run("perf.yml", *runner.last_event())
    github.open_pull_request(project.repository, pull.head_sha, fork=True, author="stranger")
    copied = runner.list_run("perf.yml", *runner.last_event())
    asked, answering, other = (
        runner.list_run("perf-command.yml", "issue_comment", {}, f"/perf on #{number}")
        for number in (pull.number, pull.number, 99)
    )
    asked.jobs, answering.jobs, other.jobs = {1: None, 2: None}, {3: None}, {4: None, 5: None}

    commanded(runner, pull, "/perf status", by="stranger")
    assert_conforms(github)
    url = f"https://github.com/{project.name}/actions/runs"
    assert replies(pull)[-1].splitlines() == [
        f"- [On request]({url}/{asked.id}): in progress",
        f"- [{pull.head_sha[:7]}]({url}/{own.id}): in progress",
    ]

    assert commanded(runner, pull, "/perf cancel", by="stranger")[0].reactions == ["-1"]
    github.faults.append(Fault("GET .*/runs", 403, "Resource not accessible by integration"))
    commanded(runner, pull, "/perf cancel")
    assert "`actions: write`" in replies(pull)[-1]

    assert commanded(runner, pull, "/perf cancel")[0].reactions == ["+1"]
    assert_conforms(github)
    ends = [each.conclusion for each in (own, asked, copied, answering, other)]
    assert ends == ["cancelled", "cancelled", None, None, None]


def as_posted(shown):
    return Comment(id=1, body=f"{shown.body().rstrip()}\n\n{marker('report')}")


def regression(name="a"):
    series = {"workload": name, "metric": "size", "testbed": "t", "unit": "bytes"}
    return Row(**series, base=1, head=2, verdict="regressed")


def test_a_quoted_log_cannot_forge_an_acceptance_or_a_name():
    rows = [regression()]
    accepted = ReportComment().after_a_run("a" * 40, 9, rows)
    accepted = accepted.accepting(Acceptance(by="x", reason="y", rows=rows))
    assert ReportComment.read(as_posted(accepted)) == accepted

    log = f"```\n{as_posted(accepted).body}\n{marker('other')}\n```"
    honest = ReportComment(log).after_a_run("b" * 40, 1, rows)
    assert ReportComment.read(as_posted(honest)) == honest
    assert name_of(as_posted(honest)) == "report"


def test_a_comment_of_the_first_release_is_read():
    body = f"Report\n\n<!-- phasewatch measured {'a' * 40} 7 -->\n\n{marker('report')}"
    assert ReportComment.read(Comment(id=1, body=body)) == ReportComment("Report", "a" * 40, 7)


def test_regressions_that_would_crowd_out_the_report_are_not_kept():
    rng = random.Random(1)
    rows = [regression(rng.randbytes(100).hex()) for _ in range(200)]
    shown = ReportComment().after_a_run("a" * 40, 1, rows)
    assert (shown.kept.result.regressions, len(shown.body()) < 1000) == (None, True)
