"""Real Postgres and Redis servers on free loopback ports, for root or any other user."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from uuid import uuid4

import psycopg
import redis

from demo.processes import free_port, wait_for
from tests.service.bot import children, is_alive


class Postgres:
    def __init__(self, durable=False):
        self.durable = durable
        self.port = free_port()
        # Not under pytest's folder, which the user that Postgres runs as cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix="phasewatch-postgres-"))
        self._as_user = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._as_user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        options = ["--no-sync", "--auth=trust", "--username=tests", "--no-locale", "-E", "UTF8"]
        assert self._run("initdb", *options).wait() == 0, (self.folder / "log").read_text()
        self.start()

    def _path(self, program):
        installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
        path = installed[-1] if installed else shutil.which(program)
        assert path, "Postgres is not installed. `make test` installs it."
        return path

    def _run(self, program, *arguments):
        with (self.folder / "log").open("a") as log:
            command = [self._path(program), "-D", self.folder / "data", *arguments]
            return subprocess.Popen(command, cwd="/", stdout=log, stderr=log, **self._as_user)

    def start(self):
        where = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.process = self._run("postgres", *where, "-c", f"fsync={self.durable}")
        wait_for(self._answers, "Postgres to start", 60)

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            psycopg.connect(self.url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True

    def url(self, name):
        return f"postgresql://tests@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        name = f"test_{uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def stop(self):
        """Cuts every connection."""
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def kill(self):
        """All of its processes at once, so that the next start must recover from the log."""
        # Stopped first, so that it starts no more of them.
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        others = children(self)
        for pid in others:
            os.kill(pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()
        wait_for(lambda: not any(map(is_alive, others)), "Postgres to end", 60)

    def dump(self, url, file):
        subprocess.run([self._path("pg_dump"), "--file", file, url], check=True)

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)


class Redis:
    def __init__(self, certificate=None):
        """With a certificate, whose key is beside it, it also listens at `tls_url`."""
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, retry=None)
        self._options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        if certificate:
            self.tls_url = f"rediss://127.0.0.1:{(port := free_port())}/0"
            self._options += ["--tls-port", str(port), "--tls-auth-clients", "no"]
            self._options += ["--tls-cert-file", certificate]
            self._options += ["--tls-key-file", certificate.with_suffix(".key")]
        self.start()

    def start(self):
        command = ["redis-server", *self._options]
        self.process = subprocess.Popen(command, cwd="/", stdout=subprocess.DEVNULL)
        wait_for(self._answers, "Redis to start", 60)

    def _answers(self):
        assert self.process.poll() is None, "Redis did not start"
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False

    def stop(self):
        """Loses every message."""
        self.process.kill()
        self.process.wait()
