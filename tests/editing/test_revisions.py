import os
import subprocess
import sys

import pytest

from phasewatch_workers.measure.files.trees import walk
from phasewatch_workers.measure.git import working_tree
from phasewatch_workers.measure.git.repository import Commit, GitError, Repository
from tests.editing.conftest import Checkout
from tests.support.lab import COMMAND, row


def everything_in(folder):
    return {path: (status.st_size, status.st_ctime_ns) for path, status in walk(folder)}


def test_one_revision_is_compared_with_the_working_tree_which_is_left_alone(checkout):
    checkout.slow_down()
    checkout.repo.git("add", "src")
    (checkout.path / "src/new.c").write_text("int unused(void) { return 1; }\n")
    (checkout.path / "README.md").unlink()
    before = everything_in(checkout.path)

    result = checkout.compare("main")

    assert row(result["rows"], phase="check")["verdict"] == "regressed"
    assert (result["head"]["sha"], result["head"]["label"]) == (None, "working tree")
    assert "with 2 changed files and 1 new file" in checkout.said
    assert "new" in checkout.compiled
    assert result["workloads"][0]["paths"][0]["file"] == "src/check.c"
    assert everything_in(checkout.path) == before


def test_the_base_is_where_the_branch_left_the_default_branch(checkout):
    repo = checkout.repo
    head = repo.branch("change", "slower-check")
    repo.branch("main", "faster-parse")
    repo.git("checkout", "--quiet", "change")

    for names in ([], ["main...change"], ["main..."]):
        result = checkout.compare(*names)
        assert (result["base"]["sha"], result["head"]["sha"]) == (repo.base, head)

    repo.git("branch", "--move", "main", "develop")
    assert "no default branch" in checkout.lab.run("compare", cwd=repo.path, status=2).err
    repo.git("update-ref", "refs/remotes/origin/develop", "develop")
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop")
    assert checkout.compare()["base"]["sha"] == repo.base


def test_naming_the_head_says_that_edits_are_left_out(checkout):
    command = f"{COMMAND} compare main HEAD --metric instructions > report.txt"
    env = {**os.environ, "PHASEWATCH_HOME": str(checkout.lab.home)}
    done = subprocess.run(command, shell=True, cwd=checkout.path, env=env, capture_output=True)
    assert (done.returncode, b"left out" in done.stderr) == (0, False)
    (checkout.path / "report.txt").unlink()
    checkout.slow_down()

    assert row(checkout.compare("main", "HEAD")["rows"])["verdict"] == "unchanged"

    assert "edits are left out: 1 changed file" in checkout.said
    assert "left out" in checkout.lab.run("profile", "--metric", "size", cwd=checkout.path).err


def test_edits_inside_a_submodule_are_measured(lab):
    library = lab.repo(name="library")
    checkout = Checkout(lab, build="make -C lib && mkdir -p build && cp lib/build/minic build")
    checkout.repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "lib")
    checkout.repo.commit("Add it")
    checkout.edit("lib/Makefile", "-O2", "-O1")

    assert row(checkout.compare()["rows"])["verdict"] == "regressed"


@pytest.mark.parametrize("name", ["a b.c", 'q"uote:\n.c', "caf\udce9.c", "-x"])
def test_a_file_of_any_name_is_in_the_snapshot(checkout, tmp_path, name):
    (checkout.path / name).write_text("new")
    (store := tmp_path / 'st:o"re').mkdir()
    repository, root = Repository.containing(checkout.path)
    head = Commit(repository, checkout.repo.base)

    made = working_tree.snapshot(head, root, working_tree.edits_in(root), store)

    assert repository.changed_paths(head.sha, made.sha) == [name]


def test_a_heap_of_new_files_is_refused(checkout, tmp_path):
    with (checkout.path / "core").open("wb") as file:
        file.truncate(2 << 30)
    repository, root = Repository.containing(checkout.path)
    head = Commit(repository, checkout.repo.base)

    with pytest.raises(GitError, match=r"such as `core`.*\.gitignore"):
        working_tree.snapshot(head, root, working_tree.edits_in(root), tmp_path)


@pytest.mark.parametrize("system", ["darwin", "win32"])
def test_another_system_is_told_in_one_line_how_to_use_a_container(lab, system):
    script = f"""
import os, sys, zoneinfo
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "resource", "termios"]))
del os.sched_getaffinity, os.pidfd_open
from phasewatch_cli.main import app
sys.platform = "{system}"
app(["compare"])
"""
    [line] = lab.run("-c", script, command=sys.executable, status=2).err.splitlines()

    assert line.endswith("phasewatch phasewatch compare")
    assert "docker run" in line
