"""What a whole job costs, beside what it replaces. Its times need an idle machine.

Run from the repository's root: .venv/bin/python -m benchmarks.job [--module LARGE.wasm]
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.counter import WITH_FUNCTIONS, run
from benchmarks.counter_workloads import ldc_on_phobos
from benchmarks.large_module import PASSES
from demo.processes import wait_for
from phasewatch_workers.measure.engines.choice import find_counter
from tests.service.bot import Bot
from tests.service.projects import Project
from tests.service.servers import Postgres, Redis
from tests.support.lab import Lab

# Each revision's "compiler" is the installed LDC with another tail, so that it must be counted.
CONFIG = """
build = { run = "cat %s revision > ldc2; chmod +x ldc2", compiler = "ldc2", artifacts = ["ldc2"] }
phases.functions = { %s }
workload = [{ name = "Phobos", run = "{compiler} %s", output = "out.o" }]
"""
CACHED_CONFIG = """
github.comment = "always"
build.artifacts = ["id"]
phases.functions = { %s }

[[workload]]
name = "Phobos"
run = "%s"
stdin = "{src}/id"  # A workload that reads nothing of its side gets no verdict.
metrics = ["instructions", "allocations"]
"""
WORKLOAD = '[[workload]]\nname = "%s"\nrun = "%s"\nmetrics = ["instructions"]\n'


@contextmanager
def timed(costs):
    def cpu_s():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = time.monotonic(), cpu_s()
    yield
    costs.append({"wall": time.monotonic() - before[0], "CPU": cpu_s() - before[1]})


def report(what, ours, peer, theirs, cpu=True):
    """A ratio is taken within each round, since its runs share the machine's mood."""
    for kind in ("wall", "CPU") if cpu else ("wall",):
        seconds = [median(cost[kind] for cost in side) for side in (ours, theirs)]
        ratios = [a[kind] / b[kind] for a, b in zip(ours, theirs, strict=True)]
        cells = f"{what}, {kind}", f"{seconds[0]:.2f}", peer, f"{seconds[1]:.2f}"
        spread = f"{median(ratios):.3f} | {min(ratios):.3f} to {max(ratios):.3f}"
        print(f"| {' | '.join(cells)} | {spread} |", flush=True)


def as_dmds_bot(argv, folder):
    """On both sides: cachegrind, cachegrind on the front end, a traced run, and one for memory."""
    cachegrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--branch-sim=no"]
    traced = [*argv, "--ftime-trace", "--ftime-trace-file=trace.json"]
    for command in [[*cachegrind, *argv], [*cachegrind, *argv, "-o-"], traced, argv] * 2:
        subprocess.run(command, cwd=folder, capture_output=True, check=True)


def phases_of(workload):
    return ", ".join(f"{name} = {json.dumps(globs)}" for name, globs in workload.phases.items())


def pull_request(lab, rounds):
    workload = ldc_on_phobos()
    config = CONFIG % (shutil.which("ldc2"), phases_of(workload), " ".join(workload.argv[1:]))
    costs = defaultdict(list)
    for number in range(rounds):
        repo = lab.repo(config, {"revision": f"base {number}"}, f"repo-{number}")
        with timed(costs["script"]):
            as_dmds_bot(workload.argv, lab.folder)
        for head in ("cold", "known"):
            repo.branch(head, files={"revision": f"{head} {number}"})
            with timed(costs[head]):
                lab.run("compare", "main", head, cwd=repo.path)
    report("A pull request, cold", costs["cold"], "the script", costs["script"])
    report("With the base known", costs["known"], "the script", costs["script"])


def overhead(lab, rounds):
    """A job that builds nothing and finds its counts in the cache, so all of its time is ours."""
    workload, counter = ldc_on_phobos(), find_counter(lab.home / "tools")
    config = CACHED_CONFIG % (phases_of(workload), " ".join(workload.argv))
    with ExitStack() as stack:
        postgres, redis = Postgres(durable=True), Redis()
        stack.callback(postgres.remove)
        stack.callback(redis.stop)
        servers = {"database_url": postgres.new_database(), "redis_url": redis.url}
        for name, settings in (("embedded", {}), ("Celery", servers)):
            (folder := lab.folder / name).mkdir()
            jobs, runs = [], []
            with Bot(folder, tools=lab.home / "tools", sweep_s=2, **settings) as bot:
                if settings:
                    bot.run("worker")
                bot.serve()
                project = Project(bot, folder / "project", config)
                until_commented(project, [])
                for _ in range(3 * rounds):
                    until_commented(project, jobs)
                    with tempfile.TemporaryDirectory() as scratch, timed(runs):
                        run(counter, workload, WITH_FUNCTIONS, Path(scratch))
            report(f"From webhook to comment, {name}", jobs, "one counted run", runs, cpu=False)


def until_commented(project, costs):
    sha = project.change()
    with timed(costs):
        pull = project.github.open_pull_request(project.repository, sha)
        wait_for(lambda: pull.bot_comments, "the comment", interval_s=0.005)
    project.bot.settle()
    assert "no change" in pull.bot_comments[0].body, pull.bot_comments[0].body


def cores(lab, rounds):
    available = sorted(os.sched_getaffinity(0))
    command = " ".join(ldc_on_phobos().argv)
    workloads = [WORKLOAD % (n, command) for n in range(2 * len(available))]
    config = lab.write("cores/perf.toml", "".join(workloads))
    on_one, on_all = [], []
    for allowed, costs in [(available[:1], on_one), (available, on_all)] * rounds:
        os.sched_setaffinity(0, allowed)
        with timed(costs):
            lab.run("profile", "--config", config)
    report(f"Counted runs on {len(available)} cores", on_all, "on one", on_one, cpu=False)


def allocations(lab, module, rounds):
    argv = ["wasm-opt", "-all", module.resolve(), *PASSES.split(), "-o", "out.wasm"]
    one_thread = os.environ | {"BINARYEN_CORES": "1"}
    native, ours = [], []
    for _ in range(rounds):
        with timed(native):
            subprocess.run(argv, cwd=lab.folder, env=one_thread, check=True)
        with timed(ours):
            options = ("--toolchain", "binaryen", "--metric", "allocations")
            done = lab.run("profile", *options, "--", *argv)
        assert "vacuum" in done.out
        assert "Valgrind takes over" not in done.err
    report("Allocations per pass", ours, "a native run", native)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--module", type=Path, help="a large WebAssembly module")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=["pull-request", "overhead", "cores", "allocations"])
    arguments = parser.parse_args()
    if arguments.rounds < 1 or (arguments.only == "allocations" and not arguments.module):
        parser.error("--rounds must be at least 1, and allocations need a --module")
    parts = {"pull-request": pull_request, "overhead": overhead, "cores": cores}
    if arguments.module:
        parts["allocations"] = partial(allocations, module=arguments.module)
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "tools").mkdir()
        lab = Lab(Path(name), Path(name) / "tools")
        # Builds the counter and the library, which happens once on a machine.
        for metric in ("instructions", "allocations"):
            lab.run("profile", "--metric", metric, "--", "true")
        print("| What | s | Beside | s | Ratio | Range |\n|---|--:|---|--:|--:|--:|")
        for part in [arguments.only] if arguments.only else parts:
            parts[part](lab, rounds=arguments.rounds)


if __name__ == "__main__":
    main()
