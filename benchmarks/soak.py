"""Random faults befall the service, on Postgres and Celery, while people keep using it.

Usage: .venv/bin/python -m benchmarks.soak [--faults 1000] [--seed 1]
Half of the faults befall a GitHub App, and half a bot with a plain token.
The seed fixes which faults come, and in what order. What they hit depends on timing.
Exits with 1 unless every check of soak_checks.py holds in the end.
"""

import argparse
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from random import Random

from benchmarks.soak_checks import CHECKS, stuck_work
from benchmarks.soak_faults import FAULTS, Cluster
from benchmarks.soak_traffic import Traffic
from demo.processes import wait_for
from phasewatch.store.models import Job, Part
from tests.service.bot import Bot
from tests.service.servers import Postgres, Redis

# Every wait is shorter than by default, since a bad month passes in half an hour. For the same
# reason, a job meets more deaths of its worker than the three after which it would be blamed.
SETTINGS = {
    "lease_s": 4,
    "github_timeout_s": 2,
    "fetch_stall_s": 4,
    "retry_s": 0.1,
    "catch_up_s": 20,
    "max_attempts": 20,
}
ACTIONS_A_FAULT = 0.5
MOST_JOBS_WAITING = 8
PATIENCE_S = 300
# Longer than any late write takes to land, and than catching up does to come round.
QUIET_S = 25


def suffer(cluster: Cluster, traffic: Traffic, count: int, rng: Random) -> None:
    """Raises TimeoutError if the queue stops moving."""
    bot, weights = cluster.bot, [each.weight for each in FAULTS.values()]
    for number, name in enumerate(rng.choices(list(FAULTS), weights, k=count), 1):
        wait_for(lambda: bot.unfinished(Job, Part) <= MOST_JOBS_WAITING, "jobs", PATIENCE_S, 0.5)
        if rng.random() < ACTIONS_A_FAULT:
            traffic.act(Random(rng.random()))
        time.sleep(rng.random())
        cluster.suffer(name, Random(rng.random()))
        if number % 50 == 0:
            print(f"{time.strftime('%H:%M:%S')} {number} faults", file=sys.stderr)


def wrong_in_the_end(traffic: Traffic) -> list[str]:
    def wrong() -> list[str]:
        return [line for check in CHECKS for line in check(traffic)]

    def come_to_rest() -> None:
        with suppress(TimeoutError):
            wait_for(lambda: not any(stuck_work(traffic)), "the end", PATIENCE_S, 1)

    come_to_rest()
    time.sleep(QUIET_S)
    come_to_rest()
    # A write that landed late is looked at again at growing intervals.
    with suppress(TimeoutError):
        wait_for(lambda: not wrong(), "late corrections", 4 * QUIET_S, 5)
    come_to_rest()
    return wrong()


def soak(folder: Path, count: int, rng: Random, *, as_app: bool) -> tuple[Counter[str], list[str]]:
    """Returns how often each thing happened, and what is wrong."""
    folder.mkdir()
    with ExitStack() as stack:
        stack.callback((postgres := Postgres(durable=True)).remove)
        stack.callback((redis := Redis()).stop)
        urls = {"database_url": postgres.new_database(), "redis_url": redis.url}
        bot = Bot(folder, as_app=as_app, tools=folder.parent / "tools", **SETTINGS | urls)
        bot.patience_s = PATIENCE_S
        cluster = Cluster(stack.enter_context(bot), postgres, redis)
        traffic, wrong = Traffic(bot, counted=1, others=3), []
        try:
            suffer(cluster, traffic, count, rng)
        except TimeoutError:
            wrong.append(f"The queue stood still for {PATIENCE_S} s.")
        finally:
            unmet = cluster.end_faults()
        if wrong := wrong + wrong_in_the_end(traffic):
            postgres.dump(urls["database_url"], folder / "database.sql")
            writes = (each for each in bot.github.exchanges if each.request.verb != "GET")
            lines = (f"{each.at:.1f} {each.reply.status} {each.request}\n" for each in writes)
            (folder / "writes-to-github.txt").write_text("".join(lines))
    landed = [each for toy in traffic.toys for each in toy.landed]
    return Counter(cluster.suffered) + Counter(
        {
            "Faults": len(cluster.suffered),
            "Faults that met no request or file": unmet,
            "Pull requests": len(traffic.changes),
            "Pull requests that were closed": sum(each.was_closed for each in traffic.changes),
            "Commands": sum(len(each.commands) for each in traffic.changes),
            "Pushes to the default branch": sum(each.is_tip_of_push for each in landed),
            "Planted steps": sum(each.is_step for each in landed),
        }
    ), wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    # So that it ends its servers too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder, started = Path(tempfile.mkdtemp(prefix="phasewatch-soak-")), time.monotonic()
    print(f"The logs are in {folder}.", file=sys.stderr)
    (folder / "tools").mkdir()
    rng, times, is_right = Random(arguments.seed), Counter[str](), True
    half = arguments.faults // 2
    for name, count in ("app", arguments.faults - half), ("token", half):
        happened, wrong = soak(folder / name, count, rng, as_app=name == "app")
        print(f"With the {name}: {len(wrong)} things are wrong.", *wrong, sep="\n", flush=True)
        times, is_right = times + happened, is_right and not wrong
    print("\n| What happened | Times |\n|---|--:|")
    for name, count in sorted(times.items(), key=lambda each: (each[0] in FAULTS, -each[1])):
        print(f"| {name} | {count} |")
    minutes = (time.monotonic() - started) / 60
    print(f"\nIt {'passed' if is_right else 'failed'}, in {minutes:.0f} minutes.")
    return int(not is_right)


if __name__ == "__main__":
    sys.exit(main())
