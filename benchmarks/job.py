"""What a whole job costs, beside what it replaces. Its times need an idle machine.

Run from the repository's root: .venv/bin/python -m benchmarks.job [--module LARGE.wasm]
"""

import argparse
import json
import os
import resource
import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from benchmarks.counter_workloads import ldc_on_phobos
from benchmarks.large_module import PASSES
from tests.service.bot import Bot
from tests.service.projects import Project, toy_config
from tests.support.lab import Lab

# Each revision's "compiler" is the installed LDC with another tail, so that it must be counted.
CONFIG = """
build = { run = "cat %s revision > ldc2; chmod +x ldc2", compiler = "ldc2", artifacts = ["ldc2"] }
phases.functions = { %s }
workload = [{ name = "Phobos", run = "{compiler} %s", output = "out.o" }]
"""
WORKLOAD = '[[workload]]\nname = "%s"\nrun = "%s"\nmetrics = ["%s"]\n'


@contextmanager
def timed():
    def cpu_s():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cost, before = SimpleNamespace(), (time.monotonic(), cpu_s())
    yield cost
    cost.wall_s, cost.cpu_s = time.monotonic() - before[0], cpu_s() - before[1]


def report(what, ours_s, peer, peer_s):
    print(f"| {what} | {ours_s:.1f} | {peer} | {peer_s:.1f} | {ours_s / peer_s:.2f} |", flush=True)


def as_dmds_bot(argv, folder):
    """On both sides: cachegrind, cachegrind on the front end, a traced run, and one for memory."""
    cachegrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--branch-sim=no"]
    traced = [*argv, "--ftime-trace", "--ftime-trace-file=trace.json"]
    for command in [[*cachegrind, *argv], [*cachegrind, *argv, "-o-"], traced, argv] * 2:
        subprocess.run(command, cwd=folder, capture_output=True, check=True)


def pull_request(lab):
    """Returns how long one counted run takes."""
    workload = ldc_on_phobos()
    phases = ", ".join(f"{name} = {json.dumps(globs)}" for name, globs in workload.phases.items())
    config = CONFIG % (shutil.which("ldc2"), phases, " ".join(workload.argv[1:]))
    repo = lab.repo(config, {"revision": "base"})
    for name in ("first", "second"):
        repo.branch(name, files={"revision": name})
    with timed() as script:
        as_dmds_bot(workload.argv, lab.folder)
    for what, head in (("A pull request, cold", "first"), ("With the base known", "second")):
        with timed() as ours:
            lab.run("compare", "main", head, cwd=repo.path)
        report(f"{what}, wall", ours.wall_s, "the script", script.wall_s)
        report(f"{what}, CPU", ours.cpu_s, "the script", script.cpu_s)
    with timed() as counted:
        lab.run("profile", "--metric", "instructions", "--", *workload.argv)
    return counted.wall_s


def overhead(lab, counted_s):
    """A job whose build and workload take no time, so that all of it is our own."""
    (lab.folder / "bot").mkdir()
    with Bot(lab.folder / "bot", tools=lab.home / "tools") as bot:
        bot.serve()
        project, seconds = Project(bot, lab.folder / "toy", toy_config()), []
        for size in range(2000, 2005):
            sha, started = project.change(size), time.monotonic()
            pull = bot.github.open_pull_request(project.repository, sha)
            bot.wait_for(lambda pull=pull: pull.bot_comments, "the comment")
            seconds.append(time.monotonic() - started)
            bot.settle()
    report("From webhook to comment", sorted(seconds)[2], "one counted run of LDC", counted_s)


def cores(lab):
    available = sorted(os.sched_getaffinity(0))
    command = " ".join(ldc_on_phobos().argv)
    workloads = [WORKLOAD % (n, command, "instructions") for n in range(2 * len(available))]
    config = lab.write("cores/perf.toml", "".join(workloads))
    costs = []
    for allowed in (available[:1], available):
        os.sched_setaffinity(0, allowed)
        with timed() as cost:
            lab.run("profile", "--config", config)
        costs.append(cost.wall_s)
    report(f"Counted runs on {len(available)} cores", costs[1], "on one", costs[0])


def allocations(lab, module):
    argv = ["wasm-opt", "-all", module.resolve(), *PASSES.split(), "-o", "out.wasm"]
    with timed() as native:
        subprocess.run(argv, cwd=lab.folder, env=os.environ | {"BINARYEN_CORES": "1"}, check=True)
    workload = WORKLOAD % ("module", shlex.join(map(str, argv)), "allocations")
    config = lab.write("module/perf.toml", 'toolchain = "binaryen"\n' + workload)
    with timed() as ours:
        done = lab.run("profile", "--config", config)
    assert "vacuum" in done.out
    assert "Valgrind takes over" not in done.err
    report("Allocations per pass, wall", ours.wall_s, "a native run", native.wall_s)
    report("Allocations per pass, CPU", ours.cpu_s, "a native run", native.cpu_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--module", type=Path, help="a large WebAssembly module")
    module = parser.parse_args().module
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "tools").mkdir()
        lab = Lab(Path(name), Path(name) / "tools")
        # Builds the counter, which happens once on a machine.
        lab.run("profile", "--", "true")
        print("| What | s | Beside | s | Ratio |\n|---|--:|---|--:|--:|")
        overhead(lab, pull_request(lab))
        cores(lab)
        if module:
            allocations(lab, module)


if __name__ == "__main__":
    main()
