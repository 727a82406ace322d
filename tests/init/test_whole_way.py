"""From a repository without a config to a comparison."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from phasewatch_cli.local.init.workflows import own_copy
from tests.init.projects import config_of, config_text, minic, project, script_project
from tests.support.lab import row


def test_init_and_then_compare_find_a_slowdown(lab):
    repo = minic(lab)
    repo.branch("change", "slower-check")
    done = lab.run("init", cwd=repo.path / "src")
    assert "Building with: make" in done.err
    assert "Profile of" in done.out
    assert done.out.endswith("phasewatch compare main HEAD\n")
    assert repo.git("status", "--porcelain", "--ignored") == "?? .phasewatch.toml"
    assert "GUESS" not in config_text(repo)
    config = config_of(repo)
    assert (config.build.compiler, config.build.artifacts) == ("build/minic", ("build/minic",))
    assert (config.workloads[0].files, config.workloads[0].inputs) == (("bench/big.c",), ("bench",))
    assert config.phases.functions["check"] == ("*/check.c:*",)

    compared = lab.run("compare", "main", "change", "--format=json", cwd=repo.path)
    assert row(compared.json["rows"])["verdict"] == "regressed"
    assert row(compared.json["rows"], phase="check")["verdict"] == "regressed"
    assert f"The build of {repo.base[:7]} comes from the cache" in compared.err
    assert f"Building {repo.git('rev-parse', 'change')[:7]}, incrementally" in compared.err
    assert re.search(r"This runs \d+ of the compiler's \d+ functions", done.out)


@pytest.mark.parametrize(
    ("folder", "words"),
    [
        (".", ["build/minic", "bench/primes.c", "-o", "/tmp/primes.s"]),
        ("bench", ["../another-build/minic", "primes.c", "-o", "primes.s"]),
    ],
)
def test_an_example_becomes_the_workload(lab, folder, words):
    repo = minic(lab)
    done = lab.run("init", "--", *words, cwd=repo.path / folder)
    [workload] = config_of(repo).workloads
    assert workload.run == ("{compiler} {inputs}/bench/primes.c -o {out}/primes.s",)
    assert (workload.output, config_of(repo).build.compiler) == ("{out}/primes.s", "build/minic")
    assert "start-up may hide a change" in done.out


def test_an_example_keeps_the_build_that_the_user_has_mended(lab):
    repo = project(lab, {"toy.in": "#!/bin/sh\ncat $1", "tests/a.toy": "a"})
    lab.run("init", "--no-build", cwd=repo.path)
    mended = config_text(repo).replace('run = "true"', 'run = "install toy.in toy"')
    (repo.path / ".phasewatch.toml").write_text(mended)
    lab.run("init", "--force", "--", "./toy", "tests/a.toy", cwd=repo.path)
    assert (config_of(repo).build.run, config_of(repo).build.compiler) == (
        "install toy.in toy",
        "toy",
    )
    assert "GUESS" not in config_text(repo)


def _line_named_in(done, repo):
    [number] = re.findall(r"In line (\d+) of", done.out)
    return config_text(repo).splitlines()[int(number) - 1]


def test_a_build_that_fails_leaves_a_draft_and_names_the_line_to_fill_in(lab):
    repo = project(
        lab, {"Makefile": "toy:\n\t@printf 'error: no \\033[31mlibfoo\\a\\n'; seq 12; false\n"}
    )
    done = lab.run("init", cwd=repo.path)
    assert "`make`: The build exited with status 2" in done.out
    assert "no libfoo" in done.out
    assert not re.search("[\033\a]", done.out + done.err)
    assert re.fullmatch(r'run = "make.*"  # GUESS', _line_named_in(done, repo))


def test_a_compiler_without_samples_leaves_only_the_workload_to_fill_in(lab):
    repo = script_project(lab, "echo 'usage: toy FILE'")
    done = lab.run("init", cwd=repo.path)
    assert "`bin/toy` compiled no file of the repository" in done.out
    assert _line_named_in(done, repo).startswith('run = "{compiler} ')
    assert config_text(repo).count("GUESS") == 1


def test_an_example_that_fails_shows_what_it_printed(lab):
    repo = minic(lab, {"bench/wrong.c": "int main( {"})
    done = lab.run("init", "--", "minic", "bench/wrong.c", "-o", "x.s", cwd=repo.path)
    assert "wrong.c:1" in done.out
    assert "{inputs}/bench/wrong.c" in _line_named_in(done, repo)


def test_without_a_sandbox_nothing_runs_unless_told_to(lab):
    mark = lab.folder / "built"
    repo = project(lab, {"Makefile": f"toy:\n\ttouch {mark}\n"})
    lab.write("bin/bwrap", "#!/bin/sh\nexit 1\n", executable=True)
    env = {"PATH": f"{lab.folder}/bin:{os.environ['PATH']}"}
    assert "--unconfined" in lab.run("init", cwd=repo.path, env=env).out
    assert "GUESS" in config_text(repo)
    assert not mark.exists()
    lab.run("init", "--force", "--unconfined", cwd=repo.path, env=env)
    assert mark.exists()


def test_the_fetch_sees_none_of_the_users_files(lab):
    """Its `go` lies in a folder of the user's, and is all that it sees of that."""
    secrets = [lab.write(path, "secret") for path in ("user/.netrc", "user/sdk/credentials")]
    secrets.append(project(lab, {"go.mod": "module toy\n"}).path / ".env")
    secrets[-1].write_text("secret")
    report = f"#!/bin/sh\necho ran; cat {' '.join(map(str, secrets))} | wc -c; exit 1\n"
    go = lab.write("user/sdk/bin/go", report, executable=True)
    env = {"PATH": f"{go.parent}:{os.environ['PATH']}", "HOME": str(lab.folder / "user")}
    done = lab.run("init", cwd=secrets[-1].parent, env=env)
    log = done.out.partition("The fetch step exited")[2].partition("\n  - ")[0].split("\n")
    assert (log[1].strip(), log[-1].strip()) == ("ran", "0")


