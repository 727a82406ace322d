import csv
import io
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import pytest
import requests
from sqlalchemy import select

from phasewatch.store.tokens import Token
from tests.service.bot import on_both_bots
from tests.service.history_tools import call, new_token, run, settle_history, upload
from tests.service.projects import toy_config


@pytest.fixture
def name():
    return f"uploads/{uuid4().hex}"


def values(bot, name, **query):
    query = {"workload": "compile", "metric": "instructions"} | query
    return [each["value"] for each in bot.api(f"/repos/{name}/history", **query)["items"]]


def all_pages(bot, path, **query):
    answer, items = bot.get(f"/api/v1{path}", limit=2, **query), []
    while True:
        items += answer.json()["items"]
        if "next" not in answer.links:
            return items
        answer = requests.get(answer.links["next"]["url"], timeout=30)


@on_both_bots
def test_uploads_take_their_place_and_a_force_push_drops_what_it_replaced(bot, name):
    for position in (3, 1, 2, 2):
        upload(bot, name, position, [{"samples": [position * 100]}])
    assert values(bot, name) == [100, 200, 300]
    assert values(bot, name, since="2026-01-01T01:02:00+01:00") == [200, 300]
    assert values(bot, name, since="2026-01-01", until="2026-01-01 00:02") == [100]
    upload(bot, name, 2, [{"samples": [250]}], sha="f" * 40)
    assert values(bot, name) == [100, 250]


@on_both_bots
def test_every_list_pages_without_loss(bot, name):
    for position in range(1, 4):
        upload(bot, name, position, [{"workload": each, "samples": [position]} for each in "abc"])
    settle_history(bot)
    for path, count in ((f"/repos/{name}/series", 3), (f"/repos/{name}/shifts", 6)):
        assert all_pages(bot, path) == bot.api(path)["items"]
        assert len(bot.api(path)["items"]) == count
    assert name in [each["full_name"] for each in all_pages(bot, "/repos")]


def test_any_two_stored_commits_are_compared_and_times_are_not_judged(bot, name):
    def rows(count):
        time = {"metric": "wall", "unit": "seconds", "samples": [count / 100] * 9}
        return [{"samples": [count]}, {"samples": [count - 60], "phase": "parse"}, time]

    base, _, head = (upload(bot, name, n, rows(100 + 10 * n)) for n in (1, 2, 3))
    found = bot.api(f"/repos/{name}/compare", base=base[:7].upper(), head=head)["rows"]
    assert [(row["base"], row["head"], row["verdict"]) for row in found] == [
        (110, 130, "regressed"),
        (50, 70, "regressed"),
        (1.1, 1.3, "inconclusive"),
    ]
    for wrong in ("abcdef", "000", "%"):
        answer = bot.get(f"/api/v1/repos/{name}/compare", base=base, head=wrong)
        assert (answer.status_code, answer.json()["detail"][:5]) == (404, "head:")


def test_a_name_stays_text_in_csv(bot, name):
    phase = '=cmd|"/c calc"!A1,\nnext'
    upload(bot, name, 1, [{"samples": [-5], "phase": phase, "workload": "@SUM(1)"}])
    query = {"workload": "@SUM(1)", "metric": "instructions", "phase": phase}
    answer = bot.get(f"/api/v1/repos/{name}/history", format="csv", **query)
    [row] = csv.DictReader(io.StringIO(answer.text))
    assert (row["value"], row["workload"], row["phase"]) == ("-5", "'@SUM(1)", f"'{phase}")
    assert answer.headers["content-type"].startswith("text/csv")


def test_a_branch_has_the_history_of_its_pull_requests_pushes(bot, project):
    pull = project.open(2000)
    bot.settle()
    project.push(pull, 3000)
    bot.settle()
    assert [each["value"] for each in project.history(branch=pull.head_branch)] == [2000, 3000]
    assert project.history(branch="main") == project.history(branch="unknown") == []


def test_a_token_starts_and_cancels_a_job_that_the_queue_shows(bot, make_project, gate):
    project = make_project(toy_config())
    pull = project.open(2000, gate.files, fork=True, author="stranger")
    bot.settle()
    token, jobs = new_token(bot, "acme/*"), f"/repos/{project.name}/jobs"
    assert call(bot, "POST", jobs, token, pr=pull.number).status_code == 409
    job = call(bot, "POST", jobs, token, pr=pull.number, head_sha=pull.head_sha).json()
    gate.wait_until_reached()
    bot.wait_for(lambda: bot.api("/queue")["items"][0]["step"] == "Building head", "progress")
    assert "Building" in bot.get(f"/api/v1/jobs/{job['id']}/log").text
    assert [
        each["id"] for each in bot.api(jobs, state="running", sha=pull.head_sha[:7])["items"]
    ] == [job["id"]]
    assert call(bot, "POST", f"/jobs/{job['id']}/cancel").status_code == 401
    assert call(bot, "POST", f"/jobs/{job['id']}/cancel", token).json()["state"] == "cancelled"
    gate.wait_until_deserted()
    assert bot.api("/queue")["items"] == []

    call(bot, "POST", jobs, token, sha=project.git.base)
    bot.settle()
    assert [each["sha"] for each in project.history()] == [project.git.base]


