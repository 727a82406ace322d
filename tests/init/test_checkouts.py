"""Submodules, and builds that ask git for their commit."""

import socket

import pytest

from tests.init.projects import SAMPLES, config_text, project, script_project, tried_draft

COMPILES = 'read -r line < "$1" && [ "${line%% *}" = v0 ] && echo "$line" > "$3"'
NEEDS_LIBRARY = {"Makefile": "bin/toy: toy.in library/part\n\tinstall -D toy.in bin/toy\n"}
CONFIG = """
[build]
run = "sh build.sh"
[[check]]
name = "version"
run = "cat {src}/version"
expect = "%s"
"""


@pytest.fixture
def nowhere():
    """The address of a port of our own, on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://me:secret@127.0.0.1:{held.getsockname()[1]}/gone.git"


def with_submodules(repo, **submodules):
    """Each is a URL and a commit. None of them is checked out."""
    for path, (url, sha) in submodules.items():
        repo.git("config", "-f", ".gitmodules", f"submodule.{path}.path", path)
        repo.git("config", "-f", ".gitmodules", f"submodule.{path}.url", url)
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{sha},{path}")
        (repo.path / path).mkdir()
    repo.base = repo.commit("Add submodules")
    return repo


def test_a_submodule_is_fetched_only_if_it_is_needed_and_one_that_fails_is_left_out(
    lab, nowhere, capsys
):
    library = lab.repo(files={"part": "a"}, name="library")
    repo = script_project(lab, COMPILES, SAMPLES | NEEDS_LIBRARY)
    with_submodules(repo, extra=(nowhere, "1" * 40), library=(library.path, library.base))
    assert tried_draft(lab, repo).config.skip_submodules == ("extra",)
    said = capsys.readouterr().out
    assert said.index("Building with") < said.index(
        f"Fetching the submodule `library` from `{library.path}`"
    )
    assert "secret" not in said


def test_a_submodule_that_was_cloned_into_place_is_used(lab, nowhere, capsys):
    library = lab.repo(files={"part": "a"}, name="library")
    repo = script_project(lab, COMPILES, SAMPLES | NEEDS_LIBRARY)
    with_submodules(repo, library=(nowhere, library.base), extra=(nowhere, "1" * 40))
    repo.git("clone", "--quiet", library.path, "library")
    assert tried_draft(lab, repo).config.skip_submodules == ("extra",)
    assert "Fetching" not in capsys.readouterr().out


def test_a_needed_submodule_that_cannot_be_fetched_is_named_and_leaves_a_draft(lab, nowhere):
    repo = with_submodules(
        script_project(lab, COMPILES, NEEDS_LIBRARY), library=(nowhere, "1" * 40)
    )
    done = lab.run("init", cwd=repo.path)
    assert "Cannot fetch the submodule `library` from `http://127.0.0.1:" in done.out
    assert "GUESS" in config_text(repo)


def test_the_config_leaves_submodules_out_of_a_comparison(lab, nowhere):
    config = "skip_submodules = 'ext*'\n" + CONFIG % "empty"
    files = {".phasewatch.toml": config, "build.sh": "rmdir extra && echo empty > version"}
    repo = with_submodules(project(lab, files), extra=(nowhere, "1" * 40))
    _assert_passes_on_both_sides(lab, repo)


@pytest.mark.parametrize(
    ("script", "key", "version"),
    [
        ("git describe --dirty --tags > version", "", "v0.0.0"),
        ("git describe > version || echo unknown > version", "", "unknown"),
        ("git describe > version || echo unknown > version", "git_tag = 'toy-1.2'\n", "toy-1.2"),
        # The same on any machine and day, or cached builds would not compare with new ones.
        ("git rev-parse --short HEAD > version", "", "3415f8b"),
    ],
)
def test_git_gives_both_sides_one_answer_if_a_build_needs_it(lab, script, key, version):
    config = CONFIG.replace("[build]\n", f"[build]\n{key}") % version
    _assert_passes_on_both_sides(
        lab, project(lab, {".phasewatch.toml": config, "build.sh": script})
    )


def _assert_passes_on_both_sides(lab, repo):
    repo.branch("change", files={"build.sh": (repo.path / "build.sh").read_text() + "\n"})
    found = lab.run("compare", "main", "change", "--format=json", cwd=repo.path).json
    assert found["failures"] == []
    [check] = found["checks"]
    assert check["state"] == "passing", check["log"]
