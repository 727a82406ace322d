"""Git LFS and submodules, from a server that wants a token."""

import hashlib

import pytest

from demo.stand_in import Fault, StandIn
from phasewatch.core.config.file import parse_config
from phasewatch.core.errors import GitUnavailable, MirrorDamaged, PhasewatchError
from phasewatch_workers.measure.git.checkout import Checkouts
from phasewatch_workers.measure.git.mirror import Mirror, over_http
from phasewatch_workers.measure.git.repository import Commit, GitError
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.retries import measure
from tests.support.damage import damage
from tests.support.lab import row

TRACKED = {".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"}


class Site:
    def __init__(self, lab, github):
        self.lab, self.github, self.token = lab, github, None

    def serve(self, name, files):
        repo = self.lab.repo(files=files, name=name)
        repo.served = self.github.add_repository(name, repo.path, private=True)
        repo.url = f"{self.github.shapes.git_url}/{repo.served.id}"
        return repo

    def git_token(self):
        self.token = self.token or self.github.credentials.issue_token(1)
        return self.token

    def forget_git_token(self):
        self.token = None

    def check_out(self, repo, head, before=lambda: None):
        mirror = Mirror(self.lab.home, repo.url)
        mirror.tokens = self
        base, head = (mirror.obtain(repo.url, ref, self.git_token()) for ref in ("main", head))
        before()
        (folder := self.lab.folder / f"checkout-{head}").mkdir()
        Checkouts(self.lab.home, Commit(mirror, base), trust_all=False).write(mirror, head, folder)
        return folder


@pytest.fixture
def site(lab):
    with StandIn() as github:
        yield Site(lab, github)


def pointer(repo, content, size=None):
    oid = hashlib.sha256(content).hexdigest()
    repo.served.large_files[oid] = content
    size = size or len(content)
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {size}\n"


def test_builds_get_the_real_files_and_a_pull_requests_lfsconfig_is_ignored(site):
    repo = site.serve("repo", TRACKED)
    repo.commit("Add data", {"a.bin": pointer(repo, b"one"), "a.txt": pointer(repo, b"untracked")})
    with StandIn() as elsewhere:
        trap = elsewhere.add_repository("trap", repo.path)
        config = f"[lfs]\nurl = {elsewhere.shapes.git_url}/{trap.id}.git/info/lfs\n"
        repo.branch("more", files={"d/b ä.bin": pointer(repo, b"two"), ".lfsconfig": config})
        folder = site.check_out(repo, "more", site.github.credentials.installation_tokens.clear)
        assert elsewhere.git_requests == []
    assert [(folder / name).read_text() for name in ("a.bin", "d/b ä.bin")] == ["one", "two"]
    assert (folder / "a.txt").read_text().startswith("version ")
    downloads = [has_token for _, what, has_token in site.github.git_requests if "stored" in what]
    assert downloads == [False, False]


@pytest.mark.parametrize("key", ["[lfs]\nurl", '[remote "origin"]\nlfsurl'])
def test_another_server_that_the_base_names_gets_no_token(site, key):
    repo = site.serve("repo", TRACKED)
    with StandIn() as elsewhere:
        repo.served = elsewhere.add_repository("files", repo.path)
        config = f"{key} = {elsewhere.shapes.git_url}/{repo.served.id}.git/info/lfs\n"
        repo.commit("Add data", {"a.bin": pointer(repo, b"one"), ".lfsconfig": config})
        assert (site.check_out(repo, "main") / "a.bin").read_text() == "one"
        assert not any(has_token for *_, has_token in elsewhere.git_requests)


@pytest.mark.parametrize(
    ("size", "message"), [(10**14, "larger than the limit"), (2, "does not have the size")]
)
def test_a_large_file_that_is_too_large_or_lies_about_its_size_is_refused(site, size, message):
    repo = site.serve("repo", TRACKED)
    repo.branch("data", files={"a.bin": pointer(repo, b"longer", size)})
    with pytest.raises(PhasewatchError, match=message):
        site.check_out(repo, "data")


def downloads(github):
    return [what.removeprefix("stored/") for _, what, _ in github.git_requests if "stored/" in what]


def test_a_file_of_the_right_size_with_another_digest_is_refused_and_not_kept(site):
    repo = site.serve("repo", TRACKED)
    repo.commit("Add data", {"a.bin": pointer(repo, b"one")})
    [oid] = repo.served.large_files
    repo.served.large_files[oid] = b"two"
    with pytest.raises(GitError, match=r"`a\.bin` does not have the size and digest"):
        site.check_out(repo, "main")
    assert not [*site.lab.home.glob("mirrors/*/lfs/*")]


PATHS = ["a.bin", "data/b.bin", "data/big/c.bin", "lib/data/d.bin"]


@pytest.mark.parametrize(
    ("settings", "fetched"),
    [
        ("fetchexclude = data", ["a.bin"]),
        ("fetchExclude = /data/, a.*", ["lib/data/d.bin"]),
        ("fetchinclude = data/**\nfetchexclude = big", ["data/b.bin"]),
        ("fetchexclude = *", []),
    ],
)
def test_the_base_chooses_which_large_files_are_fetched(site, settings, fetched):
    repo = site.serve("repo", TRACKED)
    files = {path: pointer(repo, path.encode()) for path in PATHS}
    repo.commit("Add data", files | {".lfsconfig": f"[lfs]\n{settings}\n"})
    repo.branch("everything", files={".lfsconfig": None})
    folder = site.check_out(repo, "everything")
    assert [path for path in PATHS if (folder / path).read_text() != files[path]] == fetched
    assert len(downloads(site.github)) == len(fetched)


