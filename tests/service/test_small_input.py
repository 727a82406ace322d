"""A small request stays cheap: past a limit, it is refused at once, with the cause."""

import json
import socket
from pathlib import Path
from uuid import uuid4

import pytest
import requests

from tests.service.bot import on_both_bots
from tests.service.history_tools import call, new_token, upload
from tests.service.projects import replies

UPLOAD = {"sha": "a" * 40, "committed_at": "2026-01-01", "position": 1}
ROW = {"workload": "a", "metric": "size", "testbed": "t", "unit": "bytes", "samples": [1]}


@pytest.fixture
def name():
    return f"small/{uuid4().hex}"


def peak_mib(bot):
    status = Path(f"/proc/{bot.web.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) >> 10


@pytest.mark.parametrize(
    ("authorization", "status"), [(None, 413), ("x", 401), ("Bearer x", 401), ("reader", 403)]
)
def test_a_large_body_is_refused_unread_unless_its_token_may_write(
    bot, name, authorization, status
):
    if authorization == "reader":
        authorization = f"Bearer {new_token(bot, name, write=False)}"
    lines = [f"POST /api/v1/repos/{name}/results HTTP/1.1", "Host: bot", "Content-Length: 33000000"]
    lines += [f"Authorization: {authorization}"] if authorization else []
    with socket.create_connection(("127.0.0.1", bot.port), timeout=30) as connection:
        # No byte of the body follows, so whatever waited for it would never answer.
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        assert connection.recv(12) == f"HTTP/1.1 {status}".encode()


@pytest.mark.parametrize(
    ("count", "cause"), [(10_000_000, "more than 4,000,000 values"), (99_000, "rows.0.workload")]
)
def test_a_body_of_empty_objects_costs_a_writer_little(bot, name, count, cause):
    body = json.dumps(UPLOAD | {"rows": []}).replace("[]", f"[{'{},' * count}{{}}]")
    headers = {
        "Authorization": f"Bearer {new_token(bot, name)}",
        "Content-Type": "application/json",
    }
    before = peak_mib(bot)
    answer = requests.post(f"{bot.url}/api/v1/repos/{name}/results", body, headers=headers)
    assert cause in answer.json()["detail"]
    assert peak_mib(bot) < before + 100


@pytest.mark.parametrize("field", ["workload", "variant", "phase", "suite", "testbed", "unit"])
def test_a_name_in_an_upload_has_a_limit(bot, name, field):
    path, token = f"/repos/{name}/results", new_token(bot, name)
    answer = call(bot, "POST", path, token, rows=[ROW | {field: "x" * 10_001}], **UPLOAD)
    assert answer.json()["detail"].startswith(f"rows.0.{field}: String should have at most 10000")
    assert call(bot, "GET", f"/repos/{name}", token).status_code == 404


@on_both_bots
@pytest.mark.parametrize("path", ["/api/v1/repos/{}/commits", "/repos/{}", "/repos/{}/overlay"])
def test_a_parameter_has_a_limit(bot, name, path):
    upload(bot, name, 1, [{"samples": [1]}])
    assert bot.get(path.format(name), q="%" * 10_000).ok
    refused = bot.get(path.format(name), q="x" * 60_000)
    assert (refused.status_code, refused.json()["detail"]) == (
        422,
        "q: It is longer than 10,000 characters.",
    )


@pytest.mark.parametrize("command", ["/perf help", "/perf status", "/perf nonsense", "/perf"])
def test_a_guest_gets_one_reply_and_then_no_more_reactions(bot, github, project, command):
    pull = project.open()
    asked = [github.comment(pull, command, by="stranger") for _ in range(14)]
    own = [github.comment(pull, "/perf help") for _ in range(2)]
    bot.settle()
    assert [len(each.reactions) for each in asked + own] == [1] * 11 + [0] * 3 + [1] * 2
    assert ["10 answers an hour" in each for each in replies(pull)] == [True, False, False]
