"""Whatever breaks, each pull request ends with one right comment, and no process is left over."""

import os
import signal
from datetime import timedelta

import pytest

from demo.stand_in import Fault
from tests.service.bot import Bot, children, is_alive
from tests.service.projects import Gate, Project, report, toy_config
from tests.service.servers import Postgres, Redis

IMPATIENT = {"lease_s": 4, "github_timeout_s": 2}
NEW_COMMENT = r"POST .*/issues/\d+/comments"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, tools_folder):
    """Servers of its own, since it restarts them, and two workers."""
    postgres, redis = Postgres(), Redis()
    settings = IMPATIENT | {"database_url": postgres.new_database(), "redis_url": redis.url}
    try:
        folder = tmp_path_factory.mktemp("cluster")
        with Bot(folder, as_app=True, tools=tools_folder, **settings) as bot:
            bot.postgres, bot.redis = postgres, redis
            bot.workers = [bot.add_machine(), bot.add_machine()]
            bot.serve()
            yield bot
    finally:
        redis.stop()
        postgres.remove()


on_the_cluster = pytest.mark.parametrize("bot", ["cluster"], indirect=True)


def assert_one_right_comment(bot, pull, change="+100.00%"):
    bot.settle()
    assert len(pull.bot_comments) == 1
    assert change in report(pull)
    assert bot.comparison(pull)["head"]["sha"] == pull.head_sha
    if pull.check_runs:
        assert [run["status"] for run in pull.check_runs] == ["completed"]


def worker_of(bot, pull):
    """The worker that measures it, and the child of that worker which does."""
    [part] = bot.parts(pull)
    pid = int(part.worker.split("-")[-2])
    [worker] = [each for each in bot.workers if pid in children(each)]
    return worker, pid


def replace_worker(bot, worker):
    bot.workers.remove(worker)
    bot.workers.append(bot.add_machine())


@on_the_cluster
def test_a_worker_is_killed_in_mid_build(bot, project, gate):
    pull = project.open(2000, gate.files)
    build = gate.wait_until_reached()
    worker, _ = worker_of(bot, pull)
    doomed = [*children(worker), *build]
    worker.kill()
    bot.wait_for(lambda: not any(map(is_alive, doomed)), "all its processes to end")
    gate.open()
    assert_one_right_comment(bot, pull)
    assert bot.parts(pull)[0].attempts == 2
    replace_worker(bot, worker)


@on_the_cluster
def test_a_worker_that_is_told_to_stop_hands_its_part_back(bot, project, gate):
    pull = project.open(2000, gate.files)
    build = gate.wait_until_reached()
    worker, _ = worker_of(bot, pull)
    assert worker.stop() == 0
    assert not any(map(is_alive, build))
    gate.open()
    assert_one_right_comment(bot, pull)
    assert bot.parts(pull)[0].attempts == 1
    replace_worker(bot, worker)


@on_the_cluster
def test_a_frozen_worker_holds_nobody_up_and_its_late_result_is_dropped(bot, project, gate):
    pull = project.open(2000, gate.files)
    gate.wait_until_reached()
    bot.answer()
    frozen = children(worker_of(bot, pull)[0])
    try:
        for pid in frozen:
            os.kill(pid, signal.SIGSTOP)
        gate.open()
        assert_one_right_comment(bot, pull)
        project.push(pull, 3000)
        assert_one_right_comment(bot, pull, "+200.00%")
        taken_over = bot.log_text().count("cancelled or taken over")
    finally:
        for pid in frozen:
            os.kill(pid, signal.SIGCONT)
    bot.wait_for(lambda: bot.log_text().count("cancelled or taken over") > taken_over, "the thaw")
    assert_one_right_comment(bot, pull, "+200.00%")


@on_the_cluster
def test_a_job_that_keeps_killing_its_worker_is_given_up_and_reported(bot, project, gate):
    pull = project.open(2000, gate.files)
    for _ in range(3):
        gate.wait_until_reached()
        os.kill(worker_of(bot, pull)[1], signal.SIGKILL)
        gate.wait_until_deserted()
    assert_one_right_comment(bot, pull, "The worker died 3 times")
    assert bot.states(pull) == ["failed"]
    project.push(pull, 3000)
    assert_one_right_comment(bot, pull, "+200.00%")


@on_the_cluster
def test_redis_is_flushed_and_restarted(bot, project, gate):
    running = [project.open(2000, gate.files), project.open(2000, gate.files)]
    bot.wait_for(lambda: all(bot.states(pull) == ["running"] for pull in running), "both to run")
    queued = project.open(2000)
    bot.answer()
    bot.redis.client.flushall()
    bot.redis.stop()
    while_down = project.open(2000)
    assert bot.github.hook.attempts[-1].status == 202
    assert bot.get("/healthz").ok
    bot.redis.start()
    gate.open()
    for pull in (*running, queued, while_down):
        assert_one_right_comment(bot, pull)
        assert [part.attempts for part in bot.parts(pull)] == [1]


@on_the_cluster
def test_a_long_job_runs_once_although_redis_hangs_and_drops_its_connections(bot, project, gate):
    pull = project.open(2000, gate.files)
    gate.wait_until_reached()
    [part] = bot.parts(pull)
    bot.redis.process.send_signal(signal.SIGSTOP)
    try:
        while_hung = project.open(2000)
        assert bot.github.hook.attempts[-1].status == 202
    finally:
        bot.redis.process.send_signal(signal.SIGCONT)
    bot.redis.client.client_kill_filter(_type="normal")
    a_lease_later = part.due_at + timedelta(seconds=IMPATIENT["lease_s"])
    bot.wait_for(lambda: bot.parts(pull)[0].due_at > a_lease_later, "the first lease to be over")
    gate.open()
    for each in (pull, while_hung):
        assert_one_right_comment(bot, each)
    assert bot.parts(pull)[0].attempts == 1


