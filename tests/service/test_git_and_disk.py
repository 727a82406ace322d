"""Git and the disk misbehave, and no pull request is blamed for it."""

import os
import signal
from contextlib import contextmanager
from threading import Event

import pytest

from demo.stand_in import Fault
from tests.service.bot import Bot, children
from tests.service.projects import Gate, Project, report, toy_config
from tests.service.servers import Redis
from tests.service.test_faults import IMPATIENT, NEW_COMMENT, assert_one_right_comment
from tests.support.damage import DAMAGES, damage, fill


@contextmanager
def bot_with_its_own_redis(postgres, folder, tools, **more):
    redis = Redis()
    settings = IMPATIENT | {"database_url": postgres.new_database(), "redis_url": redis.url}
    try:
        with Bot(folder, as_app=True, tools=tools, **settings | more) as bot:
            yield bot, redis
    finally:
        redis.stop()


@pytest.fixture(scope="module")
def impatient_bot(postgres, tmp_path_factory, tools_folder):
    folder, limits = tmp_path_factory.mktemp("impatient"), {"fetch_stall_s": 8, "fetch_limit": "2M"}
    with bot_with_its_own_redis(postgres, folder, tools_folder, **limits) as (bot, _):
        bot.worker = bot.run("worker")
        bot.serve()
        yield bot


impatient = pytest.mark.parametrize("bot", ["impatient_bot"], indirect=True)


@impatient
def test_a_fetch_that_hangs_holds_up_no_other_repository(bot, github, make_project, project):
    github.faults.append(hang := Fault(f"GIT {project.name} ", delay_s=3600, times=1000))
    stuck = [project.open(2000) for _ in range(5)]
    other = make_project(toy_config()).open(2000)
    bot.wait_for(lambda: other.bot_comments, "the other repository's comment")
    bot.wait_for(lambda: bot.get("/healthz").json()["queue"] == "stalled", "health to say so")
    assert (bot.get("/healthz").status_code, bot.metrics()["phasewatch_queue_stalled"]) == (200, 1)
    hang.times = 0
    for pull in stuck:
        assert_one_right_comment(bot, pull)
    assert bot.get("/healthz").json() == {"status": "ok", "queue": "ok"}


@impatient
@pytest.mark.parametrize("how", [{"status": 503}, {"status": 429}, {"cut": True}], ids=str)
def test_a_git_server_that_is_away_or_breaks_off_uses_up_no_attempts(bot, github, project, how):
    what = "pack" if "cut" in how else ""
    github.faults.append(fault := Fault(f"GIT {project.name} {what}", times=6, **how))
    assert_one_right_comment(bot, project.open(2000))
    assert fault.times == 0


@impatient
@pytest.mark.parametrize("name", DAMAGES)
def test_the_same_job_makes_again_what_is_damaged(bot, project, name):
    pull = project.open(3000)
    bot.settle()
    assert damage(bot.settings["home"], name)
    project.push(pull, 2000)
    assert_one_right_comment(bot, pull)
    assert bot.states(pull) == ["done", "done"]


@impatient
@pytest.mark.parametrize("name", ["lost compiler", "garbled compiler"])
def test_damage_to_an_entry_that_is_in_use_is_not_the_authors_fault(bot, project, gate, name):
    pull = project.open(2000, gate.files)
    gate.wait_until_reached()
    assert damage(bot.settings["home"], name)
    gate.open()
    assert_one_right_comment(bot, pull)
    assert bot.states(pull) == ["done"]


@impatient
def test_a_fetch_past_the_limit_is_refused_and_leaves_nothing(bot, project):
    assert_one_right_comment(bot, project.open(2000))
    pull = project.open(2000, {"noise": os.urandom(3 << 20).hex()})
    assert_one_right_comment(bot, pull, "A fetch passed the limit of 2 MiB")
    files = bot.settings["home"].glob("mirrors/*/objects/pack/*")
    assert max(file.stat().st_size for file in files) < 1 << 20
    assert_one_right_comment(bot, project.open(2000))


@impatient
@pytest.mark.parametrize("status", [403, 404])
def test_a_refusal_that_passes_does_not_end_a_post(bot, github, project, status):
    github.faults += [Fault(each, status, times=2) for each in (NEW_COMMENT, "POST .*/check-runs")]
    assert_one_right_comment(bot, pull := project.open(2000))
    assert len(pull.check_runs) == 1