def test_tokens_are_scoped_hashed_and_revocable(bot, name):
    upload(bot, name, 1, [{"samples": [1]}], private=True)
    label = uuid4().hex
    reader = run(bot, "token", "create", label, "--repository", name.upper()).strip()
    with bot.database.reading() as session:
        assert reader not in str(session.execute(select(Token.__table__)).all())
    assert call(bot, "GET", f"/repos/{name}", reader).json()["private"]
    assert call(bot, "GET", f"/repos/{name}", new_token(bot, "uploads/other")).status_code == 404
    backfill = {"first": "a", "last": "b"}
    assert call(bot, "POST", f"/repos/{name}/backfills", reader, **backfill).status_code == 403
    assert (
        call(bot, "POST", f"/repos/{name}/backfills", new_token(bot, name), **backfill).status_code
        == 409
    )
    run(bot, "token", "revoke", label)
    assert f"{label}\trevoked" in run(bot, "token", "list")
    assert call(bot, "GET", f"/repos/{name}", reader).status_code == 401


def test_no_route_or_page_betrays_a_private_repository(bot, make_project, gate):
    project = make_project(toy_config(), private=True)
    sha = project.land()
    bot.settle()
    project.open(2000, gate.files)
    gate.wait_until_reached()
    token, outsider = new_token(bot, project.name), new_token(bot, "others/*")
    job_id = call(bot, "GET", f"/repos/{project.name}/jobs", token).json()["items"][0]["id"]
    api = [
        path for path, verbs in bot.get("/openapi.json").json()["paths"].items() if "get" in verbs
    ]
    pages = [
        "/",
        "/queue",
        "/jobs/{job_id}",
        *(
            f"/repos/{{owner}}/{{name}}{end}"
            for end in (
                "",
                "/series",
                "/series.csv",
                "/compare",
                "/summary",
                "/overlay",
                "/findings/{id}",
            )
        ),
    ]
    query = {"metric": "size", "workload": "emit", "base": sha, "head": sha}

    def get(path, name, job, secret):
        url = bot.url + path.format(
            owner="acme", name=name.partition("/")[2], job_id=job, backfill_id=1, id="0"
        )
        headers = {"Authorization": f"Bearer {secret}"} if secret else {}
        params = {"head": sha} if path.endswith("/summary") else query
        return requests.get(url, params=params, headers=headers, timeout=30)

    for path in api + pages:
        assert get(path, project.name, job_id, token).ok or path.endswith(("{backfill_id}", "{id}"))
        for secret in (None, outsider):
            hidden = get(path, project.name, job_id, secret)
            assert project.name not in hidden.text
            if "{" in path:
                assert (hidden.status_code, hidden.text) == (
                    404,
                    get(path, "acme/no", 10**8, secret).text,
                )


def test_the_upload_command_feeds_a_server_from_a_profile(bot, lab, name):
    repo = lab.repo()
    settings = {"server": bot.url, "token": new_token(bot, name)}
    for _ in range(2):
        profile = lab.write(
            "profile.json", lab.run("profile", "--format", "json", cwd=repo.path).out
        )
        run(bot, "upload", profile, "--repository", name, "--public", cwd=repo.path, **settings)
        repo.git("merge", "--quiet", repo.branch(uuid4().hex, "slower-check") if _ == 0 else "main")
    before, after = values(bot, name, workload="compile big.c", phase="check")
    assert after > 2 * before
    refused = run(
        bot, "upload", profile, "--repository", "not/ours", cwd=repo.path, status=2, **settings
    )
    assert "may not change" in refused


def test_schemathesis_finds_no_fault(bot, tmp_path):
    upload(
        bot, "example/minic", 1, [{"samples": [1], "workload": "compile big.c"}], sha="8fd73db5" * 5
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{bot.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {new_token(bot, 'example/*')}"]
    command += ["--checks=all", "--seed=1", "--max-examples=8", "--generation-database=none"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-8000:]
