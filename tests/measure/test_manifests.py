"""`fetch.manifests`: each side's dependencies, fetched by the base's command."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from phasewatch.core.config.file import parse_config
from phasewatch.core.errors import ConfigError
from tests.support.lab import row

SIZES = {"small": 100, "large": 1000, "extra": 10}
CONFIG = """
    [fetch]
    run = "sh fetch.sh {fetched}"
    %s
    [build]
    run = "for name in $(cat deps.lock); do cat {fetched}/$name; done > linked"
    [[workload]]
    name = "link"
    run = "cp {src}/linked a.out"
    output = "a.out"
    metrics = "size"
"""
ON = 'manifests = ["**/deps.lock"]'


@pytest.fixture
def registry(lab):
    for name, size in SIZES.items():
        lab.write(f"registry/{name}", "x" * size)
    return lab.folder / "registry"


@pytest.fixture
def project(lab, registry):
    """Its fetch step downloads each name in a lock file from a server of the test's own."""
    handler = partial(SimpleHTTPRequestHandler, directory=registry)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        files = {
            "deps.lock": "small\n",
            "fetch.sh": "for name in $(find . -name deps.lock | xargs -r cat); do\n"
            '  bash get.sh $name > "$1/$name"\ndone\n',
            "get.sh": f"set -e; exec 3<>/dev/tcp/127.0.0.1/{server.server_port}\n"
            "printf 'GET /%s HTTP/1.0\\r\\n\\r\\n' $1 >&3\n"
            "read -r _ status _ <&3; [ $status = 200 ]; tail -n 1 <&3\n",
        }
        files["fetch.sh"] = "set -e\n" + files["fetch.sh"]
        yield lambda keys=ON, more="": lab.repo(CONFIG % keys + more, files)
        server.shutdown()


def sizes(comparison):
    assert comparison.failures == []
    found = row(comparison.rows, "size")
    return found["base"], found["head"]


def test_by_default_a_new_dependency_is_not_fetched_and_the_failure_says_why(lab, project):
    repo = project("")
    head = repo.branch("head", files={"deps.lock": "small large\n", "go.sum": ""})
    [failure] = lab.compare(repo, head).failures
    assert (failure.step, failure.side) == ("build", "head")
    assert "changes `go.sum`" in failure.message
    assert "`fetch.manifests`" in failure.message
    assert lab.did("Running the fetch") == ["Running the fetch step"]


def test_a_side_brings_its_manifests_but_neither_its_scripts_nor_its_config(lab, project):
    repo = project()
    changes = {
        "deps.lock": "small large extra\n",
        "part/deps.lock": "extra\n",
        "fetch.sh": "exit 1",
        "other/deps.lock/fetch.sh": "exit 1",
        ".phasewatch.toml": '[fetch]\nrun = "false"',
    }
    head = repo.branch("head", files=changes)
    assert sizes(lab.compare(repo, head)) == (100, 1110)
    local = lab.run("compare", "main", "head", "--format=json", cwd=repo.path).json
    assert row(local["rows"], "size")["head"] == 1110


def test_each_side_sees_only_its_own_dependencies(lab, project):
    repo = project(more='measure.fetched = "cat {fetched}/* | wc -c"')
    repo.commit("Add a part", {"part/deps.lock": "extra\n"})
    head = repo.branch("head", files={"deps.lock": "large\n", "part/deps.lock": None})
    found = row(lab.compare(repo, head).rows, "fetched")
    assert (found["base"], found["head"]) == (110, 1000)


def test_a_side_with_the_bases_manifests_shares_its_fetch(lab, project):
    repo = project()
    assert sizes(lab.compare(repo, repo.branch("head", files={"note": ""}))) == (100, 100)
    assert lab.did("Running the fetch") == ["Running the fetch step"]


def test_what_a_side_fetched_serves_no_other_commit(lab, project, registry):
    repo = project(f'{ON}\ninputs = ["*.sh", "deps.lock"]')
    first = repo.branch("first", files={"deps.lock": "large\n"})
    assert sizes(lab.compare(repo, first)) == (100, 1000)

    (registry / "large").write_text("x" * 2000)
    assert sizes(lab.compare(repo, first)) == (100, 1000)
    second = repo.branch("second", files={"deps.lock": "large\n", "note": ""})
    assert sizes(lab.compare(repo, second)) == (100, 2000)

    (registry / "large").write_text("x" * 3000)
    repo.git("merge", "--quiet", "--ff-only", first)
    assert sizes(lab.compare(repo, "main")) == (3000, 3000)


def test_shared_training_runs_with_the_bases_dependencies(lab, project):
    repo = project(more='[training]\nrun = "cp {fetched}/small {profile}/"')
    head = repo.branch("head", files={"deps.lock": "large\n"})
    comparison = lab.compare(repo, head)
    assert [(each.base, each.head) for each in comparison.moved] == [(100, 1000)]
    # Only the training that confirms this move has the head's, and so misses that file.
    assert [(each.side, each.message[:8]) for each in comparison.failures] == [("head", "Training")]


def test_a_fetch_that_fails_for_the_head_is_the_heads_failure_and_is_tried_once(lab, project):
    variants = "".join(f'[[variant]]\nname = "{n}"\nbuild_env.N = {n}\n' for n in (1, 2))
    repo = project(more=variants)
    [failure] = lab.compare(repo, repo.branch("head", files={"deps.lock": "absent\n"})).failures
    assert (failure.step, failure.side) == ("fetch", "head")
    assert len(lab.did("Running the fetch step with")) == 1


@pytest.mark.parametrize("link_is_in", ["head", "base"])
def test_a_manifest_is_neither_read_nor_written_through_a_link(lab, project, link_is_in):
    repo, private = project(), lab.write("private/deps.lock", "large\n")
    if link_is_in == "base":
        (repo.path / "part").symlink_to(private.parent)
        repo.commit("Link to a folder")
    repo.git("checkout", "--quiet", "-b", "head")
    if link_is_in == "base":
        (repo.path / "part").unlink()
        repo.commit("Replace it", {"part/deps.lock": "extra\n"})
    else:
        (repo.path / "deps.lock").unlink()
        (repo.path / "deps.lock").symlink_to(private)
        repo.commit("Link to a file")
    [failure] = lab.compare(repo, "head").failures
    assert "Make it a plain file" in failure.message
    assert private.read_text() == "large\n"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('manifests = "deps.lok"', "`fetch.manifests` matches no file"),
        (f'{ON}\ninputs = "*.sh"', "cannot see `deps.lock`. Add it to `fetch.inputs`"),
    ],
)
def test_manifests_that_the_step_would_never_see_are_a_mistake(lab, project, keys, message):
    [failure] = lab.compare(project(keys), "main").failures
    assert message in failure.message


def test_the_second_key_needs_the_first():
    with pytest.raises(ConfigError, match="`manifests_from_forks` needs `manifests`"):
        parse_config((CONFIG % "manifests_from_forks = true").encode())


@pytest.mark.parametrize("marker", ["Cargo.toml", "go.mod"])
def test_init_never_turns_it_on(lab, marker):
    repo = lab.repo(files={marker: "", ".phasewatch.toml": None})
    lab.run("init", "--force", "--no-build", cwd=repo.path)
    fetch = parse_config((repo.path / ".phasewatch.toml").read_bytes()).fetch
    assert (fetch.manifests, fetch.manifests_from_forks) == ((), False)
