"""A running phasewatch, as separate processes, with a stand-in for GitHub to talk to."""

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from uuid import uuid4

import pytest
import requests
from sqlalchemy import select, union_all

from demo.processes import PROGRAM, Command, free_port, wait_for
from demo.stand_in import StandIn
from demo.stand_in.state import APP_ID
from phasewatch.store import tokens
from phasewatch.store.database import UNAVAILABLE, Database
from phasewatch.store.models import Delivery, Job, Part, Post


class Bot:
    patience_s = 90

    def __init__(self, folder: Path, *, as_app=False, program=PROGRAM, tools=None, **settings):
        self.folder, self.program = folder, program
        self.github = StandIn().__enter__()
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.github.hook.url = f"{self.url}/webhooks/github"
        # A build can wait for a file here, which lets a test act in mid-build.
        self.gates = folder / "gates"
        self.gates.mkdir()
        self.commands = []
        self.tools = tools
        self.settings = {
            "home": self._new_home("home"),
            "repositories": "acme/*,exact/compiler-????????",
            "webhook_secret": self.github.hook.secret,
            "github_api_url": self.github.api_url,
            "public_url": self.url,
            "mounts": self.gates,
            # Quicker sweeps, by every bot that is up, would take a good part of the machine.
            "sweep_s": 1,
            "retry_s": 0.05,
            # Tests hold webhooks back, and share a bot for minutes.
            "catch_up_s": 86400,
        }
        if as_app:
            (folder / "app.pem").write_bytes(self.github.credentials.app_key_pem)
            self.settings |= {
                "github_app_id": APP_ID,
                "github_private_key_file": folder / "app.pem",
            }
        else:
            self.settings["github_token"] = self.github.credentials.user_token
        self.settings |= settings
        embedded = f"sqlite:///{folder}/home/database/phasewatch.db"
        self.database = Database(self.settings.get("database_url", embedded))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for command in self.commands:
            command.process.terminate()
        for command in self.commands:
            command.stop()
        self.database.close()
        self.github.__exit__()

    def run(self, *arguments, program=None, **settings):
        texts = {name: str(value) for name, value in (self.settings | settings).items()}
        log = self.folder / f"{len(self.commands)}-{arguments[0]}.log"
        self.commands.append(Command(list(arguments), texts, log, program or self.program))
        return self.commands[-1]

    def _new_home(self, name):
        (self.folder / name).mkdir()
        if self.tools:
            # Saves building the counter again.
            (self.folder / name / "tools").symlink_to(self.tools)
        return self.folder / name

    def add_machine(self, *arguments, **settings):
        """A worker with caches of its own."""
        return self.run("worker", *arguments, home=self._new_home(uuid4().hex), **settings)

    def add_small_machine(self, *arguments, megabytes=64, **settings):
        """A worker whose home is on a small disk of its own. Returns it, and where we see that."""
        home = self._new_home(uuid4().hex)
        steps = [f"mount -t tmpfs -o size={megabytes}m none {home}"]
        steps += [f"ln -s {self.tools} {home}/tools"] if self.tools else []
        script = " && ".join([*steps, f'exec {self.program} "$@"'])
        (start := home.with_suffix(".sh")).write_text(
            f"#!/bin/sh\nexec unshare --map-root-user --mount sh -c '{script}' - \"$@\"\n"
        )
        start.chmod(0o755)
        worker = self.run("worker", *arguments, program=start, home=home, **settings)
        seen = Path(f"/proc/{worker.process.pid}/root{home}")
        self.wait_for(lambda: seen.stat().st_dev != home.stat().st_dev, "its disk")
        return worker, seen

    def serve(self, **settings):
        self.web = self.run("serve", "--port", str(self.port), **settings)
        self.web.wait_until_serving(self.url)
        return self.web

    def settle(self):
        """Wait until every delivery is handled, every job is over and every post is sent."""
        self.wait_for(lambda: not self.unfinished(Delivery, Job, Part, Post), "all work to end")

    def answer(self):
        """Wait for all but measuring."""
        self.wait_for(lambda: not self.unfinished(Delivery, Job, Post), "the bot to answer")

    def unfinished(self, *models):
        query = union_all(*(select(each.id).where(each.due_at.is_not(None)) for each in models))
        try:
            with self.database.reading() as session:
                return len(session.execute(query).all())
        except UNAVAILABLE:
            return True

    def wait_for(self, look, what):
        try:
            return wait_for(look, what, self.patience_s)
        except TimeoutError as error:
            raise AssertionError(f"{error} The logs end:\n{self.log_text()[-6000:]}") from None

    def get(self, path, **query):
        return requests.get(self.url + path, params=query, timeout=30)

    def api(self, path, **query):
        answer = self.get(f"/api/v1{path}", **query)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def jobs(self, pull):
        """With a token, since a repository is private until a worker has asked GitHub."""
        path = f"{self.url}/api/v1/repos/{pull.repository.full_name}/jobs?pr={pull.number}"
        return self._read(path)["items"]

    def _read(self, url):
        answer = requests.get(url, headers={"Authorization": f"Bearer {self._token}"}, timeout=30)
        assert answer.status_code == 200, answer.text
        return answer.json()

    @cached_property
    def _token(self):
        with self.database.transaction() as session:
            return tokens.create(session, "tests", ["*"], can_write=False)[1]

    def states(self, pull):
        """Oldest first."""
        return [job["state"] for job in reversed(self.jobs(pull))]

    def comparison(self, pull):
        return self.api(f"/jobs/{self.jobs(pull)[0]['id']}")["comparison"]

    def parts(self, pull):
        """Those of its newest job."""
        with self.database.reading() as session:
            return session.get_one(Job, self.jobs(pull)[0]["id"]).parts

    def metrics(self):
        lines = [line for line in self.get("/metrics").text.splitlines() if line[0] != "#"]
        return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines)}

    def log_text(self):
        return "".join(command.log.read_text() for command in self.commands)

    def log_entries(self):
        return [json.loads(line) for line in self.log_text().splitlines() if line.startswith("{")]


def children(command):
    """The processes that it started, as a worker does for its queues."""
    pid = command.process.pid
    return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_alive(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


on_both_bots = pytest.mark.parametrize("bot", ["full_bot", "embedded_bot"], indirect=True)
on_the_embedded_bot = pytest.mark.parametrize("bot", ["embedded_bot"], indirect=True)
