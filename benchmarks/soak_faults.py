"""The faults of soak.py. Each ends by itself, as it would under a supervisor, and they overlap."""

import os
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random

from demo.stand_in import Fault
from tests.service.bot import Bot, children
from tests.service.servers import Postgres, Redis
from tests.support.damage import DAMAGES, damage, fill

WRITES = "(POST|PATCH) .*/(comments|check-runs)"


class Cluster:
    """Two workers share a home. A third has its own, on a small disk."""

    def __init__(self, bot: Bot, postgres: Postgres, redis: Redis) -> None:
        self.bot, self.postgres, self.redis = bot, postgres, redis
        self.workers = [bot.run("worker"), bot.run("worker")]
        _, self.small_home = bot.add_small_machine()
        bot.serve()
        self.suffered: list[str] = []
        self.met_nothing_times = 0
        self._pool, self._pending = ThreadPoolExecutor(32), list[Future[None]]()
        # A server cannot be stopped while it is stopped.
        self._one_at_a_time = defaultdict[str, threading.Lock](threading.Lock)

    def suffer(self, name: str, rng: Random) -> None:
        self.suffered.append(name)
        kind = FAULTS[name]
        lock = self._one_at_a_time[kind.befalls] if kind.befalls else threading.Lock()
        lock.acquire()
        self._pending.append(self._pool.submit(kind.happen, self, rng))
        self._pending[-1].add_done_callback(lambda _: lock.release())

    def end_faults(self) -> int:
        """Returns how many met no request or file."""
        for each in self._pending:
            each.result()
        unmet = sum(each.times > 0 for each in self.bot.github.faults)
        self.bot.github.faults.clear()
        return unmet + self.met_nothing_times


@dataclass(frozen=True)
class FaultKind:
    happen: Callable[[Cluster, Random], object]
    # Restarts take seconds of CPU time, so they are rarer.
    weight: int
    befalls: str = ""


def _restart_worker(cluster: Cluster, rng: Random, how: str) -> None:
    getattr(cluster.workers[number := rng.randrange(2)], how)()

    def is_up() -> bool:
        # One that starts while the database is away says so, and exits.
        if cluster.workers[number].process.poll() is not None:
            cluster.workers[number] = cluster.bot.run("worker")
        return len(children(cluster.workers[number])) >= 2

    cluster.bot.wait_for(is_up, "the new worker")


def _signal(pids: list[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def _freeze(pids: list[int], seconds: float) -> None:
    _signal(pids, signal.SIGSTOP)
    time.sleep(seconds)
    _signal(pids, signal.SIGCONT)


def _restart(stop: Callable[[], None], server: Postgres | Redis, rng: Random) -> None:
    stop()
    time.sleep(rng.uniform(0, 3))
    server.start()


def _restart_web(cluster: Cluster, _: Random) -> None:
    cluster.bot.web.kill()
    cluster.bot.serve()


def _asked(fault: Fault, most_times: int = 1) -> Callable[[Cluster, Random], None]:
    def happen(cluster: Cluster, rng: Random) -> None:
        delay_s, times = fault.delay_s * rng.uniform(0.3, 1), rng.randint(1, most_times)
        cluster.bot.github.faults.append(replace(fault, times=times, delay_s=delay_s))

    return happen


def _git_away(cluster: Cluster, rng: Random) -> None:
    cluster.bot.github.faults.append(fault := Fault("^GIT ", 503, times=(many := 10**6)))
    time.sleep(rng.uniform(1, 9))
    met_nothing, fault.times = fault.times == many, 0
    cluster.met_nothing_times += met_nothing


def _deliver_again(cluster: Cluster, rng: Random) -> None:
    hook = cluster.bot.github.hook
    hook.deliver(rng.choice(hook.attempts[-20:]).delivery)


def _damage(part: str) -> Callable[[Cluster, Random], None]:
    def happen(cluster: Cluster, rng: Random) -> None:
        name = rng.choice([name for name, (glob, _) in DAMAGES.items() if glob.startswith(part)])
        home = rng.choice([cluster.bot.settings["home"], cluster.small_home])
        cluster.met_nothing_times += not damage(home, name)

    return happen


def _fill_disk(cluster: Cluster, rng: Random) -> None:
    for _ in range(rng.randint(2, 10)):
        fill(cluster.small_home / "filler")
        time.sleep(0.5)
    (cluster.small_home / "filler").unlink(missing_ok=True)


FAULTS = {
    "A worker is killed": FaultKind(lambda c, r: _restart_worker(c, r, "kill"), 2, "worker"),
    "A worker is stopped": FaultKind(lambda c, r: _restart_worker(c, r, "stop"), 1, "worker"),
    "A worker freezes": FaultKind(
        lambda c, r: _freeze(children(r.choice(c.workers)), r.uniform(2, 10)), 3, "worker"
    ),
    "The web process is killed": FaultKind(_restart_web, 1, "database"),
    "Postgres restarts": FaultKind(
        lambda c, r: _restart(c.postgres.stop, c.postgres, r), 1, "database"
    ),
    "Postgres is killed": FaultKind(
        lambda c, r: _restart(c.postgres.kill, c.postgres, r), 2, "database"
    ),
    "Redis restarts": FaultKind(lambda c, r: _restart(c.redis.stop, c.redis, r), 2, "redis"),
    "Redis hangs": FaultKind(
        lambda c, r: _freeze([c.redis.process.pid], r.uniform(1, 5)), 2, "redis"
    ),
    "GitHub answers 502": FaultKind(_asked(Fault("^(?!GIT )", 502), 4), 6),
    "GitHub stores, then answers 502": FaultKind(_asked(Fault(WRITES, 502, after_storing=True)), 6),
    "A write lands late": FaultKind(_asked(Fault(WRITES, delay_s=10)), 6),
    "A write gets 404": FaultKind(_asked(Fault(WRITES, 404, "Not Found")), 3),
    "A write gets 403": FaultKind(_asked(Fault(WRITES, 403, "Forbidden")), 3),
    "A rate limit": FaultKind(_asked(Fault(WRITES, 429, "Rate limit", {"Retry-After": "2"})), 3),
    "Tokens expire": FaultKind(
        lambda c, _: c.bot.github.credentials.installation_tokens.clear(), 4
    ),
    "An old webhook comes again": FaultKind(_deliver_again, 4),
    "A fetch hangs": FaultKind(_asked(Fault("^GIT ", delay_s=3600)), 4),
    "The git server is away": FaultKind(_git_away, 3),
    "A fetch is cut": FaultKind(_asked(Fault("^GIT .* pack", cut=True), 2), 6),
    "Mirrors are damaged": FaultKind(_damage("mirrors"), 5),
    "Cached builds are damaged": FaultKind(_damage("cache"), 5),
    "The disk is full": FaultKind(_fill_disk, 4, "disk"),
}
