import os
from pathlib import Path

import pytest

from demo.stand_in import Fault
from tests.service.projects import BASE_SIZE, emitting, report, toy_config
from tests.support.lab import row


def measured(runner, **how):
    return runner.run(**how).jobs["measure"]


@pytest.mark.parametrize("project", [None], indirect=True)
def test_a_slower_phase_is_reported_and_the_base_comes_from_the_default_branchs_cache(
    runner, github, project, lab
):
    # Each job installs its tools anew, so their files have other times.
    tool = lab.write("tools/bin/host-compiler", "#!/bin/sh\n", executable=True)
    runner.env["PATH"] = f"{tool.parent}:{os.environ['PATH']}"
    github.announce_push(project.repository, project.git.base)
    assert measured(runner).outputs["conclusion"] == "success"
    os.utime(tool, (1, 1))

    pull = github.open_pull_request(project.repository, project.git.branch("x", "slower-check"))
    job = measured(runner)

    assert job.passed
    assert (job.outputs["conclusion"], job.outputs["headline"][-10:]) == ("neutral", "regression")
    assert "| check |" in report(pull)
    assert "| check |" in job.summary
    assert f"/blob/{pull.head_sha}/src/check.c#L" in report(pull)
    assert "Path: `main` → " in job.summary
    [guilty] = [each for each in job.commands if each.startswith("::warning file=src/check.c,")]
    assert "count_uses" in guilty
    total = row(job.result["rows"])
    assert (total["verdict"], total["base_cached"], total["head_cached"]) == (
        "regressed",
        True,
        False,
    )
    assert f"The build of {project.git.base[:7]} comes from the cache" in job.log


def test_the_base_is_the_merge_base_and_the_config_is_that_of_the_branchs_tip(
    runner, github, project
):
    head = project.change(2000, {".phasewatch.toml": "broken ["})
    project.git.commit(
        "Meanwhile", emitting(5) | {".phasewatch.toml": toy_config('fail_on="size"')}
    )
    pull = github.open_pull_request(project.repository, head)
    # What actions/checkout leaves by default: one commit, which is a test merge.
    merge = project.git.git("commit-tree", "-p", "main", "-p", head, "-m", "Merge", "main^{tree}")
    project.git.git("branch", "merge", merge)
    source = f"file://{project.git.path}"
    project.git.git("clone", "--depth=1", "--branch=merge", source, runner.workspace)
    runner.env["GITHUB_SHA"] = merge
    github.faults.append(Fault("POST .*/comments", 502, after_storing=True))

    job = measured(runner)

    assert (job.result["base"]["sha"], job.result["head"]["sha"]) == (project.git.base, head)
    size = row(job.result["rows"], "size")
    assert (size["base"], size["head"]) == (BASE_SIZE, 2000)
    assert (job.passed, job.outputs["conclusion"], job.outputs["regressions"]) == (
        False,
        "failure",
        "1",
    )
    assert "would stop the bot once merged" in report(pull)


def test_one_comment_follows_the_pushes_and_an_old_run_leaves_it_alone(runner, project):
    pull = project.open()
    assert measured(runner).outputs["headline"] == "no change"
    assert pull.bot_comments == []

    project.push(pull, 2000)
    outdated = runner.last_event()
    project.push(pull, 500)
    measured(runner)
    assert measured(runner, event=outdated).outputs["headline"] == "1 regression"
    assert "1 improvement" in report(pull)

    ignored = project.git.branch("docs", files={"docs/page": "text"})
    project.github.push_to(pull, ignored)
    job = measured(runner)
    assert (job.passed, job.outputs["conclusion"]) == (True, "skipped")
    assert "only ignored paths" in job.summary
    assert report(pull).startswith("**This is the result of an earlier push.**")


