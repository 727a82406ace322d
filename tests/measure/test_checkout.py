import pytest

from phasewatch_workers.measure.git.mirror import Mirror, absolute_url
from phasewatch_workers.measure.git.repository import GitError

LISTING = """
    [[check]]
    name = "files"
    run = "cd {src}; find . -name .git; cat vendor/version kept; false"
"""


def add_submodule(repo, url, path="vendor"):
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", url, path)


def test_a_checkout_has_each_sides_submodules_and_no_trace_of_git(lab):
    library = lab.repo(files={"version": "one\n"}, name="library")
    attributes = "kept export-ignore export-subst\n"
    repo = lab.repo(LISTING, {".gitattributes": attributes, "kept": "$Format:%H$\n"})
    add_submodule(repo, "../library")
    repo.commit("Add the library")
    library.commit("Two", {"version": "two\n"})
    repo.git("checkout", "--quiet", "-b", "bump")
    repo.git("-C", "vendor", "pull", "--quiet")
    repo.commit("Bump the library")
    for head, version in (("main", "one"), ("bump", "two")):
        [check] = lab.compare(repo, head).checks
        assert check.log.splitlines()[:-1] == [version, "$Format:%H$"]


def test_a_pull_request_cannot_name_one_of_the_workers_repositories_as_a_submodule(lab):
    private = lab.repo(files={"version": "secret\n"}, name="private")
    repo = lab.repo(LISTING)
    repo.git("checkout", "--quiet", "-b", "steal")
    add_submodule(repo, private.path)
    repo.commit("Add a submodule")
    comparison = lab.compare(repo, "steal")
    [failure] = comparison.failures
    assert "which the base branch does not use" in failure.message
    assert "secret" not in comparison.model_dump_json()
    assert "secret" in lab.run("compare", "main", "steal", "--all", cwd=repo.path).out


def test_a_mirror_answers_what_a_job_asks_of_git(lab):
    repo = lab.repo()
    head = repo.branch("change", files={"docs/ä b.md": "text\n"})
    repo.commit("Move on", {"later": ""})
    mirror = Mirror(lab.home, "key")
    mirror.fetch(str(repo.path), ["+refs/heads/*:refs/heads/*"])
    assert mirror.merge_base("main", head) == repo.base
    assert mirror.changed_paths(repo.base, head) == ["docs/ä b.md"]
    assert mirror.read_file(head, "docs/ä b.md") == b"text\n"
    assert mirror.read_file(head, "docs") is None
    with pytest.raises(GitError, match="no commit `--all`"):
        mirror.resolve("--all")


@pytest.mark.parametrize(
    ("url", "parent", "expected"),
    [
        ("../lib.git", "https://host/org/cc.git", "https://host/org/lib.git"),
        ("../../them/lib", "git@host:org/cc.git", "git@host:them/lib"),
        ("./lib", "/srv/cc/", "/srv/cc/lib"),
        ("https://other/lib", "/srv/cc", "https://other/lib"),
    ],
)
def test_relative_urls_follow_gits_rule(url, parent, expected):
    assert absolute_url(url, parent) == expected
