"""The real PyGithub, against the stand-in."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from demo.stand_in import Fault, StandIn
from demo.stand_in.state import APP_ID
from phasewatch.core.comparison import Annotation
from phasewatch.core.errors import GitHubRefused, GitHubUnavailable
from phasewatch.github import checks
from phasewatch.github.client import GitHub
from phasewatch.github.comments import put_comment
from phasewatch.github.repository import RepositoryClient
from tests.support.example import ExampleRepo


@pytest.fixture
def pull(stand_in, tmp_path):
    sha = ExampleRepo(tmp_path / "minic").base
    return stand_in.open_pull_request(
        stand_in.add_repository("acme/minic", tmp_path / "minic"), sha
    )


@pytest.fixture
def connect(stand_in, pull, tmp_path):
    def connect(kind="user", timeout_s=15):
        if kind == "app":
            (tmp_path / "key").write_bytes(stand_in.credentials.app_key_pem)
            github = GitHub.as_app(str(APP_ID), tmp_path / "key", stand_in.api_url)
        else:
            token = getattr(stand_in.credentials, f"{kind}_token")
            github = GitHub.with_token(token, stand_in.api_url + "/", timeout_s)
        return RepositoryClient(github, "acme/minic")

    return connect


def requests_to(stand_in, verb, ending):
    requests = [each.request for each in stand_in.exchanges]
    return [each for each in requests if each.verb == verb and each.path.endswith(ending)]


@pytest.mark.parametrize("kind", ["user", "actions", "app"])
def test_the_comment_is_found_by_marker_and_author_past_any_number(stand_in, pull, connect, kind):
    client = connect(kind)
    ours = put_comment(client, 1, "First")
    [comment] = pull.comments
    forged = [stand_in.comment(pull, comment.body, by) for by in ("stranger", "other[bot]")]
    for _ in range(110):
        stand_in.comment(pull, "Chatter")
    pull.comments.append(pull.comments.pop(0))

    assert put_comment(client, 1, "Second").id == ours.id
    assert comment.body.startswith("Second")
    assert all(each.body.startswith("First") for each in forged)

    stand_in.exchanges.clear()
    put_comment(client, 1, "Third", known_id=ours.id)
    assert [each.request.verb for each in stand_in.exchanges] == ["PATCH"]


def test_a_comment_is_only_corrected_if_it_is_there(pull, connect):
    assert put_comment(connect(), 1, "No change", known_id=404, create=False) is None
    assert pull.comments == []


def test_a_post_is_sent_once_and_its_repeat_finds_what_was_stored(stand_in, pull, connect):
    stand_in.faults.append(Fault("POST", 502, after_storing=True))
    with pytest.raises(GitHubUnavailable):
        put_comment(connect(), 1, "First")
    assert not put_comment(connect(), 1, "First").created
    assert len(pull.comments) == len(requests_to(stand_in, "POST", "/comments")) == 1


def test_a_timeout_is_not_repeated_inside_the_call(stand_in, connect):
    stand_in.faults.append(Fault("GET", delay_s=3))
    with pytest.raises(GitHubUnavailable, match="timed out"):
        connect(timeout_s=1).pull_request(1)


@pytest.mark.parametrize("status", [403, 429])
@pytest.mark.parametrize(
    ("headers", "wait_s"),
    [({"Retry-After": "900"}, 900), ({"X-RateLimit-Remaining": "0"}, 3000), ({}, 60)],
)
def test_a_rate_limit_says_how_long_to_wait_and_holds_back_later_calls(
    stand_in, connect, status, headers, wait_s
):
    headers = headers | {"X-RateLimit-Reset": str(int(time.time()) + 3000)}
    stand_in.faults.append(
        Fault("GET", status, "You have exceeded a secondary rate limit", headers)
    )
    client = connect()
    for _ in range(2):
        with pytest.raises(GitHubUnavailable) as limited:
            client.pull_request(1)
        assert wait_s - 30 < limited.value.retry_after_s <= wait_s
    assert len(stand_in.exchanges) == 1


def test_any_other_403_is_final(connect, pull):
    with pytest.raises(GitHubRefused, match="GitHub App"):
        checks.put_check_run(
            connect(), checks.CheckRun("x", pull.head_sha, "1", "queued", "a", "b")
        )


def test_a_post_follows_a_renamed_repository(stand_in, pull, connect):
    stand_in.rename(pull.repository, "acme/renamed")
    posted = put_comment(connect(), 1, "First")
    put_comment(connect(), 1, "Second", known_id=posted.id)
    assert [comment.body.split()[0] for comment in pull.comments] == ["Second"]


@pytest.mark.parametrize("status", [301, 307])
def test_the_token_does_not_follow_a_redirect_away_from_the_api(stand_in, connect, status):
    with StandIn() as elsewhere:
        location = {"Location": f"{elsewhere.api_url}/repos/acme/minic/pulls/1"}
        stand_in.faults.append(Fault("GET", status, headers=location))
        with pytest.raises((GitHubRefused, GitHubUnavailable)):
            connect().pull_request(1)
    assert elsewhere.exchanges == []


def test_an_installation_token_is_reused_until_it_expires(stand_in, connect):
    client = connect("app")
    first = client.git_token()
    assert client.pull_request(1)
    assert client.git_token() == first
    stand_in.credentials.installation_tokens.clear()
    assert client.pull_request(1)
    assert len(requests_to(stand_in, "POST", "/access_tokens")) == 2


def test_texts_are_cut_to_githubs_limits(pull, connect):
    client, long = connect("app"), "🔴" * 70_000
    put_comment(client, 1, long)
    assert not put_comment(client, 1, long).created
    check = checks.CheckRun("phasewatch", pull.head_sha, "1", "failure", "🔴 " + "x" * 200, long)
    checks.put_check_run(client, check)
    checks.put_status(client, check)
    assert len(pull.comments) == len(pull.check_runs) == len(pull.statuses) == 1


def test_a_check_run_gets_fifty_annotations_and_gets_them_once(pull, connect):
    client, queued = connect("app"), checks.CheckRun("x", pull.head_sha, "1", "queued", "a", "b")
    run_id = checks.put_check_run(client, queued)
    annotations = tuple(
        Annotation(file="a.c", line=line, level="notice", message="Costly") for line in range(1, 80)
    )
    for title in ("1 regression", "1 regression, accepted"):
        done = replace(queued, state="neutral", title=title, annotations=annotations)
        checks.put_check_run(client, done, run_id)
    [run] = pull.check_runs
    assert run["output"]["title"] == "1 regression, accepted"
    assert [each["start_line"] for each in run["output"]["annotations"]] == list(range(1, 51))


def test_threads_can_share_a_client(stand_in, pull, connect):
    client = connect()
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda n: client.call("POST", f"/statuses/{n}", {"state": "error", "context": n}),
                map(str, range(40)),
            )
        )
    assert sorted(
        (int(each["sha"]), int(each["context"])) for each in pull.repository.statuses
    ) == [(n, n) for n in range(40)]