@pytest.mark.usefixtures("without_a_sandbox")
def test_without_a_sandbox_it_works_and_neither_the_token_nor_the_log_is_the_codes(
    runner, github, project, lab
):
    sudo = lab.write("bin/sudo", '#!/bin/sh\necho "$@" > "$0.asked"; exit 1\n', executable=True)
    runner.env["RUNNER_ENVIRONMENT"] = "github-hosted"
    found, token = lab.folder / "found", github.credentials.actions_token
    script = rf"""
    measuring=$$
    until grep -qaP 'action\0measure' /proc/$measuring/cmdline; do
        measuring=$(awk '/^PPid/ {{print $2}}' /proc/$measuring/status)
    done
    cat /proc/self/environ /proc/$measuring/environ > {found}
    find {runner.temp}/phasewatch/runs {runner.temp}/phasewatch/home/mirrors -type f -exec cat {{}} + >> {found}
    printf '::error::forged\n  ::add-mask::a\r::warning::b ##[error]c\n'
    exit 1
    """  # noqa: E501
    pull = project.open(files={"build.sh": script})

    job = measured(runner)

    assert "apparmor_restrict_unprivileged_userns=0" in sudo.with_suffix(".asked").read_text()
    assert "There was no sandbox" in report(pull)
    assert b"GITHUB_RUN_ID" in found.read_bytes()
    assert token.encode() not in found.read_bytes()
    assert "forged" in job.log
    assert job.commands == ["::error title=phasewatch::Perf check: 1 failure"]


def test_a_private_submodule_and_repository_are_fetched_before_the_token_is_put_away(
    runner, github, project, lab
):
    library = lab.repo(files={"size": "3000"}, name="library")
    served = github.add_repository("acme/library", library.path, private=True)
    url = github.shapes.repository(served)["clone_url"]
    files = {
        ".gitmodules": f'[submodule "library"]\npath = library\nurl = {url}\n',
        ".phasewatch.toml": toy_config('comment = "always"', f'[repositories.other]\nurl="{url}"'),
        "build.sh": "cmp library/size ../other/size",
    }
    project.git.git("clone", "--quiet", library.path, "library")
    project.git.commit("Add a submodule", files)
    pull = project.open()

    assert measured(runner).outputs["conclusion"] == "success"
    assert "no change" in report(pull)


def test_a_merge_group_is_measured_against_its_own_base(runner, github, project):
    pull = project.open(2000)
    github.merge_queue(pull, pull.head_sha)
    assert measured(runner).outputs["headline"] == "1 regression"
    assert (pull.bot_comments, runner.caches) == ([], [])


def test_pull_request_target_is_refused(runner, project):
    project.open(fork=True, author="stranger")
    job = measured(runner, event=("pull_request_target", runner.last_event()[1]))
    assert not job.passed
    assert "does not run on `pull_request_target`" in job.commands[0]


COUNTED = toy_config('fail_on = "any"').replace('["size"]', '["size", "instructions"]')


@pytest.mark.parametrize("project", [COUNTED], indirect=True)
def test_the_gate_fails_when_apt_cannot_install_valgrind(runner, project, lab):
    tools = lab.write("bin/dpkg-query", "#!/bin/sh\n", executable=True).parent
    for name in ("apt-get", "sudo"):
        lab.write(f"bin/{name}", "#!/bin/sh\nexit 100\n", executable=True)
    for program in Path("/usr/bin").iterdir():
        if not (program.name.startswith("valgrind") or (tools / program.name).exists()):
            (tools / program.name).symlink_to(program)
    runner.env["PATH"] = str(tools)
    pull = project.open()

    job = measured(runner)

    assert "Packages could not be installed" in job.log
    assert (job.passed, job.outputs["headline"]) == (False, "1 metric not measured")
    assert "Valgrind is not installed" in report(pull)


@pytest.mark.parametrize("project", [toy_config('fail_on="any"\ndrafts=false')], indirect=True)
@pytest.mark.parametrize("how", [{"draft": True}, {"base": "unconfigured"}], ids=str)
def test_a_skipped_duplicate_does_not_pass_for_another_pull_request(runner, github, project, how):
    project.git.branch("unconfigured", files={".phasewatch.toml": None}, start="main")
    pull = project.open(2000)
    github.open_pull_request(project.repository, pull.head_sha, **how)
    event = runner.last_event()
    job = measured(runner, event=event)
    assert not job.passed
    assert "Pull request 1 has the same head commit" in job.log
    github.set_open(pull, False)
    assert measured(runner, event=event).passed
