"""How long `phasewatch compare` takes after a one-line edit, beside the work that it cannot avoid.

Usage: .venv/bin/python -m benchmarks.edit_loop CHECKOUT FILE OLD NEW
CHECKOUT has a committed config without [fetch], and is cloned. Each edit replaces the first OLD in
FILE by NEW, with a new number for each `#` in it. Exits with 1 if the target is missed.
On a busy machine, --cpu takes CPU times in place of wall times.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks.start_up import used_cpu_s
from phasewatch.core.config.placeholders import expand_script
from phasewatch_cli.local.measure import own_machine
from phasewatch_cli.local.revisions import compared_commits
from phasewatch_workers.measure.host.machine import CORES
from phasewatch_workers.measure.host.workbench import Tracker
from phasewatch_workers.measure.purpose import JobSettings, Purpose
from phasewatch_workers.measure.retries import measure

PHASEWATCH = str(Path(sys.executable).with_name("phasewatch"))
TARGET = 1.2
Clock = Callable[[], float]


def timed(
    argv: list[str], folder: Path, clock: Clock = time.monotonic, env: dict[str, str] | None = None
) -> tuple[float, str]:
    started = clock()
    done = subprocess.run(
        argv, cwd=folder, env=os.environ | (env or {}), capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{argv} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return clock() - started, done.stdout


def own_build_s(folder: Path, clock: Clock) -> float:
    with compared_commits(folder, ["HEAD"], None, ()) as (_, config):
        argv = expand_script(
            config.build.run, {"jobs": str(CORES), "src": str(folder), "flags": []}
        )
    (home := folder.with_name("their home")).mkdir(exist_ok=True)
    return timed(argv, folder, clock, {**own_machine().env, "HOME": str(home), **config.build.env})[
        0
    ]


class _TimingCounts(Tracker):
    """Adds up for how long at least one run of the head was being counted."""

    def __init__(self, clock: Clock) -> None:
        super().__init__()
        self._clock, self._running, self._since, self.total_s = clock, 0, 0.0, 0.0

    @contextmanager
    def step(self, name: str, *, is_aside: bool = False) -> Iterator[None]:
        is_count = name.startswith(("Counting", "Confirming", "Tracing")) and "(head)" in name
        self._note(is_count)
        yield
        self._note(-is_count)

    def _note(self, more_running: int) -> None:
        with self._lock:
            now = self._clock()
            self.total_s += (now - self._since) * bool(self._running)
            self._since, self._running = now, self._running + more_running


def counted_runs_s(folder: Path, clock: Clock) -> float:
    tracker = _TimingCounts(clock)
    with compared_commits(folder, ["HEAD"], None, ()) as (commits, config):
        # CPU time can be given to a step only while no other runs.
        machine = replace(own_machine(), cores=1 if clock is used_cpu_s else CORES)
        measure(config, commits, machine, JobSettings(Purpose.LOCAL_COMPARISON), tracker)
    return tracker.total_s


def head_counts(report: str) -> dict[tuple[str, str | None], int]:
    rows = (row for row in json.loads(report)["rows"] if row["metric"] == "instructions")
    return {(row["workload"], row["phase"]): row["head"] for row in rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("checkout", "file", "old", "new"):
        parser.add_argument(name)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("--target", type=float, default=TARGET)
    arguments = parser.parse_args()
    clock: Clock = used_cpu_s if arguments.cpu else time.monotonic
    original, numbers = Path(arguments.checkout, arguments.file).read_text(), count(1)
    if arguments.old not in original:
        parser.error(f"{arguments.file} does not hold that text")

    def edit(folder: Path) -> Path:
        new = arguments.new.replace("#", str(next(numbers)))
        (folder / arguments.file).write_text(original.replace(arguments.old, new, 1))
        return folder

    def rounds(ours: Path, theirs: Path) -> Iterator[tuple[float, float, float, float]]:
        for _ in range(arguments.rounds):
            build_s, counting_s = (
                own_build_s(edit(theirs), clock),
                counted_runs_s(edit(ours), clock),
            )
            answer_s = timed(compare, edit(ours), clock)[0]
            yield answer_s, build_s, counting_s, answer_s / (build_s + counting_s)

    compare = [PHASEWATCH, "compare", "HEAD", "--format", "json"]
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours"), Path(scratch, "theirs")
        os.environ["PHASEWATCH_HOME"] = f"{scratch}/home"
        for folder in (ours, theirs):
            timed(["git", "clone", "--recurse-submodules", arguments.checkout, str(folder)], Path())
        own_build_s(theirs, clock)
        first_s = timed(compare, edit(ours), clock)[0]
        answer_s, build_s, counting_s, ratio = map(median, zip(*rounds(ours, theirs), strict=True))
        kept, clean = (
            head_counts(timed([*compare, *how], ours)[1]) for how in ([], ["--no-cache"])
        )
    print("| First answer, s | After an edit | Own build | Counted runs | Ratio | Same as clean |")
    print("|--:|--:|--:|--:|--:|---|")
    times = " | ".join(f"{each:.1f}" for each in (first_s, answer_s, build_s, counting_s))
    print(f"| {times} | {ratio:.2f} | {'yes' if kept == clean else 'no'} |")
    if ratio > arguments.target or kept != clean:
        sys.exit(f"The target of {arguments.target} is missed, or a clean build counts otherwise.")


if __name__ == "__main__":
    main()
