"""What the tests of history, the API and the pages share."""

import os
import subprocess

import requests
from sqlalchemy import select

from phasewatch.store import tokens
from phasewatch.store.columns import utc_now
from phasewatch.store.history.shifts import Range
from phasewatch.store.models import Chore, Delivery, Job, Part, Post, StoredRepository
from phasewatch.store.queue import leases
from tests.service.projects import emitting


def settle_history(bot):
    """Also waits for the analysis, and for whatever it starts."""

    def is_quiet():
        changed = select(StoredRepository.id).where(StoredRepository.history_changes > 0)
        with bot.database.snapshot() as connection:
            due = [
                select(m.id).where(m.due_at.is_not(None))
                for m in (Delivery, Job, Part, Post, Range)
            ]
            return not any(connection.execute(query).first() for query in (changed, *due))

    bot.wait_for(is_quiet, "history to settle")


def catch_up(bot):
    """Has the bot look for missed events now, and waits for all that follows."""
    asked_at, last = utc_now(), select(Chore.last_started_at).filter_by(name="catch-up")

    def is_done():
        with bot.database.transaction() as session:
            return session.scalar(last) > asked_at or leases.bring_forward(session, "catch-up")

    bot.wait_for(is_done, "the bot to catch up")
    bot.settle()


def commit(project, size, files=None, title=None):
    """On the default branch, without telling the bot."""
    return project.git.commit(title or f"Emit {size}", emitting(size) | (files or {}))


def new_token(bot, *repositories, write=True):
    with bot.database.transaction() as session:
        return tokens.create(session, "tests", repositories, can_write=write)[1]


def call(bot, verb, path, token=None, **body):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return requests.request(
        verb, f"{bot.url}/api/v1{path}", json=body or None, headers=headers, timeout=60
    )


def run(bot, *arguments, status=0, cwd=None, **settings):
    """A command with the bot's settings."""
    env = {
        f"PHASEWATCH_{name.upper()}": str(value)
        for name, value in (bot.settings | settings).items()
    }
    command = [bot.program, *map(str, arguments)]
    done = subprocess.run(
        command, env=os.environ | env, cwd=cwd, input="", capture_output=True, text=True
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


def upload(bot, name, position, rows, *, private=False, **fields):
    defaults = {"workload": "compile", "metric": "instructions", "testbed": "t", "unit": "count"}
    body = {
        "sha": f"{position:04x}" * 10,
        "committed_at": f"2026-01-01T{position // 60:02}:{position % 60:02}:00Z",
        "rows": [defaults | {"threshold": 0.001} | each for each in rows],
        **fields,
    }
    answer = call(
        bot,
        "POST",
        f"/repos/{name}/results",
        new_token(bot, name),
        position=position,
        private=private,
        **body,
    )
    assert answer.status_code == 201, answer.text
    return body["sha"]