def test_action_writes_workflows_that_actionlint_accepts(lab):
    repo = project(lab, {"meson.build": "executable('toy', 'toy.c')"})
    repo.git("branch", "--move", "trunk")
    lab.run("init", "--no-build", "--action", "--uses", "acme/phasewatch@v1", cwd=repo.path)
    folder = repo.path / ".github/workflows"
    assert sorted(os.listdir(folder)) == ["perf-command.yml", "perf-forks.yml", "perf.yml"]
    text = (folder / "perf.yml").read_text()
    for part in ('branches: ["trunk"]', "install -y meson", "uses: acme/phasewatch@v1"):
        assert part in text
    subprocess.run([Path(sys.executable).with_name("actionlint")], cwd=repo.path, check=True)


def test_one_command_points_every_workflow_at_another_copy(lab):
    repo = project(lab, {"meson.build": "executable('toy', 'toy.c')"})
    lab.run("init", "--no-build", "--action", cwd=repo.path)
    edited = repo.path / ".github/workflows/perf.yml"
    edited.write_text(edited.read_text() + "      - uses: acme/other@v2\n")
    lab.run("init", "--action", "--uses", "acme/phasewatch@v1", cwd=repo.path)
    text = "".join(each.read_text() for each in edited.parent.iterdir())
    assert set(re.findall(r"uses: (\S+)", text)) == {"acme/phasewatch@v1", "acme/other@v2"}


def test_the_workflows_use_the_copy_that_is_installed(lab, monkeypatch):
    clone = lab.repo()
    clone.git("remote", "add", "origin", "git@github.com:acme/phasewatch.git")
    clone.git("update-ref", "refs/remotes/origin/HEAD", pushed := clone.base)
    clone.commit("Not pushed", {"mine": ""})
    lab.write("site/phasewatch-1.dist-info/METADATA", "Name: phasewatch")
    lab.write("site/phasewatch-1.dist-info/direct_url.json", f'{{"url": "{clone.path.as_uri()}"}}')
    monkeypatch.syspath_prepend(lab.folder / "site")
    assert own_copy() == f"acme/phasewatch@{pushed}"


def test_action_keeps_what_exists(lab):
    repo = lab.repo(files={".github/workflows/perf.yml": "mine"})
    assert "Kept .github/workflows/perf.yml" in lab.run("init", "--action", cwd=repo.path).out
    assert repo.git("diff") == ""
    assert (repo.path / ".github/workflows/perf-forks.yml").exists()


def test_nothing_is_written_through_a_link(lab):
    repo, own = minic(lab), lab.write("elsewhere/own.txt", "mine")
    (repo.path / ".phasewatch.toml").symlink_to(own)
    (repo.path / ".github").symlink_to(own.parent)
    done = lab.run("init", "--force", "--no-build", "--action", cwd=repo.path, status=2)
    assert "is a link" in done.err
    assert (os.listdir(own.parent), own.read_text()) == (["own.txt"], "mine")


def test_before_the_first_commit_it_only_drafts(lab):
    repo = minic(lab)
    shutil.rmtree(repo.path / ".git")
    repo.git("init", "--quiet")
    assert "no commit yet" in lab.run("init", cwd=repo.path).out
    assert config_of(repo).build.compiler == "build/minic"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Add --force"),
        (["--force", "--uses", "acme/phasewatch@v1"], "Add --action"),
        (["--action", "--uses", "x\nrun: y"], "OWNER/REPO@REF"),
        (["--force", "--", "minic", "{inptus}/big.c"], "Did you mean `inputs`?"),
    ],
)
def test_a_mistake_changes_no_file(lab, words, message):
    repo = lab.repo()
    assert message in lab.run("init", *words, cwd=repo.path, status=2).err
    assert repo.git("status", "--porcelain") == ""
