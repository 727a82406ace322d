"""Feeds made-up histories commit by commit, and sees what ten times the commits cost the overview.

Usage: .venv/bin/python -m benchmarks.arriving_commits [--seeds 1] [--commits 1200]
Fails if a finding or a mark is lost or doubled, or if the overview takes more than twice the time.
"""

import argparse
import random
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from phasewatch.jobs.history.analysis import analyse
from phasewatch.settings import Settings
from phasewatch.store.schema import open_database
from tests.service.arriving import Story
from tests.service.feeding import Feed, row, web_for

SIZES = 1000, 10_000
WORKLOADS = 20


def busy_history(web, commits):
    """One commit in ten moves half of the workloads, and more often up than down."""
    feed, chance, levels = Feed(web), random.Random(1), [1e9] * WORKLOADS
    for _ in range(commits):
        if chance.random() < 0.1:
            factor = chance.uniform(0.99, 1.02)
            levels = [each * (factor if chance.random() < 0.5 else 1) for each in levels]
        feed.store(*(row(f"w{n}", "instructions", each) for n, each in enumerate(levels)))
    analyse(feed.database, feed.id, None)
    return feed


def cpu_ms(action):
    def once():
        started = time.process_time()
        action()
        return (time.process_time() - started) * 1000

    return min(once() for _ in range(7))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--commits", type=int, default=1200)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(home=Path(folder))
        with closing(open_database(settings)) as database:
            web = web_for(settings, database)
            for seed in range(arguments.seeds):
                story = Story(Feed(web), seed)
                story.run_to(arguments.commits)
                marks = sum(map(len, story.marks.values()))
                counts = f"{len(story.ids)} findings and {marks} marks kept"
                print(f"Seed {seed}: {counts}, {len(story.false_alarms)} false alarms", flush=True)
            feeds = [busy_history(web, each) for each in SIZES]
            print(f"\n| CPU ms | {SIZES[0]:,} commits | {SIZES[1]:,} | Ratio |\n|---|--:|--:|--:|")
            ratios = {}
            for name, action in {
                "overview": lambda feed: feed.page().raise_for_status(),
                "summary": lambda feed: feed.page("/summary").raise_for_status(),
                "analysis": Feed.analyse,
            }.items():
                small, large = (cpu_ms(partial(action, each)) for each in feeds)
                ratios[name] = large / small
                print(f"| {name} | {small:.0f} | {large:.0f} | {ratios[name]:.2f} |")
    return int(ratios["overview"] > 2)


if __name__ == "__main__":
    sys.exit(main())