@impatient
def test_a_write_that_lands_after_a_newer_one_is_put_right(bot, github, project):
    pull = project.open(1500)
    bot.settle()
    github.faults.append(late := Fault("PATCH .*/comments/", after=(lands := Event())))
    project.push(pull, 3000)
    bot.wait_for(lambda: not late.times, "the write to be on its way")
    project.push(pull, 2000)
    assert_one_right_comment(bot, pull)
    lands.set()
    bot.wait_for(lambda: any("+200.00%" in str(e.request.body) for e in edits(github)[-2:]), "it")
    bot.wait_for(lambda: "+100.00%" in report(pull), "the newest result to be back")


def edits(github):
    return [each for each in github.exchanges if "/issues/comments/" in each.request.path]


@impatient
def test_a_frozen_worker_loses_the_locks_of_a_home_that_it_shares(bot, make_project, gate):
    config = toy_config().replace('["size"]', '["size", "wall"]')
    pull = make_project(config).open(2000, gate.files)
    gate.wait_until_reached()
    bot.answer()
    frozen = children(bot.worker)
    try:
        for pid in frozen:
            os.kill(pid, signal.SIGSTOP)
        second = bot.run("worker")
        gate.open()
        assert_one_right_comment(bot, pull)
        assert any(row["metric"] == "wall" for row in bot.comparison(pull)["rows"])
        second.stop()
    finally:
        for pid in frozen:
            os.kill(pid, signal.SIGCONT)


@impatient
def test_a_failed_builds_first_error_is_quoted_and_its_log_is_live_and_whole(bot, project, gate):
    script = "seq 5000; echo 'a.c:1:2: error: no @one `x`'; seq 5000\n"
    pull = project.open(files={"build.sh": f"{script}{gate.files['build.sh']}false"})
    gate.wait_until_reached()
    path = f"/api/v1/jobs/{bot.jobs(pull)[0]['id']}/log"
    bot.wait_for(lambda: bot.get(path).text.count("\n5000") == 2, "the log, in mid-build")
    gate.open()
    assert_one_right_comment(bot, pull, "a.c:1:2: error: no @one `x`")
    assert bot.get(path).text.count("\n2500\n") == 2


def test_on_a_full_disk_room_is_made_or_the_job_waits(postgres, tmp_path, tools_folder):
    with bot_with_its_own_redis(postgres, tmp_path, tools_folder) as (bot, _):
        _, disk = bot.add_small_machine()
        bot.serve()
        bulky = {"build.sh": "head -c 8M /dev/zero > bulk"}
        project = Project(bot, tmp_path / "toy", toy_config())
        assert_one_right_comment(bot, project.open(2000, bulky))

        fill(disk / "somebody else's")
        assert_one_right_comment(bot, project.open(2000))

        def waits():
            fill(disk / "somebody else's")
            return "disk of the machine that measures is full" in str(pull.check_runs)

        pull = project.open(2000, bulky)
        bot.wait_for(waits, "the check to say why it waits")
        assert pull.bot_comments == []
        assert any(e["level"].lower() == "error" and "disk" in str(e) for e in bot.log_entries())
        (disk / "somebody else's").unlink()
        assert_one_right_comment(bot, pull)


def test_a_worker_goes_on_after_redis_has_missed_an_ack(postgres, tmp_path, tools_folder):
    with bot_with_its_own_redis(postgres, tmp_path, tools_folder) as (bot, redis):
        bot.run("worker")
        bot.serve()
        project, gate = Project(bot, tmp_path / "toy", toy_config()), Gate(bot)
        pull = project.open(2000, gate.files)
        gate.wait_until_reached()
        # A measuring worker acks once its task is over.
        redis.client.client_pause(60_000, all=False)
        gate.open()
        bot.wait_for(lambda: "Couldn't ack" in bot.log_text(), "an ack to time out")
        redis.client.client_unpause()
        assert "Traceback" not in bot.log_text()
        assert_one_right_comment(bot, pull)
        assert_one_right_comment(bot, project.open(2000))
