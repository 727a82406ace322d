"""What it costs to say which edits ran: each comparison with that, beside the same without it.

You supply the checkouts, each with a .phasewatch.toml. Their last commits are compared with their
parents, as a pull request would be: the base is in the cache, and the head is built and counted.
Run from the repository's root: .venv/bin/python -m benchmarks.edits_cost CHECKOUT...
"""

import argparse
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from phasewatch.core.config.file import parse_config
from phasewatch_workers.measure.git.repository import Commit, Repository
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.purpose import JobSettings, Purpose
from phasewatch_workers.measure.retries import measure
from phasewatch_workers.measure.run import counted_runs, flow


def without_edits():
    request_for, stack = counted_runs.request_for, ExitStack()
    stack.enter_context(patch.object(flow, "_changes_of", lambda _: []))
    stack.enter_context(
        patch.object(counted_runs, "request_for", lambda r: replace(request_for(r), reach_paths=()))
    )
    return stack


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=6)
    options, settings = parser.parse_args(), JobSettings(Purpose.PULL_REQUEST)
    print("| Compiler | Functions | Without, s | With, s | Ratio |\n|---|--:|--:|--:|--:|")
    for checkout in (each.resolve() for each in options.checkouts):
        config = parse_config((checkout / ".phasewatch.toml").read_bytes())
        repository, _ = Repository.containing(checkout)
        shas = repository.git("rev-list", "--first-parent", f"-{options.commits + 1}", "HEAD")
        commits = [Commit(repository, sha, trusted=True) for sha in reversed(shas.split())]
        with tempfile.TemporaryDirectory() as scratch:
            machines = [
                Machine.own(Path(scratch, name), folders=[checkout.parent]) for name in "ab"
            ]
            seconds, functions = [0.0, 0.0], 0
            # The first round only fills the caches.
            for number, head in enumerate(commits):
                for has_edits in (False, True)[:: 1 if number % 2 else -1]:
                    with ExitStack() if has_edits else without_edits():
                        pair, started = [commits[max(number - 1, 0)], head], time.monotonic()
                        *_, result = measure(config, pair, machines[has_edits], settings)
                        seconds[has_edits] += (time.monotonic() - started) * bool(number)
                    assert not result.failures, result.failures
                    functions += len(result.edits)
        cells = (
            functions,
            f"{seconds[0]:.1f}",
            f"{seconds[1]:.1f}",
            f"{seconds[1] / seconds[0]:.3f}",
        )
        print(f"| {checkout.name} | {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
