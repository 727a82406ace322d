"""Pushes to the default branch, and the routes that serve jobs and history."""

from datetime import UTC, datetime

import pytest
import requests

from demo.stand_in.hook import Delivery
from demo.stand_in.state import NO_COMMIT
from phasewatch.core.results import Measurement
from phasewatch.store import repositories
from phasewatch.store.history import commits, measurements
from phasewatch.store.history.testbeds import StoredTestbed
from phasewatch_workers.measure.host.testbed import Testbed
from tests.service.bot import on_both_bots
from tests.service.history_tools import upload
from tests.service.projects import report, toy_config


def values(project, **query):
    return [(each["sha"], each["value"]) for each in project.history(**query)]


@on_both_bots
def test_history_is_in_commit_order_whatever_order_the_pushes_arrive_in(bot, github, project):
    github.hook.held = []
    commits = [(project.land(size), size) for size in (300, 100, 200)]
    for delivery in reversed(github.hook.held):
        github.hook.deliver(delivery)
    bot.settle()
    assert values(project) == commits
    committed_at = project.git.git("show", "-s", "--format=%cI", commits[0][0])
    served = project.history()[0]["committed_at"]
    assert datetime.fromisoformat(served) == datetime.fromisoformat(committed_at)

    url = f"{bot.url}/api/v1/repos/{project.name.upper()}/history?workload=emit&metric=size&limit=2"
    first = requests.get(url, timeout=30)
    last = requests.get(first.links["next"]["url"], timeout=30)
    assert first.json()["items"] + last.json()["items"] == project.history()
    assert last.links == {}

    first = bot.get(f"/api/v1/repos/{project.name}/jobs", limit=2)
    last = requests.get(first.links["next"]["url"], timeout=30)
    jobs = first.json()["items"] + last.json()["items"]
    assert [job["head_sha"] for job in jobs] == [sha for sha, _ in commits]


def test_only_the_default_branch_is_history_also_after_a_force_push(bot, github, project):
    kept = project.land(100)
    project.land(200)
    other = project.change(300)
    project.open(400)
    github.announce_push(project.repository, other, ref="refs/heads/other")
    github.announce_push(project.repository, other, ref="refs/tags/main")
    github.announce_push(project.repository, NO_COMMIT)
    bot.settle()
    assert [value for _, value in values(project)] == [100, 200]

    project.git.git("reset", "--quiet", "--hard", kept)
    rewritten = project.land(500)
    bot.settle()
    assert values(project) == [(kept, 100), (rewritten, 500)]


def test_a_commit_that_does_not_build_leaves_a_gap(bot, project):
    project.land(100, {"build.sh": "exit 1"})
    bot.settle()
    assert project.history() == []
    [job] = bot.api(f"/repos/{project.name}/jobs")["items"]
    assert (job["kind"], job["state"]) == ("push", "failed")


@on_both_bots
def test_numbers_come_back_exactly(bot, project):
    sha = project.land()
    bot.settle()
    samples = {"count": (2**53 + 1,), "huge": (1e22,), "time": (0.1 + 0.2, 0.1, 7.0)}
    with bot.database.transaction() as session:
        repository = repositories.by_name(session, project.name)
        commit = commits.add_commit(session, repository.id, sha, datetime.now(UTC), "")
        series = {"workload": "emit", "phase": "x" * 5000, "testbed": "t", "unit": "count"}
        stored = [
            Measurement(metric=name, samples=each, **series) for name, each in samples.items()
        ]
        measurements.add_measurements(session, commit, stored)
    for each in stored:
        [point] = project.history(metric=each.metric, phase=each.phase, testbed="t")
        assert repr((point["value"], point["samples"])) == repr((each.value, list(each.samples)))
    assert project.history(metric="count", phase="x" * 5000, testbed="another") == []


def test_a_private_repository_is_measured_but_not_served(bot, github, make_project):
    project = make_project(toy_config())
    pull = project.open(2000)
    bot.settle()
    job_id, while_public = bot.jobs(pull)[0]["id"], github.hook.attempts[-1].delivery
    github.set_private(project.repository, True)
    project.push(pull, 3000)
    bot.settle()
    assert "+200.00%" in report(pull)

    github.hook.deliver(Delivery(while_public.event, while_public.payload))
    bot.settle()
    for path, unknown in (
        (f"/repos/{project.name}/jobs", "/repos/acme/unknown/jobs"),
        (f"/repos/{project.name}/history?metric=size", "/repos/acme/unknown/history?metric=size"),
        (f"/jobs/{job_id}", "/jobs/999999"),
    ):
        answer = bot.get(f"/api/v1{path}")
        assert (answer.status_code, answer.text) == (404, bot.get(f"/api/v1{unknown}").text)
    assert project.name not in bot.get("/metrics").text


@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("jobs?pr=x", "pr"),
        ("jobs?pr=99999999999999999999", "pr"),
        ("jobs?limit=0", "limit"),
        ("jobs?cursor=9999999999", "cursor"),
        ("history?workload=emit", "metric"),
        ("history?metric=size&cursor=1", "cursor"),
        ("history?metric=size&phase=%00", "phase"),
        ("history?metric=size&subject=linker", "subject"),
    ],
)
def test_a_bad_parameter_is_named(bot, github, project, path, named):
    github.announce_push(project.repository, NO_COMMIT)
    bot.answer()
    answer = bot.get(f"/api/v1/repos/{project.name}/{path}")
    assert answer.status_code == answer.json()["status"] == 422
    assert answer.headers["content-type"] == "application/problem+json"
    assert answer.json()["detail"].startswith(f"{named}: ")


def test_the_description_lists_the_routes(bot):
    paths = bot.get("/openapi.json").json()["paths"]
    assert {"/webhooks/github", "/healthz", "/api/v1/repos/{owner}/{name}/history"} <= set(paths)
    assert bot.get("/api/v1/jobs/" + "9" * 30).status_code == 404


def test_an_uploaded_phase_needs_no_source_to_be_shown(bot, project):
    for position, value in ((1, 100), (2, 200)):
        rows = [{"samples": [value]}, {"samples": [value], "phase": "parse"}]
        sha = upload(bot, project.name, position, rows)
        page = bot.get(f"/repos/{project.name}/compare", head=sha)
        assert page.status_code == 200
        assert "Phase (instr)" in page.text


def test_the_stored_facts_are_those_of_the_testbed_that_measured(bot, make_project):
    # Allocations alone take another engine than the worker's usual one.
    project = make_project('workload = [{ name = "w", run = "ls", metrics = "allocations" }]')
    project.land()
    bot.settle()
    [point] = project.history(workload="w", metric="allocations")
    with bot.database.reading() as session:
        facts = session.get_one(StoredTestbed, point["testbed"]).facts
    assert facts["counter"].startswith("library-")
    assert Testbed(facts, "any").id == point["testbed"]
