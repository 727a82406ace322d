"""Git 3 makes new repositories with SHA-256, and will meet SHA-1 ones for years."""

import shutil

import pytest

from phasewatch.core.errors import MirrorDamaged
from phasewatch_workers.measure.git.checkout import Checkouts
from phasewatch_workers.measure.git.mirror import Mirror
from phasewatch_workers.measure.git.repository import Commit, GitError
from tests.measure.test_checkout import add_submodule
from tests.support.example import ExampleRepo
from tests.support.lab import row

CONFIG = """
    build.run = "cat vendor/version own {beside}/version > built"
    repositories.beside = { url = "../beside", ref = "main" }
    workload = [{ name = "copy", run = "cp {src}/built o", output = "o", metrics = "size" }]
"""


@pytest.mark.parametrize(("default", "servers"), [("sha256", "sha1"), ("sha1", "sha256")])
def test_a_mirror_takes_its_servers_hash(lab, monkeypatch, default, servers):
    monkeypatch.setenv("GIT_DEFAULT_HASH", default)
    monkeypatch.setattr(ExampleRepo, "object_format", servers)
    repo = lab.repo()
    for ref in ("refs/heads/main", repo.base, repo.base[:10]):
        mirror, of_another_job = Mirror(lab.home, ref), Mirror(lab.home, ref)
        assert mirror.obtain(f"file://{repo.path}", ref, None) == repo.base
        assert not of_another_job.has("1" * len(repo.base))


def test_a_mirror_starts_again_only_if_its_server_has_changed_its_hash(lab, monkeypatch):
    old = lab.repo()
    mirror, url = Mirror(lab.home, "key"), f"file://{old.path}"
    mirror.obtain(url, "main", None)
    with pytest.raises(GitError):
        mirror.obtain(url, "1" * 64, None)
    assert Mirror(lab.home, "key").has(old.base)

    shutil.rmtree(old.path)
    monkeypatch.setattr(ExampleRepo, "object_format", "sha256")
    new = lab.repo()
    with pytest.raises(MirrorDamaged):
        mirror.obtain(url, "main", None)
    assert Mirror(lab.home, "key").obtain(url, "main", None) == new.base


def test_sha256_works_for_submodules_and_the_working_tree_beside_sha1(lab, monkeypatch):
    lab.repo(files={"version": "1"}, name="beside")
    monkeypatch.setattr(ExampleRepo, "object_format", "sha256")
    library = lab.repo(files={"version": "12"}, name="library")
    repo = lab.repo(CONFIG, {"own": "1234"})
    add_submodule(repo, library.path)
    repo.commit("Add the library")
    (repo.path / "own").write_text("1234" * 2)
    (repo.path / "vendor/version").write_text("12" * 5)

    size = row(lab.run("compare", "--format", "json", cwd=repo.path).json["rows"], "size")
    assert (size["base"], size["head"]) == (7, 19)

    mirror = Mirror(lab.home, "key")
    commit = Commit(mirror, mirror.obtain(str(repo.path), "main", None))
    Checkouts(lab.home, commit, trust_all=False).write(mirror, commit.sha, lab.folder / "files")
    assert (lab.folder / "files/vendor/version").read_text() == "12"
