"""A page of history and a comparison, with 100,000 and with 10 million measurements in Postgres.

The peer of each is its own SQL in psql, plus a FastAPI route that does nothing.
Run from the repository's root: .venv/bin/python -m benchmarks.history_scale
"""

import argparse
import http.client
import multiprocessing
import re
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psycopg
import uvicorn
from fastapi import FastAPI
from fastapi.testclient import TestClient
from sqlalchemy import event

from demo.processes import free_port, wait_for
from phasewatch.jobs.service import Service
from phasewatch.settings import Settings
from phasewatch.web.app import create_app
from phasewatch_workers.tasks.embedded import LocalQueue
from tests.service.bot import Bot
from tests.service.servers import Postgres

ROUNDS = 30
# 100 workloads, each with a total and nine phases.
FILL = """
SET session_replication_role = replica;
INSERT INTO repositories (id, full_name, admitted_as, published, clone_url, default_branch, active,
    created_at, named_at) VALUES (1, 'a/b', 'a/b', true, '', 'main', true, now(), now());
INSERT INTO series (id, repository_id, digest, workload, subject, metric, phase, testbed,
    phase_source, unit, threshold)
SELECT n + 1, 1, n, 'w' || n / 10, 'compiler', 'instructions', 'p' || nullif(mod(n, 10), 0), 't',
    CASE WHEN mod(n, 10) > 0 THEN 'functions' END, 'count', 0.001 FROM generate_series(0, 999) n;
INSERT INTO commits (id, repository_id, sha, position, committed_at, title)
SELECT n, 1, lpad(n::text, 40, '0'), n, now(), 'A change' FROM generate_series(1, {commits}) n;
INSERT INTO measurements (series_id, commit_id, whole)
SELECT s, c, 1e9 + random() * 1e5 FROM generate_series(1, {commits}) c, generate_series(1, 1000) s;
ANALYZE;
"""


def paths(commits):
    middle = commits // 2 - 50
    return {
        "a page of history": "/api/v1/repos/a/b/history?workload=w50&metric=instructions"
        f"&cursor={middle}.999999",
        "a comparison": f"/api/v1/repos/a/b/compare?base={commits // 2:040}&head={commits:040}",
    }


def route_ms(connection, path):
    started = time.perf_counter()
    connection.request("GET", path)
    answer = connection.getresponse()
    answer.read()
    assert answer.status == 200, answer.status
    return (time.perf_counter() - started) * 1000


def statements_of(bot, path):
    """The SQL that the route sends, with its parameters filled in."""
    sent = []

    def note(_connection, cursor, statement, parameters, *_):
        sent.append(psycopg.ClientCursor(cursor.connection).mogrify(statement, parameters) + ";")

    service = Service(Settings(home=bot.folder), bot.database, None, LocalQueue())
    event.listen(bot.database.engine, "before_cursor_execute", note)
    assert TestClient(create_app(service)).get(path).is_success
    event.remove(bot.database.engine, "before_cursor_execute", note)
    return sent


def psql_ms(url, statements):
    script = "\n".join(["\\timing on", "\\o /dev/null", *statements * ROUNDS])
    printed = subprocess.check_output(["psql", "-X", url], input=script, text=True)
    times = [float(each) for each in re.findall(r"Time: ([\d.]+) ms", printed)]
    assert len(times) == len(statements) * ROUNDS
    return sum(min(times[n :: len(statements)]) for n in range(len(statements)))


def serve_nothing(port):
    app = FastAPI()
    app.get("/")(lambda: None)
    uvicorn.run(app, port=port, log_level="error")


def connect(port):
    def attempt():
        connection = http.client.HTTPConnection("127.0.0.1", port)
        try:
            connection.connect()
        except OSError:
            return None
        return connection

    return wait_for(attempt, "the server")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=10_000, help="in the large database")
    sizes = 100, parser.parse_args().commits
    with ExitStack() as stack:
        empty = multiprocessing.Process(target=serve_nothing, args=[empty_port := free_port()])
        empty.start()
        stack.callback(empty.terminate)
        postgres = Postgres()
        stack.callback(postgres.remove)
        bots = []
        for commits in sizes:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            url = postgres.new_database()
            bots.append(stack.enter_context(Bot(folder, database_url=url, sweep_s=60)))
            bots[-1].serve()
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute(FILL.format(commits=commits))
        print(
            "| Route | Small ms | Large ms | Large / small | SQL + empty route ms | Large / that |"
        )
        print("|---|--:|--:|--:|--:|--:|")
        for name in paths(0):
            asked = [
                (bot.port, paths(commits)[name]) for bot, commits in zip(bots, sizes, strict=True)
            ]
            calls = [(connect(port), path) for port, path in [*asked, (empty_port, "/")]]
            rounds = [[route_ms(*call) for call in calls] for _ in range(ROUNDS)]
            small, large, nothing = map(min, zip(*rounds, strict=True))
            statements = statements_of(bots[1], asked[1][1])
            peer = psql_ms(bots[1].settings["database_url"], statements) + nothing
            figures = (
                f"{small:.1f} | {large:.1f} | {large / small:.2f} | {peer:.1f} | {large / peer:.1f}"
            )
            print(f"| {name} | {figures} |")


if __name__ == "__main__":
    main()