@on_the_cluster
def test_postgres_is_restarted_as_a_job_ends(bot, github, project, gate):
    pull = project.open(2000, gate.files)
    gate.wait_until_reached()
    bot.postgres.stop()
    try:
        gate.open()
        refused = project.open(2000)
        assert github.hook.attempts[-1].status == bot.get("/healthz").status_code == 503
        assert bot.metrics()["phasewatch_database_up"] == 0
        gate.wait_until_deserted()
    finally:
        bot.postgres.start()
    assert github.hook.deliver(github.hook.attempts[-1].delivery) == 202
    assert_one_right_comment(bot, pull)
    assert_one_right_comment(bot, refused)


@on_the_cluster
def test_the_web_process_is_killed_and_an_app_catches_up(bot, github, make_project, project, gate):
    pull = project.open(2000, gate.files)
    gate.wait_until_reached()
    bot.web.kill()
    project.push(pull, 3000)
    never_heard_of = make_project(toy_config()).open(2000)
    bot.serve()
    bot.wait_for(lambda: never_heard_of.bot_comments, "the redelivery")
    assert_one_right_comment(bot, pull, "+200.00%")
    assert_one_right_comment(bot, never_heard_of)
    assert bot.states(pull) == ["cancelled", "done"]
    assert gate.processes() == set()


@on_the_cluster
@pytest.mark.parametrize(
    "faults",
    [
        pytest.param([Fault(NEW_COMMENT, 502, times=3)], id="502"),
        pytest.param([Fault("", 502, times=8)], id="502 to everything"),
        pytest.param(
            [Fault(each, 502, after_storing=True) for each in (NEW_COMMENT, "POST .*/check-runs")],
            id="502 after storing",
        ),
        pytest.param([Fault(NEW_COMMENT, delay_s=2.3)], id="stored after the timeout"),
    ],
)
def test_github_fails(bot, github, project, faults):
    github.faults += faults
    pull = project.open(2000)
    bot.settle()
    assert not any(fault.times for fault in faults)
    assert_one_right_comment(bot, pull)


@on_the_cluster
@pytest.mark.parametrize("status", [403, 429])
def test_a_rate_limit_is_waited_out(bot, github, project, status):
    github.faults.append(Fault(NEW_COMMENT, status, "Rate limit", {"Retry-After": "2"}))
    pull = project.open(2000)
    assert_one_right_comment(bot, pull)
    posts = [each for each in github.exchanges if each.request.path.endswith("/comments")]
    refused, stored = (each for each in posts if each.request.verb == "POST")
    assert stored.at - refused.at >= 2


@on_the_cluster
def test_the_token_expires_in_mid_job(bot, github, make_project, gate):
    project = make_project(toy_config())
    pull = project.open(2000, gate.files)
    gate.wait_until_reached()
    bot.answer()
    github.credentials.installation_tokens.clear()
    gate.open()
    assert_one_right_comment(bot, pull)

    github.credentials.installation_tokens.clear()
    github.faults.append(Fault(r"GET .*/pulls/\d+$", 502))
    github.clock_ahead_s += 1
    project.push(pull, 3000)
    assert_one_right_comment(bot, pull, "+200.00%")


@on_the_cluster
@pytest.mark.parametrize("api_is_down", [False, True])
def test_deliveries_come_twice_and_backwards(bot, github, project, api_is_down):
    github.hook.held = held = []
    pull = project.open(1500)
    for size in (3000, 2000):
        github.clock_ahead_s += api_is_down
        project.push(pull, size)
    github.hook.held = None
    github.faults.append(Fault(r"GET .*/pulls/\d+$", 502, times=100 * api_is_down))
    for delivery in [*reversed(held), *held]:
        github.hook.deliver(delivery)
    assert_one_right_comment(bot, pull)
    assert bot.states(pull) == ["done"]


def test_the_embedded_default_is_killed_and_catches_up_with_a_token(tmp_path, tools_folder):
    with Bot(tmp_path, tools=tools_folder, **IMPATIENT) as bot:
        github, gate = bot.github, Gate(bot)
        bot.serve()
        project = Project(bot, tmp_path / "toy", toy_config())
        project.land()
        fork, closed = project.open(2000, fork=True), project.open(fork=True)
        obeyed = project.open(2000)
        github.comment(obeyed, "/perf")
        bot.settle()
        jobs_before = bot.states(obeyed)
        interrupted = project.open(2000, gate.files)
        gate.wait_until_reached()

        bot.web.kill()
        gate.wait_until_deserted()
        gate.open()
        missed = project.open(2000)
        github.comment(fork, "/perf")
        github.set_open(closed, False)
        landed = project.land(1000, {"note": "missed"})
        bot.serve()
        bot.wait_for(lambda: len(project.history()) == 2, "the missed push")
        for pull in (interrupted, missed, fork, obeyed):
            assert_one_right_comment(bot, pull)
        assert bot.states(obeyed) == jobs_before
        assert project.history()[-1]["sha"] == landed

        github.hook.held = []
        github.set_private(project.repository, True)
        assert bot.web.stop() == 0
        bot.serve()
        bot.wait_for(
            lambda: not bot.get(f"/api/v1/repos/{project.name}/jobs").ok, "it to be hidden"
        )
