"""How long `phasewatch compare` takes after a one-line edit, beside the work that it cannot avoid.

Usage: .venv/bin/python -m benchmarks.edit_loop CHECKOUT FILE OLD NEW
CHECKOUT has a committed config without [fetch], and is cloned. Each edit replaces the first OLD in
FILE by NEW, with a new number for each `#` in it. Exits with 1 if the target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from statistics import median

from phasewatch.core.config.placeholders import expand_script
from phasewatch_cli.local.measure import own_machine
from phasewatch_cli.local.revisions import compared_commits
from phasewatch_workers.measure.host.machine import CORES
from phasewatch_workers.measure.host.workbench import Progress, Tracker
from phasewatch_workers.measure.purpose import JobSettings, Purpose
from phasewatch_workers.measure.retries import measure

PHASEWATCH = str(Path(sys.executable).with_name("phasewatch"))
TARGET = 1.2


def timed(argv: list[str], folder: Path, env: dict[str, str] | None = None) -> tuple[float, str]:
    started = time.monotonic()
    done = subprocess.run(
        argv, cwd=folder, env=os.environ | (env or {}), capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{argv} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return time.monotonic() - started, done.stdout


def own_build_s(folder: Path) -> float:
    with compared_commits(folder, ["HEAD"], None, ()) as (_, config):
        argv = expand_script(
            config.build.run, {"jobs": str(CORES), "src": str(folder), "flags": []}
        )
    (home := folder.with_name("their home")).mkdir(exist_ok=True)
    return timed(argv, folder, {**own_machine().env, "HOME": str(home), **config.build.env})[0]


def counted_runs_s(folder: Path) -> float:
    """For how long at least one run of the head was being counted."""
    running: set[str] = set()
    total_s = since = 0.0

    def note(progress: Progress) -> None:
        nonlocal total_s, since
        step = progress.step
        if step.startswith(("Counting", "Confirming", "Tracing")) and "(head)" in step:
            total_s += (time.monotonic() - since) * bool(running)
            since = time.monotonic()
            running.symmetric_difference_update([step])

    with compared_commits(folder, ["HEAD"], None, ()) as (commits, config):
        measure(
            config, commits, own_machine(), JobSettings(Purpose.LOCAL_COMPARISON), Tracker(note)
        )
    return total_s


def head_counts(report: str) -> dict[tuple[str, str | None], int]:
    rows = (row for row in json.loads(report)["rows"] if row["metric"] == "instructions")
    return {(row["workload"], row["phase"]): row["head"] for row in rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("checkout", "file", "old", "new"):
        parser.add_argument(name)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    original, numbers = Path(arguments.checkout, arguments.file).read_text(), count(1)
    if arguments.old not in original:
        parser.error(f"{arguments.file} does not hold that text")

    def edit(folder: Path) -> Path:
        new = arguments.new.replace("#", str(next(numbers)))
        (folder / arguments.file).write_text(original.replace(arguments.old, new, 1))
        return folder

    def rounds(ours: Path, theirs: Path) -> Iterator[tuple[float, float, float, float]]:
        for _ in range(arguments.rounds):
            build_s, counting_s = own_build_s(edit(theirs)), counted_runs_s(edit(ours))
            answer_s = timed(compare, edit(ours))[0]
            yield answer_s, build_s, counting_s, answer_s / (build_s + counting_s)

    compare = [PHASEWATCH, "compare", "HEAD", "--format", "json"]
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours"), Path(scratch, "theirs")
        os.environ["PHASEWATCH_HOME"] = f"{scratch}/home"
        for folder in (ours, theirs):
            timed(["git", "clone", "--recurse-submodules", arguments.checkout, str(folder)], Path())
        own_build_s(theirs)
        first_s = timed(compare, edit(ours))[0]
        answer_s, build_s, counting_s, ratio = map(median, zip(*rounds(ours, theirs), strict=True))
        kept, clean = (
            head_counts(timed([*compare, *how], ours)[1]) for how in ([], ["--no-cache"])
        )
    print("| First answer, s | After an edit | Own build | Counted runs | Ratio | Same as clean |")
    print("|--:|--:|--:|--:|--:|---|")
    times = " | ".join(f"{each:.1f}" for each in (first_s, answer_s, build_s, counting_s))
    print(f"| {times} | {ratio:.2f} | {'yes' if kept == clean else 'no'} |")
    if ratio > TARGET or kept != clean:
        sys.exit(f"The target of {TARGET} is missed, or a clean build counts otherwise.")


if __name__ == "__main__":
    main()
