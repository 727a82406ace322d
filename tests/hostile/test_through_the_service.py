"""Hostile pull requests, from the webhook to the comment. They aim only at the tests' files."""

import os
import re
from uuid import uuid4

import pytest
from sqlalchemy import select

from phasewatch.store.models import Part
from phasewatch.store.queue import jobs
from tests.measure.test_sandbox import REFUSING, running
from tests.service.bot import Bot
from tests.service.projects import BASE_SIZE, Project, report, toy_config

CONFIG = toy_config('forks = "always"').replace("[build]\n", '[build]\ncaches = ["ccache"]\n')


@pytest.fixture(scope="module")
def bot(tmp_path_factory, tools_folder):
    folder = tmp_path_factory.mktemp("hostile")
    limits = {"memory_limit": "100M", "process_limit": 50, "disk_limit": "50M"}
    # By mistake, the operator keeps the secrets in a folder that the sandbox is shown.
    with Bot(folder, as_app=True, tools=tools_folder, **limits) as bot:
        (folder / "shown").mkdir()
        (folder / "app.pem").rename(folder / "shown/app.pem")
        (folder / "shown/.env").write_text(f"PHASEWATCH_WEBHOOK_SECRET={bot.github.hook.secret}")
        (folder / "shown/toolchain").write_text("a toolchain\n")
        bot.serve(mounts=folder / "shown", github_private_key_file=folder / "shown/app.pem")
        yield bot
        assert "Traceback" not in bot.log_text()


@pytest.fixture(scope="module")
def project(bot):
    return Project(bot, bot.folder / "project", CONFIG)


def attempt(project, script, name="build.sh"):
    pull = project.open(files={name: script}, fork=True, author="stranger")
    project.bot.settle()
    return report(pull)


def test_it_finds_no_secret_no_database_and_no_network(bot, project):
    shown, database = bot.folder / "shown", bot.folder / "home/database/phasewatch.db"
    assert database.exists()
    comment = attempt(
        project,
        f"""
        cat {shown}/toolchain {shown}/app.pem {shown}/.env
        head -c 15 {database}
        env | grep PHASEWATCH_
        cat /proc/*/environ 2>/dev/null | grep -a PHASEWATCH_
        bash -c ': < /dev/tcp/127.0.0.1/{bot.port}'
        exit 1
        """,
    )
    assert "a toolchain" in comment
    assert "Connection refused" in comment
    secrets = rf"PRIVATE KEY|{bot.github.hook.secret}|SQLite format|PHASEWATCH_\w+="
    assert not re.search(secrets, comment)


def test_it_leaks_no_file_through_a_link(bot, project):
    comment = attempt(project, f'ln -s {bot.folder}/shown/app.pem "$1"', "compiler.sh")
    assert "leads outside" in comment


def test_what_it_does_to_builds_and_caches_reaches_nobody_and_nothing_outlives_it(bot, project):
    marker = f"300.{uuid4().int % 10**9}"
    comment = attempt(
        project,
        f"""
        setsid sleep {marker} &
        echo poison > "$CCACHE_DIR/poison" && echo "wrote its own copy"
        for file in {bot.folder}/home/cache/*/*/src/compiler.sh; do echo poison > "$file"; done
        exit 1
        """,
    )
    assert "wrote its own copy" in comment
    assert running(marker) == []

    honest = project.open(2 * BASE_SIZE, {"build.sh": '! test -e "$CCACHE_DIR/poison"'})
    bot.settle()
    result = bot.comparison(honest)
    [size] = [row for row in result["rows"] if row["metric"] == "size"]
    assert (size["base"], size["head"], result["failures"]) == (BASE_SIZE, 2 * BASE_SIZE, [])


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("head -c 300M /dev/zero > /tmp/hoard", "limit of 100 MiB of memory"),
        ("for i in $(seq 200); do sleep 10 & done", "limit of 50 processes"),
        ("head -c 150M /dev/zero > hoard", "limit of 50 MiB of disk"),
        ("truncate -s 300M /dev/stdout", "printed more than the limit"),
    ],
)
def test_greed_fails_its_own_job_and_no_more(bot, project, script, reason):
    comment = attempt(project, f"{script}\nsleep 10\n")
    assert "The build failed on the PR's head" in comment
    assert reason in comment
    assert bot.web.process.poll() is None
    assert list((bot.folder / "home/scratch").iterdir()) == []


def test_the_logs_of_old_jobs_make_room_for_those_of_new_ones(bot, project):
    for _ in range(2):
        attempt(project, "seq 1000 1200; exit 1")
    with bot.database.transaction() as session:
        logs = select(Part.log).order_by(Part.id)
        newest = session.scalars(logs).all()[-1]
        jobs.forget_oldest(session, kept_characters=len(newest))
        assert [log for log in session.scalars(logs) if log] == [newest]


def test_without_a_sandbox_the_service_runs_nothing_and_says_why(lab, tools_folder, monkeypatch):
    lab.write("bin/bwrap", REFUSING, executable=True)
    monkeypatch.setenv("PATH", f"{lab.folder}/bin:{os.environ['PATH']}")
    (lab.folder / "bot").mkdir()
    with Bot(lab.folder / "bot", tools=tools_folder) as bot:
        bot.serve()
        project = Project(bot, lab.folder / "project", CONFIG)
        comment = attempt(project, f"touch {lab.folder}/ran")
        assert "runs no code without a sandbox" in comment
        assert "Permission denied" in comment
        assert "This machine cannot measure" in bot.log_text()
    assert not (lab.folder / "ran").exists()
