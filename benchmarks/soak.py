"""Random faults befall the service, on Postgres and Celery, while pull requests keep coming.

Usage: .venv/bin/python -m benchmarks.soak [--faults 1000] [--seed 1]
The seed fixes which faults come, and in what order. What they hit depends on timing.
Exits with 1 unless every pull request ends with exactly one comment, and a right one.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from benchmarks.soak_faults import FAULTS, Cluster
from demo.processes import wait_for
from demo.stand_in import PullRequest
from phasewatch.store.models import Delivery, Job, Part, Post
from tests.service.bot import Bot
from tests.service.projects import BASE_SIZE, Project, toy_config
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
REPOSITORIES = 4
MOST_JOBS_WAITING = 8
PATIENCE_S = 600
# Longer than any late write takes to land.
QUIET_S = 15


def fault_of(pull: PullRequest, size: int) -> str | None:
    change = f"+{size / BASE_SIZE - 1:.2%}"
    if len(pull.bot_comments) != 1:
        return f"{len(pull.bot_comments)} comments"
    body = pull.bot_comments[0].body
    if change not in body or pull.head_sha not in body or "earlier push.**" in body:
        return f"a comment without {change}:\n{body}"
    shown = [run.get("conclusion") or run["status"] for run in pull.check_runs[-1:]]
    return None if shown == ["neutral"] else f"the check {shown}"


def soak(cluster: Cluster, count: int, rng: random.Random) -> dict[PullRequest, int]:
    """Returns the size that each pull request's compiler emits in the end."""
    bot, sizes = cluster.bot, {}
    projects = {
        (project := Project(bot, bot.folder / f"toy-{n}", toy_config(), private=True)).name: project
        for n in range(REPOSITORIES)
    }
    weights = [each.weight for each in FAULTS.values()]
    for number, name in enumerate(rng.choices(list(FAULTS), weights, k=count), 1):
        wait_for(lambda: bot.unfinished(Job, Part) <= MOST_JOBS_WAITING, "jobs", PATIENCE_S, 0.2)
        size, choice = rng.randrange(1100, 9000), rng.random()
        files = {"build.sh": f"sleep {rng.random():.2f}"}
        if choice < 0.2 or not sizes:
            sizes[rng.choice(list(projects.values())).open(size, files)] = size
        elif choice < 0.45:
            pull = rng.choice(list(sizes)[-6:])
            projects[pull.repository.full_name].push(pull, size, files)
            sizes[pull] = size
        time.sleep(rng.random())
        cluster.suffer(name, random.Random(rng.random()))
        if number % 50 == 0:
            print(f"{number} faults, {len(sizes)} pull requests", file=sys.stderr)
    cluster.wait_until_faults_are_over()
    return sizes


def wrong_in_the_end(bot: Bot, sizes: dict[PullRequest, int]) -> dict[PullRequest, str]:
    def wrong() -> dict[PullRequest, str]:
        return {pull: fault for pull, size in sizes.items() if (fault := fault_of(pull, size))}

    def is_at_rest() -> bool:
        return not (wrong() or bot.unfinished(Delivery, Job, Part, Post))

    time.sleep(QUIET_S)
    with suppress(TimeoutError):
        wait_for(is_at_rest, "the end", PATIENCE_S, 1)
    return wrong()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    folder, started = Path(tempfile.mkdtemp(prefix="phasewatch-soak-")), time.monotonic()
    print(f"The logs are in {folder}.", file=sys.stderr)
    (tools := folder / "tools").mkdir()
    postgres, redis = Postgres(), Redis()
    settings = SETTINGS | {"database_url": postgres.new_database(), "redis_url": redis.url}
    try:
        with Bot(folder, as_app=True, tools=tools, **settings) as bot:
            cluster = Cluster(bot, postgres, redis)
            sizes = soak(cluster, arguments.faults, random.Random(arguments.seed))
            wrong = wrong_in_the_end(bot, sizes)
            crashes = bot.log_text().count("Traceback")
    finally:
        redis.stop()
        postgres.remove()
    print("| Fault | Times |\n|---|--:|")
    for name, times in Counter(cluster.suffered).most_common():
        print(f"| {name} | {times} |")
    for pull, fault in wrong.items():
        print(f"{pull.repository.full_name}#{pull.number} has {fault}")
    print(
        f"\n{len(sizes) - len(wrong)} of {len(sizes)} pull requests are right after "
        f"{(time.monotonic() - started) / 60:.0f} minutes. The logs have {crashes} tracebacks. "
        f"{cluster.unmet} faults met no request or file."
    )
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
