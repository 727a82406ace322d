"""Regressions, their marks, summaries and alerts, through the API."""

import json
import threading
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import pytest
from fastapi.testclient import TestClient
from markdown_it import MarkdownIt

from demo.stand_in import Fault
from phasewatch.github.client import GitHub
from phasewatch.jobs.service import Service
from phasewatch.settings import Settings
from phasewatch.store.columns import utc_now
from phasewatch.store.database import Database
from phasewatch.web.app import create_app
from phasewatch_workers.tasks.embedded import LocalQueue
from tests.service.bot import Bot, on_both_bots
from tests.service.history_tools import call, commit, new_token, settle_history, upload

HOSTILE = "<!channel> @all [x](https://evil.invalid) <img> & `"


@pytest.fixture
def name():
    return f"triage/{uuid4().hex}"


def store(bot, name, start=1, row=None, **series):
    """Each keyword is a workload's values, one a commit. None leaves it out."""
    shas = []
    for position, values in enumerate(zip(*series.values(), strict=True), start):
        rows = [
            {"workload": workload, "samples": [value], **(row or {})}
            for workload, value in zip(series, values, strict=True)
            if value
        ]
        shas.append(rows and upload(bot, name, position, rows, title=f"{HOSTILE} {position}"))
    settle_history(bot)
    return shas


def regressions(bot, name, **query):
    return bot.api(f"/repos/{name}/regressions", **query)["items"]


def states(bot, name):
    return {each["sha"]: each["state"] for each in regressions(bot, name)}


def mark(bot, name, sha, state, token=None):
    path = f"/repos/{name}/regressions/{sha}/mark"
    return call(bot, "POST", path, token or new_token(bot, name), state=state, reason="Because")


@on_both_bots
def test_the_largest_comes_first_with_all_that_its_commit_moved(bot, name):
    shas = store(bot, name, a=[100, 150, 150, 153, 153], b=[100, 110, 110, 110, 110])
    first, second = regressions(bot, name)
    assert (first["sha"], first["change"], second["sha"]) == (shas[1], 0.5, shas[3])
    moved = [(e["series"]["workload"], e["verdict"], e["blamed"]) for e in first["shifts"]]
    assert moved == [("a", "regressed", True), ("b", "regressed", True)]


@on_both_bots
def test_a_mark_needs_the_right_and_survives_analysis_and_a_narrower_range(bot, name):
    shas = store(bot, name, a=[100, None, None, 150, 150])
    assert mark(bot, name, shas[3], "noise", new_token(bot, name, write=False)).status_code == 403
    assert mark(bot, name, shas[0], "noise").status_code == 404
    assert mark(bot, name, shas[3][:8], "accepted").json()["marked_by"] == "token tests"

    [culprit] = store(bot, name, start=2, a=[150])
    later = store(bot, name, start=6, a=[200, 200])
    assert states(bot, name) == {culprit: "accepted", later[0]: "open"}
    mark(bot, name, culprit, "open")
    assert len(regressions(bot, name, state="open")) == 2


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([100, 150, 150, 100], ["fixed"]),
        ([100, 150, 150, 130], ["open"]),
        ([100, 150, 150, 170, 170, 120], ["fixed", "open"]),
        ([100, 150, 150, 170, 170, 90], ["fixed", "fixed"]),
    ],
)
def test_a_later_commit_that_takes_it_back_fixes_it(bot, name, values, expected):
    store(bot, name, a=values)
    assert list(states(bot, name).values()) == expected


@on_both_bots
@pytest.mark.parametrize(
    ("last", "state"),
    [((100, 20), "fixed"), ((90, 25), "fixed"), ((70, 50), "open"), ((30, 50), "open")],
)
def test_a_gain_in_another_phase_fixes_nothing(bot, name, last, state):
    for position, (parse, check) in enumerate([(100, 20), (100, 50), (100, 50), last], 1):
        phases = {"parse": parse, "check": check}
        rows = [
            {"phase": p, "phase_source": "functions", "samples": [v]} for p, v in phases.items()
        ]
        upload(bot, name, position, [{"samples": [parse + check]}, *rows])
    settle_history(bot)
    assert list(states(bot, name).values()) == [state]


