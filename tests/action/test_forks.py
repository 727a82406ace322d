import json
import re
from zipfile import ZIP_BZIP2

import pytest
from markdown_it import MarkdownIt

from phasewatch.core.comparison import Comparison
from phasewatch.core.errors import InputError
from phasewatch.report.formats import render_comment
from phasewatch_cli.action.post_result import MAX_ARCHIVE_BYTES, MAX_RESULT_BYTES, read_result
from tests.action.runner import Run, zipped
from tests.service.contract import assert_conforms
from tests.service.projects import replies, report
from tests.support.results import guilty

SHA = "a" * 40
HOSTILE = "@EVIL [EVIL](https://evil.invalid) <img src=EVIL>\n\n# EVIL ` | -->"


def from_a_fork(project, size=2000):
    pull = project.open(size, fork=True, author="stranger")
    project.github.clock_ahead_s += 5
    return pull


def posted(runner, run, conclusion="success"):
    return runner.run("perf-forks.yml", runner.completed(run, conclusion)).jobs["post"]


def commanded(runner, pull, text, by="maintainer"):
    comment = runner.github.comment(pull, text, by)
    return comment, runner.run("perf-command.yml")


def test_a_fork_is_measured_without_rights_and_a_newer_perf_is_not_overwritten(
    runner, github, project
):
    other, pull = from_a_fork(project), from_a_fork(project)
    run = runner.run()
    assert pull.bot_comments == []

    assert posted(runner, run).passed
    assert "1 regression" in report(pull)
    assert "a workflow that the pull request can edit" in report(pull)
    assert other.bot_comments == []
    assert_conforms(github)

    github.clock_ahead_s += 5
    caches = list(runner.caches)
    comment, asked = commanded(runner, pull, f"/perf run emit base={pull.head_sha[:9]}")
    assert comment.reactions == ["rocket"]
    assert "Building" in asked.jobs["measure"].log
    assert runner.caches == caches
    assert "has a newer result" in posted(runner, run).log
    assert "no change" in report(pull)
    assert "A custom run" in report(pull)
    assert "merge-base" not in report(pull)


def test_a_chosen_base_gets_no_submodule_that_the_base_branch_lacks(runner, github, project, lab):
    pull = project.open_naming_a_local_submodule(lab.folder / "private")
    github.clock_ahead_s += 5
    commanded(runner, pull, f"/perf run base={pull.head_sha}")
    assert "top secret" not in report(pull)
    assert "which the base branch does not use" in report(pull)


def test_an_artifact_is_posted_only_for_the_head_that_its_run_measured(runner, github, project):
    pull = from_a_fork(project)
    run = Run(*runner.last_event(), github.now())
    victim = from_a_fork(project)
    forged = {"base": {}, "head": {"sha": victim.head_sha}, "number": victim.number}
    runner.store_artifact(run, zipped(json.dumps(forged)))
    assert "is not about the commit" in posted(runner, run).commands[0]

    runner.store_artifact(run, bytes(MAX_ARCHIVE_BYTES + 1))
    assert "larger than 16 MiB" in posted(runner, run).commands[0]
    assert pull.bot_comments == victim.bot_comments == []

    project.repository.artifacts.clear()
    posted(runner, run, "failure")
    assert "ended without a result" in report(pull)

    project.push(pull)
    assert "no longer the head" in posted(runner, run).log


@pytest.mark.parametrize(
    ("archive", "why"),
    [
        (lambda: b"no zip", "not a zip file"),
        (lambda: zipped("### Approved", "comment.md"), "not a zip file"),
        (lambda: zipped("{}", method=ZIP_BZIP2), "not a zip file"),
        (lambda: zipped(bytes(MAX_RESULT_BYTES + 1)), "larger than 64 MiB"),
        (lambda: zipped("[" * 100_000), "no comparison"),
        (lambda: zipped(json.dumps({"head": {"sha": SHA}, "base": {"sha": "@all"}})), "not about"),
    ],
)
def test_a_bad_artifact_is_refused(archive, why):
    with pytest.raises(InputError, match=why):
        read_result(archive(), SHA)