def test_a_build_without_some_large_files_is_not_taken_for_one_with_them(site, lab):
    config = b"""
        build.run = "cp a.bin built"
        workload = [{ name = "w", run = "cp {src}/built o", output = "o", metrics = "size" }]
    """
    repo = site.serve("repo", TRACKED)
    stub = pointer(repo, b"one")
    before = repo.commit("Add data", {"a.bin": stub, ".lfsconfig": "[lfs]\nfetchexclude = *"})
    after = repo.commit("Fetch it", {".lfsconfig": None})
    mirror = Mirror(lab.home, repo.url)
    mirror.obtain(repo.url, "main", site.git_token())

    def last_size(*shas):
        commits = [Commit(mirror, sha) for sha in shas]
        results = measure(parse_config(config), commits, Machine.for_service(lab.home))
        return row(results[-1].measurements, "size")["samples"][0]

    assert (last_size(before, after), last_size(after)) == (len(stub), len(b"one"))


@pytest.mark.parametrize(
    ("what", "status", "error"),
    [
        ("objects/batch", 403, GitError),
        ("objects/batch", 509, GitError),
        ("objects/batch", 503, GitUnavailable),
        ("stored/", 403, GitError),
    ],
)
def test_the_lfs_servers_own_message_is_shown(site, what, status, error):
    repo = site.serve("repo", TRACKED)
    repo.commit("Add data", {"a.bin": pointer(repo, b"one")})
    site.github.faults.append(Fault(what, status, "The `budget`\nis used up.", times=9))
    with pytest.raises(error, match=f"answered {status}.* It says: `The 'budget' is used up.`"):
        site.check_out(repo, "main")


def test_what_the_lfs_server_says_of_one_file_is_shown(site):
    repo = site.serve("repo", TRACKED)
    repo.commit("Add data", {"a.bin": pointer(repo, b"one")})
    repo.served.large_files.clear()
    with pytest.raises(GitError, match=r"no file for `a\.bin`\. It says: `Object does not exist"):
        site.check_out(repo, "main")


def test_an_expired_link_is_asked_for_again(site):
    repo = site.serve("repo", TRACKED)
    repo.commit("Add data", {"a.bin": pointer(repo, b"one"), "b.bin": pointer(repo, b"two")})
    site.github.faults.append(Fault(f"stored/{list(repo.served.large_files)[1]}", 403))
    assert (site.check_out(repo, "main") / "b.bin").read_text() == "two"
    assert [what for _, what, _ in site.github.git_requests].count("info/lfs/objects/batch") == 2
    assert downloads(site.github) == list(repo.served.large_files)


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_redirect_keeps_the_post_and_the_token_stays_on_its_server(site, status):
    repo, renamed = site.serve("repo", TRACKED), site.serve("renamed", TRACKED)
    with StandIn() as elsewhere:
        repo.served = elsewhere.add_repository("files", repo.path)
        repo.commit("Add data", {"a.bin": pointer(repo, b"one")})
        batch = "info/lfs/objects/batch"
        away = f"{elsewhere.shapes.git_url}/{repo.served.id}/{batch}"
        site.github.faults += [
            Fault(f"repo {batch}", status, headers={"Location": f"{renamed.url}/{batch}"}),
            Fault(f"renamed {batch}", status, headers={"Location": away}),
        ]
        assert (site.check_out(repo, "main") / "a.bin").read_text() == "one"
        assert not any(has_token for *_, has_token in elsewhere.git_requests)


def test_a_submodule_comes_by_an_ssh_url_with_a_renewed_token_and_without_history(site, lab):
    library, repo = site.serve("library", {"version": "one"}), site.serve("repo", {"a": ""})
    library.commit("Two", {"version": "two"})
    repo.git("clone", "--quiet", library.path, "vendor")
    url = f"git@127.0.0.1:git/{library.served.id}"
    repo.commit("Add it", {".gitmodules": f'[submodule "vendor"]\npath = vendor\nurl = {url}\n'})
    folder = site.check_out(repo, "main", site.github.credentials.installation_tokens.clear)
    assert (folder / "vendor/version").read_text() == "two"
    assert not Mirror(lab.home, f"trusted {library.url}").has(library.base)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("git@host:org/lib.git", "https://host/org/lib.git"),
        ("ssh://git@HOST:22/org/lib", "https://host/org/lib"),
        ("git://host/org/lib", "https://host/org/lib"),
        ("git@other:org/lib", "git@other:org/lib"),
        ("git@host@other:org/lib", "git@host@other:org/lib"),
    ],
)
def test_only_our_own_servers_ssh_urls_become_ones_for_the_token(url, expected):
    assert over_http(url, "https://host/org/cc.git") == expected


@pytest.mark.parametrize(
    "ask",
    [
        lambda mirror, sha: mirror.tree(sha),
        lambda mirror, sha: mirror.read_file(sha, "a"),
        lambda mirror, sha: mirror.merge_base(sha, sha),
        lambda mirror, sha: mirror.changed_paths(sha, sha),
        lambda mirror, sha: mirror.describe([sha]),
    ],
)
def test_a_mirror_that_loses_its_objects_during_a_job_says_that_it_is_damaged(lab, ask):
    repo = lab.repo("", {"a": "text"})
    mirror = Mirror(lab.home, "one")
    sha = mirror.obtain(f"file://{repo.path}", "refs/heads/main", None)
    assert damage(lab.home, "lost packs")

    with pytest.raises(MirrorDamaged):
        ask(mirror, sha)

    again = Mirror(lab.home, "one")
    assert again.read_file(again.obtain(f"file://{repo.path}", sha, None), "a") == b"text"