@pytest.mark.parametrize(("level", "growth", "found"), [(20, 0.9, 0), (200, 3, 0), (200, 6, 1)])
def test_a_shift_obeys_the_floor_and_the_threshold(bot, name, level, growth, found):
    values = [round((level + growth * (n >= 6)) * 2**20) + n % 2 for n in range(12)]
    store(bot, name, row={"metric": "peak-rss", "unit": "bytes", "threshold": 0.02}, a=values)
    assert len(bot.api(f"/repos/{name}/shifts")["items"]) == found


@on_both_bots
def test_a_summary_of_commits_or_dates(bot, name):
    shas = store(bot, name, a=[100, 200, 200, 242, 242], b=[100, 100, 100, 100, 81])
    path = f"/repos/{name}/summary"
    summary = bot.api(path, base=shas[2][:8], head=shas[4])
    assert summary == bot.api(path, since="2026-01-01T00:04:00Z", until="")
    [overall] = summary["overall"]
    assert (overall["series"], overall["change"]) == (2, pytest.approx(1.1 * 0.9 - 1))
    lists = [[e["sha"] for e in summary[k]] for k in ("regressions", "improvements", "still_open")]
    assert lists == [[shas[3]], [shas[4]], [shas[1], shas[3]]]
    assert bot.get(f"/api/v1{path}", since="2030-01-01").status_code == 404

    text = bot.get(f"/api/v1{path}", base=shas[2], format="markdown").text
    html = MarkdownIt("commonmark").enable("table").render(text)
    assert "Regressions: 1" in html and "Still open from before: 1" in html
    assert html.count("<li>") == html.count(f"<code>{escape(HOSTILE[:-1])}") == 3


def compared(bot, name, **query):
    return bot.get(f"/repos/{name}/compare", **query).text


def test_the_compare_page_says_what_happened(bot, name):
    def at(position, value=100, inputs="one", **row):
        workloads = [{"workload": "compile", "config_digest": "c", "inputs_digest": inputs}]
        size = {"workload": None, "metric": "size", "unit": "bytes", "samples": [5]}
        rows = [{"samples": [value], **row}, size]
        return upload(bot, name, position, rows, workloads=workloads)

    first, other, third = at(1), at(2, workload="other"), at(3, 150)
    assert "nothing compared" in compared(bot, name, base=first, head=other)
    assert "1 regression" in compared(bot, name, head=third)
    for sha, what in ((at(4, testbed="new"), "testbed"), (at(5, 300, "two"), "inputs")):
        text = compared(bot, name, base=first, head=sha)
        assert f"The {what} changed between these commits" in text
        assert "Perf check: no verdict" in text

    replacement = upload(bot, name, 3, [{"samples": [100]}], sha="f" * 40)
    assert "A force push took the base" in compared(bot, name, base=third, head=replacement)
    assert "no commit before it" in compared(bot, name, head=third)
    assert "each change is reversed" in compared(bot, name, base=replacement, head=first)


def merge(project, pull, size):
    sha = commit(project, size)
    project.github.mark_merged(pull, sha)
    project.github.announce_push(project.repository, sha)
    settle_history(project.bot)
    return sha


def test_perf_accept_marks_it_before_or_after_the_merge(bot, github, project):
    project.land()
    pull = project.open(2000)
    bot.settle()
    github.comment(pull, "/perf accept a new pass")
    bot.settle()
    first = merge(project, pull, 2000)
    second = merge(project, pull := project.open(3000), 3000)
    assert states(bot, project.name) == {first: "accepted", second: "open"}

    github.comment(pull, "/perf accept mine", by="stranger")
    comment = github.comment(pull, "/perf accept too late to undo")
    bot.settle()
    said = [
        (e["reason"], e["marked_by"], e["pull_request"]) for e in regressions(bot, project.name)
    ]
    assert said == [("a new pass", "maintainer", 1), ("too late to undo", "maintainer", 2)]
    assert comment.reactions == ["+1"]

    project.git.git("tag", "--annotate", "--message", "One", "v1.0", first)
    github.announce_push(project.repository, first, ref="refs/tags/v1.0")
    bot.settle()
    ends = bot.api(f"/repos/{project.name}/compare", base="v1.0", head="#2")
    assert (ends["base"]["sha"], ends["head"]["sha"]) == (first, second)


