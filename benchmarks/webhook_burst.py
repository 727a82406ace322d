"""A burst of signed webhooks: none may be lost, and GitHub waits only ten seconds for an answer.

The peer is the same burst against a FastAPI route that reads the body and does nothing else.
Run from the repository's root: .venv/bin/python -m benchmarks.webhook_burst
"""

import http.client
import json
import multiprocessing
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

import uvicorn
from fastapi import FastAPI, Request
from sqlalchemy import func, select

from demo.processes import free_port, wait_for
from phasewatch.store.models import Delivery
from tests.service.bot import Bot
from tests.service.projects import Project, toy_config
from tests.service.servers import Postgres, Redis

DELIVERIES = 2000
CONNECTIONS = 50
PULL_REQUESTS = 10


def burst(port, webhooks):
    """How long each answer took."""

    def send(share):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        seconds = []
        for headers, body in share:
            started = time.perf_counter()
            connection.request("POST", "/webhooks/github", body, headers)
            answer = connection.getresponse()
            answer.read()
            assert answer.status == 202, answer.status
            seconds.append(time.perf_counter() - started)
        return seconds

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        shares = pool.map(send, (webhooks[n::CONNECTIONS] for n in range(CONNECTIONS)))
        return [each for share in shares for each in share]


def signed_webhooks(bot):
    """Full pull_request payloads, each with a GUID of its own."""
    hook = bot.github.hook
    hook.held = []
    project = Project(bot, bot.folder / "toy", toy_config())
    for _ in range(PULL_REQUESTS):
        project.open()
    bodies = [json.dumps(each.payload).encode() for each in hook.held]
    bodies *= DELIVERIES // PULL_REQUESTS
    return [(hook.headers("pull_request", str(uuid4()), body), body) for body in bodies]


def serve_nothing(port):
    app = FastAPI()

    @app.post("/webhooks/github", status_code=202)
    async def receive(request: Request):
        await request.body()

    uvicorn.run(app, port=port, log_level="warning")


def empty_route(webhooks):
    port = free_port()
    server = multiprocessing.get_context("spawn").Process(target=serve_nothing, args=[port])
    server.start()

    def answers():
        try:
            return burst(port, webhooks[:1])
        except ConnectionError:
            return None

    try:
        wait_for(answers, "the peer")
        return burst(port, webhooks)
    finally:
        server.terminate()


def run(name, *, postgres=None, redis_is_up=True):
    with ExitStack() as stack:
        settings = {"sweep_s": 2, "retry_s": 1}
        if postgres:
            redis = Redis()
            stack.callback(redis.stop)
            settings |= {"database_url": postgres.new_database(), "redis_url": redis.url}
        bot = stack.enter_context(
            Bot(Path(stack.enter_context(tempfile.TemporaryDirectory())), **settings)
        )
        if postgres:
            bot.run("worker")
        bot.serve()
        bot.wait_for(lambda: bot.metrics()["phasewatch_workers"], "a worker")
        webhooks = signed_webhooks(bot)
        peer = empty_route(webhooks)
        if not redis_is_up:
            redis.stop()
        seconds = burst(bot.port, webhooks)
        if not redis_is_up:
            redis.start()
        wait_for(lambda: not bot.unfinished(Delivery), "the workers", 600)
        with bot.database.reading() as session:
            handled = session.scalar(select(func.count()).where(Delivery.outcome == "handled"))
    ratio = statistics.mean(seconds) / statistics.mean(peer)
    print(
        f"| {name} | {handled:,} | {statistics.median(seconds) * 1000:.0f} ms "
        f"| {max(seconds):.2f} s | {max(peer):.2f} s | {ratio:.1f}× |",
        flush=True,
    )
    assert handled == DELIVERIES


def main():
    print("| Set-up | Handled | Median | Slowest | Peer's slowest | Mean, over the peer's |")
    print("|---|--:|--:|--:|--:|--:|")
    run("Embedded")
    postgres = Postgres(durable=True)
    try:
        run("Postgres and Redis", postgres=postgres)
        run("Postgres, Redis down", postgres=postgres, redis_is_up=False)
    finally:
        postgres.remove()


if __name__ == "__main__":
    main()