def test_no_text_of_an_artifact_becomes_markup():
    texts = dict.fromkeys(("workload", "variant", "metric", "testbed", "unit"), HOSTILE)
    total = texts | {"base": 1, "head": 2, "verdict": "regressed", "threshold": 0}
    count = total | {"metric": "instructions"}
    phase = count | {"phase": HOSTILE, "phase_source": "trace"}
    samples = [each | {"samples": [1]} for each in (total, count, phase)]
    side = {"sha": SHA, "label": HOSTILE, "repositories": {HOSTILE: HOSTILE}}
    function = {"name": HOSTILE, "base": 1, "head": 2}
    details = texts | {"functions": {HOSTILE: 1}, "profile": True}
    line = {"file": HOSTILE, "line": 1, "instructions": 1}
    path = guilty(HOSTILE, HOSTILE, explains=1, share=1, file=HOSTILE).model_dump()
    why = {"paths": [path], "lines": [line], "output_diff": HOSTILE}
    growth = {"function": HOSTILE, "metric": HOSTILE, "head": 2, "verdict": "regressed"}
    curves = {"sizes": [], "totals": {}, "exponents": {HOSTILE: 1}, "phases": {HOSTILE: [1]}}
    why["growth"], why["curves"] = [growth | line], {"base": curves, "head": curves}
    details |= {"growth": why["growth"], "curves": curves}
    forged = {
        "benchmarks": [{"workload": HOSTILE, "change": "edited"}],
        "base": {"label": HOSTILE},
        "head": side,
        "notes": [HOSTILE, f"{HOSTILE}."],
        "standing_notes": {HOSTILE: HOSTILE},
        "silenced": [HOSTILE],
        "reference": HOSTILE,
        "rows": [
            total,
            count,
            phase,
            total | {"suite": HOSTILE},
            total | {"metric": "growth", "unit": "exponent"},
            total | {"workload": None, "best_of": 2},
            total | {"doubt": "pool-chunk"},
            phase | {"doubt": "one-sided-pattern"},
        ],
        "unmeasured": [texts | {"cause": "machine"}],
        "edits": [{"file": HOSTILE, "function": HOSTILE, "ran": False}],
        "has_other_edits": True,
        "left_out": [{"file": HOSTILE, "cause": "fetch", "workload": HOSTILE}],
        "missing_metrics": [HOSTILE],
        "suites": [texts | {"suite": HOSTILE, "subject": "output", "workloads": 2, "change": 1}],
        "workloads": [texts | why | {"functions": [function], "output_changed": True}],
        "checks": [{"name": HOSTILE, "state": "newly-failing", "log": HOSTILE}],
        "failures": [texts | {"step": "workload", "message": HOSTILE, "log": HOSTILE}],
        "profile": {"revision": side, "measurements": samples, "details": [details]},
    }
    assert set(forged) == set(Comparison.model_fields) - {"format"}
    comment = render_comment(read_result(zipped(json.dumps(forged)), SHA), on_pull_request=True)
    html = MarkdownIt("commonmark").enable("table").render(comment)
    outside_code = re.sub(r"<code.*?</code>", "", html, flags=re.DOTALL)
    assert "@EVIL" in html
    assert not re.search(r"@EVIL|evil\.invalid|<img|<h1", outside_code)


def test_perf_needs_write_access_and_covers_only_the_commit_that_was_seen(runner, github, project):
    pull = from_a_fork(project)
    project.repository.collaborators["stranger"] = "triage"
    comment, run = commanded(runner, pull, "/perf", by="stranger")
    assert (comment.reactions, list(run.jobs)) == (["-1"], ["answer"])
    miswritten = runner.run(commit=pull.head_sha).jobs["measure"]
    assert "not a `/perf` from someone with write access" in miswritten.commands[0]

    github.comment(pull, "/perf")
    event = runner.last_event()
    project.push(pull)
    assert list(runner.run("perf-command.yml", event).jobs) == ["answer"]
    assert f"The head moved to {pull.head_sha[:7]}" in replies(pull)[-1]


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("/PERF help", "`/perf accept"),
        ("/perf run emitt", "Did you mean"),
        ("/perf bisect", "needs the phasewatch service"),
    ],
)
def test_other_commands_get_a_reply_and_start_nothing(runner, project, text, reply):
    pull = project.open()
    assert list(commanded(runner, pull, text)[1].jobs) == ["answer"]
    [only] = replies(pull)
    assert reply in only


@pytest.mark.usefixtures("without_a_sandbox")
def test_perf_runs_a_forks_code_only_in_a_sandbox(runner, github, project, lab):
    pull = project.open(files={"build.sh": f"touch {lab.folder}/ran"}, fork=True, author="stranger")
    github.clock_ahead_s += 5
    commanded(runner, pull, "/perf")
    assert "only in a sandbox" in report(pull)
    assert not (lab.folder / "ran").exists()


def test_on_enterprise_server_the_result_travels_in_the_log(runner, github, project):
    runner.env["GITHUB_SERVER_URL"] = "https://git.example"
    noisy = {"build.sh": "echo phasewatch-report AAAA; printf '\\r2026Z phasewatch-report AAAA'"}
    pull = project.open(2000, noisy, fork=True, author="stranger")
    run = runner.run()
    assert "| phasewatch-report AAAA" in run.jobs["measure"].log
    assert posted(runner, run).passed
    assert "1 regression" in report(pull)
    assert_conforms(github)

    github.clock_ahead_s += 5
    commanded(runner, pull, "/perf run emit")
    assert "1 regression" in report(pull)
    assert "A custom run" in report(pull)
