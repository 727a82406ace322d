import os
import pty
import subprocess

import pytest

from tests.support.lab import COMMAND, row


def test_the_exit_status_tells_a_regression_from_a_failure(lab):
    repo = lab.repo()
    for patch in ("slower-check", "faster-parse", "broken-build"):
        repo.branch(patch, patch)
    command = ("compare", "--repo", repo.path, "main")
    assert lab.run(*command, "slower-check").out.startswith("Perf check: 1 regression")
    lab.run(*command, "slower-check", "--fail-on-regression", status=1)
    lab.run(*command, "faster-parse", "--fail-on-regression")
    assert "The build failed on the head" in lab.run(*command, "broken-build", status=3).out
    assert repo.git("status", "--porcelain") == ""


def test_the_json_has_the_documented_shape(lab):
    repo = lab.repo()
    head = repo.branch("change", "slower-check")
    result = lab.run("compare", "main", "change", "--format", "JSON", cwd=repo.path / "src").json
    assert (result["format"], result["base"]["sha"], result["head"]["sha"]) == (1, repo.base, head)
    check = row(result["rows"], phase="check")
    assert {
        "variant": None,
        "subject": "compiler",
        "phase_source": "functions",
    }.items() <= check.items()
    assert (check["unit"], type(check["base"]), check["verdict"]) == ("count", int, "regressed")
    assert row(result["rows"], "size")["subject"] == "output"
    assert row(result["rows"], "wall", workload=None)["unit"] == "seconds"
    assert result["workloads"][0]["functions"][0] | {"head": 0} == {
        "name": "count_uses",
        "base": None,
        "head": 0,
    }


def test_three_revisions_share_a_table_against_the_chosen_one(lab):
    repo = lab.repo()
    repo.branch("slow", "slower-check")
    repo.branch("fast", "faster-parse")
    command = ("compare", "main", "slow", "fast", "--metric", "instructions")
    results = lab.run(*command, "--format", "json", cwd=repo.path).json
    assert [row(each["rows"])["verdict"] for each in results] == ["regressed", "improved"]
    table = lab.run(*command, "--reference", "slow", "--format", "markdown", cwd=repo.path).out
    assert "| Metric | slow | main | fast |" in table
    [line] = [line for line in table.splitlines() if line.startswith("| compile big.c (instr)")]
    assert line.count("🟢") == 2


def test_the_callgrind_file_opens_with_valgrinds_own_reader(lab):
    repo = lab.repo()
    repo.branch("change", "slower-check")
    file = lab.folder / "callgrind.out"
    done = lab.run(
        "compare", "main", "change", "--callgrind", file, "--format", "json", cwd=repo.path
    )
    read = subprocess.run(
        ["callgrind_annotate", "--threshold=100", file], capture_output=True, text=True
    )
    [totals] = [line for line in read.stdout.splitlines() if "PROGRAM TOTALS" in line]
    total = row(done.json["rows"])
    assert f"{total['base']:,}" in totals
    assert f"{total['head']:,}" in totals
    assert "parse_program" in read.stdout or "advance" in read.stdout
    assert "WARNING" not in read.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--prebuilt", "/bin/true"], "at least two"),
        (["main..main"], "`A...B`"),
        (["main", "nope"], "no commit `nope`"),
        (["main", "main", "--repo", "/"], "not in a git repository"),
        (["main", "main", "--config", "absent.toml"], "Cannot read absent.toml"),
        (["main", "main", "--config", "Makefile"], "not valid TOML"),
        (["main", "main", "--workload", "compile big"], "Did you mean `compile big.c`"),
        (["main", "main", "--callgrind", "absent/out"], "Cannot write"),
        (["--prebuilt", "/bin/true", "absent"], "no compiler at absent"),
    ],
)
def test_bad_usage_is_explained(lab, arguments, message):
    done = lab.run("compare", *arguments, cwd=lab.repo().path, status=2)
    assert message in done.err
    assert done.out == ""


def test_a_terminal_shows_a_progress_bar_and_the_result_stays_apart(lab):
    repo = lab.repo()
    ours, theirs = pty.openpty()
    env = {**os.environ, "PHASEWATCH_HOME": str(lab.home), "TERM": "xterm"}
    command = [COMMAND, "compare", "main", "main"]
    with subprocess.Popen(
        command, cwd=repo.path, env=env, stdout=subprocess.PIPE, stderr=theirs
    ) as run:
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
            while True:
                shown += terminal.read(4096)
        assert run.stdout.read().startswith(b"Perf check: no change")
    assert "━".encode() in shown
    assert b"Building base" in shown


def _loaded_by(lab, *arguments):
    said = lab.run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    return {line.rpartition("|")[2].strip() for line in said.splitlines()}


def test_local_commands_load_neither_the_services_libraries_nor_slow_ones_they_do_not_need(lab):
    unwanted = {"celery", "fastapi", "sqlalchemy", "sqlite3", "github", "pydantic_settings"}
    unwanted |= {"numpy", "scipy", "jinja2", "bracex", "wcmatch", "regex", "rich.console"}
    lab.write(".phasewatch.toml", '[[workload]]\nname = "w"\nrun = "{compiler}"')
    compare = ("compare", "--prebuilt", "true", "true", "--metric", "instructions")
    for command in (compare, ("profile", "--", "true")):
        loaded = _loaded_by(lab, *command)
        assert "phasewatch_workers.measure.git.repository" in loaded
        assert not loaded & {*unwanted, "msgspec", "phasewatch_workers.measure.git.checkout"}


def test_profiling_a_command_loads_nothing_that_only_comparisons_and_exports_need(lab):
    loaded = " ".join(_loaded_by(lab, "profile", "--", "true"))

    assert "stages.first_counts" in loaded
    unwanted = "explain.edits", "guilty", "build.kept", "stages.growth", "structure.cuts", "pprof"
    assert [part for part in unwanted if part in loaded] == []


@pytest.mark.parametrize(
    ("more", "complaint"),
    [
        ('phases.allocators = ["take:7"]', "only the first 6 can be read"),
        ('[[workload]]\nname = "big"\nrun = "true"', "both give the name `big`"),
        ('[[derived]]\nname = "big"\nworkload = "w"\nminus = "w"', "both give the name `big`"),
    ],
)
def test_a_mistake_in_the_config_is_refused_before_anything_is_built(lab, more, complaint):
    workloads = """
        [[workload]]
        name = "{stem}"
        files = "bench/*.c"
        run = "true"
        [[workload]]
        name = "w"
        run = "true"
    """
    done = lab.run("compare", "main", "main", cwd=lab.repo(more + workloads).path, status=2)
    assert complaint in done.err
    assert "Building" not in done.err


@pytest.mark.parametrize(("target", "status"), [("perf/config.toml", 0), ("../outside.toml", 2)])
def test_a_linked_config_is_followed_inside_the_repository_alone(lab, target, status):
    config = 'workload = [{ name = "linked", run = "true", metrics = "wall" }]'
    lab.write("outside.toml", config)
    repo = lab.repo(files={".phasewatch.toml": None, "perf/config.toml": config})
    (repo.path / ".phasewatch.toml").symlink_to(target)
    repo.commit("Link the config")
    done = lab.run("compare", "main", "main", cwd=repo.path, status=status)
    assert ("linked" in done.out) if status == 0 else ("leads to no file" in done.err)
    assert "Using the config" not in done.err
