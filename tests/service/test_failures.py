"""What goes wrong gets a comment that says so, and never a number, a traceback or a stuck job."""

from tests.service.bot import Bot, on_both_bots
from tests.service.projects import BUILD, Project, report, toy_config, workload


@on_both_bots
def test_a_broken_config_is_reported_with_its_line(bot, make_project):
    pull = make_project(BUILD + 'compilr = "cc"\n').open()
    bot.settle()
    assert bot.states(pull) == ["failed"]
    assert bot.comparison(pull)["rows"] == []
    for expected in ("line 3", "compilr", "compiler"):
        assert expected in report(pull)


def test_a_config_broken_by_the_pull_request_is_not_used_but_pointed_out(bot, project):
    pull = project.open(files={".phasewatch.toml": "[[workload]\n"})
    bot.settle()
    assert bot.states(pull) == ["done"]
    assert "would stop the bot once merged" in report(pull)


def test_a_failed_build_is_reported_with_its_side_and_the_end_of_its_log(bot, project):
    pull = project.open(files={"build.sh": "seq 5000; echo no such file: @everyone; exit 7"})
    bot.settle()
    assert bot.states(pull) == ["failed"]
    comparison = bot.comparison(pull)
    assert [(each["step"], each["side"]) for each in comparison["failures"]] == [("build", "head")]
    assert comparison["rows"] == []
    assert "5000\nno such file: @everyone\n```" in report(pull)
    assert pull.check_runs[-1]["conclusion"] == "failure"


def test_a_crashed_and_a_hung_workload_leave_the_others_reported(bot, make_project):
    extra = workload("crashes", 'env = { MODE = "crash" }')
    extra += workload("hangs", 'env = { MODE = "hang" }\ntimeout = 2')
    script = """
        case $MODE in
            crash) echo about to crash >&2; kill -SEGV $$;;
            hang) echo about to hang >&2; sleep 600;;
        esac
        head -c 2000 /dev/zero > "$1"
    """
    pull = make_project(toy_config(more=extra)).open(files={"compiler.sh": script})
    bot.settle()
    comparison = bot.comparison(pull)
    failed = {(each["workload"], each["side"]) for each in comparison["failures"]}
    assert failed == {("crashes", "head"), ("hangs", "head")}
    assert {row["workload"] for row in comparison["rows"]} - {None} == {"emit"}
    for expected in ("about to crash", "about to hang", "+100.00%"):
        assert expected in report(pull)


def test_a_pull_request_that_repairs_the_base_does_not_fail_its_check(bot, project):
    project.git.commit("Break the build", {"build.sh": "exit 1"})
    pull = project.open(files={"build.sh": ""})
    bot.settle()
    assert [each["side"] for each in bot.comparison(pull)["failures"]] == ["base"]
    assert pull.check_runs[-1]["conclusion"] == "neutral"


def test_a_repository_without_a_config_is_left_alone_until_asked(bot, github, project):
    project.git.commit("Drop the config", {".phasewatch.toml": None})
    pull = project.open(2000, {".phasewatch.toml": toy_config()})
    bot.settle()
    assert (bot.states(pull), pull.bot_comments) == (["skipped"], [])

    github.comment(pull, "/perf")
    bot.settle()
    assert "config=head" in report(pull)

    github.comment(pull, "/perf run config=head")
    bot.settle()
    assert "+100.00%" in report(pull)


def test_a_head_that_cannot_be_fetched_is_reported(bot, github, project):
    github.hook.held = []
    pull = project.open()
    pull.head_sha = "1" * 40
    github.hook.deliver(github.hook.held.pop())
    bot.settle()
    assert bot.states(pull) == ["failed"]
    assert "Cannot fetch" in report(pull)


def test_without_a_sandbox_the_service_runs_nothing_and_says_why(
    tmp_path, tools_folder, monkeypatch
):
    (tmp_path / "bin").mkdir()
    bubblewrap = tmp_path / "bin" / "bwrap"
    bubblewrap.write_text("#!/bin/sh\necho 'bwrap: No permissions to create namespace' >&2; exit 1")
    bubblewrap.chmod(0o755)
    monkeypatch.setenv("PATH", str(bubblewrap.parent), prepend=":")
    with Bot(tmp_path, tools=tools_folder) as bot:
        bot.serve()
        project = Project(bot, tmp_path / "toy", toy_config())
        pull = project.open(files={"build.sh": f"touch {tmp_path}/ran"})
        bot.settle()
    assert "runs no code without a sandbox" in report(pull)
    assert not (tmp_path / "ran").exists()