def test_a_regression_leads_to_its_guilty_call(bot, github, make_project):
    project = make_project()
    github.announce_push(project.repository, project.git.base)
    pull = github.open_pull_request(project.repository, project.git.branch("x", "slower-check"))
    settle_history(bot)
    project.git.git("merge", "--quiet", "--ff-only", "x")
    github.mark_merged(pull, pull.head_sha)
    github.announce_push(project.repository, pull.head_sha)
    settle_history(bot)
    text = bot.get(f"/repos/{project.name}").text
    assert "<code>count_uses</code>" in text
    assert f"/blob/{pull.head_sha}/src/check.c#L" in text


class _Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.answers.pop(0) if self.server.answers else 200
        self.server.messages += [message["text"]] * (status != 503)
        if status:
            self.send_response(status)
            self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def alerting_bot(tmp_path_factory, tools_folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Chat) as chat:
        chat.messages, chat.answers = [], []
        threading.Thread(target=chat.serve_forever, args=[0.05], daemon=True).start()
        settings = {"alert_webhook": f"http://127.0.0.1:{chat.server_port}/secret"}
        folder = tmp_path_factory.mktemp("alerts")
        with Bot(folder, tools=tools_folder, alert_issues="acme/*", **settings) as bot:
            bot.chat = chat
            bot.serve()
            yield bot
        chat.shutdown()


alerting = pytest.mark.parametrize("bot", ["alerting_bot"], indirect=True)


@alerting
@pytest.mark.parametrize("answer", [503, None], ids=["refused", "unanswered"])
def test_a_regression_is_told_once_when_its_commit_is_found(bot, github, project, answer):
    bot.chat.messages, bot.chat.answers = [], [answer]
    github.faults.append(Fault("POST .*/issues$", 502, after_storing=True))
    project.land()
    settle_history(bot)
    commit(project, 1000, {"a": ""})
    culprit = commit(project, 2000, title=HOSTILE)
    project.land(2000, {"b": ""})
    settle_history(bot)
    project.land(2000, {"c": ""})
    settle_history(bot)

    [issue], [message] = project.repository.issues, bot.chat.messages
    assert culprit[:7] in issue.title and "+100.00%" in issue.opening.body
    assert f"`{HOSTILE[:-1]}'`" in issue.opening.body
    assert "`&lt;!channel&gt; @all [x](https://evil.invalid) &lt;img&gt; &amp; '`" in message
    assert "/secret" not in bot.log_text()


@alerting
def test_a_backfill_and_old_uploads_tell_nobody_but_a_new_upload_does(bot, project, name):
    bot.chat.messages = []
    first = commit(project, 500)
    commit(project, 700)
    project.land(900)
    settle_history(bot)
    token = new_token(bot, project.name)
    call(bot, "POST", f"/repos/{project.name}/backfills", token, first=first, last="main")
    store(bot, name, a=[100, 200, 200])
    assert (len(regressions(bot, project.name)), len(regressions(bot, name))) == (2, 1)
    assert (project.repository.issues, bot.chat.messages) == ([], [])

    row = {"workload": "a", "samples": [300]}
    upload(bot, name, 4, [row], committed_at=utc_now().isoformat())
    settle_history(bot)
    assert len(bot.chat.messages) == 1


def test_a_page_is_a_page_when_the_server_fails_and_a_redirect_keeps_the_prefix(tmp_path):
    settings = Settings(home=tmp_path, public_url="https://example.org/perf")
    # It has no tables, so every query fails.
    database = Database(f"sqlite:///{tmp_path}/empty.db")
    app = create_app(Service(settings, database, GitHub.with_token(None, "x"), LocalQueue()))
    app.get("/crash")(lambda: 1 / 0)
    web = TestClient(app, raise_server_exceptions=False, headers={"Accept": "text/html"})
    for path, status in (("/", 503), ("/crash", 500)):
        answer = web.get(path)
        assert (answer.status_code, answer.text[:9]) == (status, "<!doctype")
    assert web.get("/api/v1/repos").json()["status"] == 503
    moved = web.get("/queue/?a=1", follow_redirects=False)
    assert moved.headers["location"] == "/perf/queue?a=1"
