import http.client
import json
from urllib.parse import urlencode
from uuid import uuid4

import pytest
import requests
from sqlalchemy import func, select

from demo.stand_in import Fault
from phasewatch.github.events import is_signed
from phasewatch.store.models import Delivery
from tests.service.bot import on_both_bots
from tests.service.projects import report, toy_config


def stored(bot):
    with bot.database.reading() as session:
        return session.scalar(select(func.count()).select_from(Delivery))


def post(bot, body, event="pull_request", **changed):
    headers = bot.github.hook.headers(event, str(uuid4()), body)
    headers |= {name.replace("_", "-"): value for name, value in changed.items()}
    return requests.post(bot.github.hook.url, data=body, headers=headers, timeout=30)


@pytest.fixture
def opened(github, project):
    """A pull request, and the body of its webhook, which has not been sent."""
    github.hook.held = []
    pull = project.open(2000)
    return pull, json.dumps(github.hook.held.pop().payload).encode()


def test_the_signature_is_that_of_githubs_own_example():
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert is_signed("It's a Secret to Everybody", b"Hello, World!", signature)
    assert not is_signed("It's a Secret to Everybody", b"Hello, World?", signature)


def test_a_wrong_or_missing_signature_gets_401_and_stores_nothing(bot, opened):
    pull, body = opened
    before = stored(bot)
    for_another_body = bot.github.hook.headers("", "", body + b" ")["X-Hub-Signature-256"]
    for signature in (None, "", "sha256=", "sha256=é", "sha1=00", for_another_body):
        answer = post(bot, body, X_Hub_Signature_256=signature)
        assert answer.status_code == 401
        assert answer.headers["content-type"] == "application/problem+json"
    assert stored(bot) == before
    assert bot.get(f"/api/v1/repos/{pull.repository.full_name}/jobs").status_code == 404


@on_both_bots
def test_a_repeated_delivery_runs_once(bot, opened):
    pull, body = opened
    guid = str(uuid4())
    outcomes = [post(bot, body, X_GitHub_Delivery=guid).json()["outcome"] for _ in range(2)]
    bot.settle()
    post(bot, body)
    bot.settle()
    assert outcomes == ["accepted", "repeated"]
    assert bot.states(pull) == ["done"]
    assert "+100.00%" in report(pull)


def test_a_form_is_as_good_as_json(bot, opened):
    pull, body = opened
    form = urlencode({"payload": body}).encode()
    assert post(bot, form, Content_Type="application/x-www-form-urlencoded").status_code == 202
    bot.settle()
    assert "+100.00%" in report(pull)


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"\xff\xfe", b"payload=", b"[" * 100_000], ids=len
)
def test_a_body_that_is_no_json_object_gets_400(bot, body):
    answer = post(bot, body)
    assert answer.status_code == 400
    assert "JSON" in answer.json()["detail"]


def test_a_missing_delivery_id_is_named(bot):
    answer = post(bot, b"{}", X_GitHub_Delivery=None)
    assert answer.status_code == 400
    assert "X-GitHub-Delivery" in answer.json()["detail"]


@pytest.mark.parametrize(
    ("event", "payload", "why"),
    [
        ("ping", {"zen": "Keep it simple."}, "nothing to do"),
        ("not_yet_invented", {"action": "opened"}, "nothing to do"),
        ("pull_request", {"action": "not_yet_invented"}, "nothing to do"),
        ("pull_request", {"action": ["opened"]}, "nothing to do"),
        ("pull_request", {"action": "opened"}, "repository: Field required"),
    ],
)
def test_an_event_that_is_not_for_us_is_acknowledged(bot, event, payload, why):
    answer = post(bot, json.dumps(payload).encode(), event)
    assert answer.status_code == 202
    assert why in answer.json()["outcome"]


def test_a_repository_that_is_not_listed_runs_nothing(bot, github, make_project):
    project = make_project(toy_config(), owner="stranger")
    github.comment(project.open(2000), "/perf")
    bot.settle()
    assert github.exchanges == []
    assert bot.get(f"/api/v1/repos/{project.name}/jobs").status_code == 404


def test_a_sparse_payload_with_a_local_clone_url_is_enough(bot, github, project):
    github.hook.held = []
    pull = project.open(2000)
    project.git.git("update-ref", "-d", "refs/pull/1/head")
    repository = {"id": project.repository.id, "full_name": project.name}
    payload = {
        "action": "opened",
        "number": 1,
        "repository": repository | {"clone_url": str(project.git.path)},
        "pull_request": {
            "head": {"sha": pull.head_sha, "repo": repository},
            "base": {"ref": "main"},
        },
    }
    github.faults.append(Fault("GET .*/pulls/1$|/check-runs", 404, times=100))
    post(bot, json.dumps(payload).encode())
    bot.settle()
    assert "+100.00%" in report(pull)


def test_a_body_over_25_mib_is_refused_before_it_is_read_whole(bot):
    announced = http.client.HTTPConnection("127.0.0.1", bot.port, timeout=30)
    announced.putrequest("POST", "/webhooks/github")
    announced.putheader("Content-Length", str(25 * 2**20 + 1))
    announced.endheaders()
    assert announced.getresponse().status == 413

    endless = http.client.HTTPConnection("127.0.0.1", bot.port, timeout=30)
    endless.putrequest("POST", "/webhooks/github")
    endless.putheader("Transfer-Encoding", "chunked")
    endless.endheaders()
    for _ in range(26):
        endless.send(b"100000\r\n" + b" " * 2**20 + b"\r\n")
    assert endless.getresponse().status == 413

    assert post(bot, b"{}".ljust(25 * 2**20), "ping").status_code == 202
