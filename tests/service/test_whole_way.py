"""From a signed webhook to the comment, on the example compiler."""

import subprocess
import sys

from sqlalchemy import select

from phasewatch.store.models import Part
from tests.service.bot import on_both_bots
from tests.service.projects import report
from tests.support.paths import ROOT


def instructions(comparison):
    rows = [row for row in comparison["rows"] if row["metric"] == "instructions"]
    return {row["phase"]: row for row in rows}


def test_a_slower_phase_is_blamed_and_a_second_push_reuses_the_base(bot, github, make_project):
    project = make_project()
    slower = project.git.branch("slower", "slower-check")
    pull = github.open_pull_request(project.repository, slower)
    bot.settle()

    [comment] = pull.bot_comments
    assert "regression" in comment.body.splitlines()[0]
    assert "| check |" in comment.body
    assert f"/{project.name}/blob/{slower}/src/check.c#L" in comment.body
    guilty, *others = pull.check_runs[-1]["output"]["annotations"]
    assert (guilty["path"], guilty["annotation_level"]) == ("src/check.c", "warning")
    assert "count_uses" in guilty["message"]
    assert {each["annotation_level"] for each in others} == {"notice"}
    first = bot.comparison(pull)
    assert (first["base"]["sha"], first["head"]["sha"]) == (project.git.base, slower)
    phases = instructions(first)
    total = phases.pop(None)
    assert total["verdict"] == "regressed"
    assert type(total["head"]) is int
    assert sum(row["head"] for row in phases.values()) == total["head"]
    assert max(phases, key=lambda name: phases[name]["head"] - phases[name]["base"]) == "check"

    github.push_to(pull, project.git.branch("faster", "faster-parse"))
    bot.settle()

    assert pull.bot_comments == [comment]
    assert "improvement" in comment.body.splitlines()[0]
    assert f"{slower[:7]}: " in comment.body.partition("Earlier pushes")[2]
    second = bot.comparison(pull)
    again = instructions(second)[None]
    assert (again["base"], again["base_cached"], again["head_cached"]) == (
        total["base"],
        True,
        False,
    )
    # A fresh build's time does not stand beside a cached one's.
    assert {row["metric"] for row in second["rows"] if not row["workload"]} == {"size"}
    with bot.database.reading() as session:
        part = session.scalars(select(Part).filter_by(job_id=bot.jobs(pull)[0]["id"])).one()
        timed = [each for each in part.result.revisions[1].measurements if each.metric == "cpu"]
        assert max(len(each.samples) for each in timed) > 1
        assert part.log


@on_both_bots
def test_a_change_to_a_comment_gets_no_comment_until_asked(bot, github, make_project):
    project = make_project()
    pull = github.open_pull_request(project.repository, project.git.branch("x", "comment-only"))
    bot.settle()
    assert bot.states(pull) == ["done"]
    assert pull.bot_comments == []

    github.comment(pull, "/perf run metric=instructions")
    bot.settle()
    assert "no " in report(pull).splitlines()[0].lower()
    total = instructions(bot.comparison(pull))[None]
    assert (total["verdict"], total["base_cached"]) == ("unchanged", False)


def test_the_demo_prints_the_comment_and_how_to_query():
    command = [sys.executable, "-m", "demo"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    for expected in ("regression", "| check |", "curl ", '"committed_at"'):
        assert expected in done.stdout
