"""The counter's CPU time beside that of the first release, which must count the same.

Usage, in a clone with its history: .venv/bin/python -m benchmarks.counter_release
Prints a Markdown table, and exits with 1 if the target is missed or the testbed differs.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean, median

from benchmarks.counter import COUNTER, LONG_RUN_INSTRUCTIONS, run
from benchmarks.counter_workloads import WORKLOADS, Workload
from phasewatch_workers.measure.engines.choice import find_counter
from phasewatch_workers.measure.engines.counter import Counter

RELEASE, TARGET = "bbb247d", 0.8
BUILD_ITS_COUNTER = """
from pathlib import Path
from phasewatch_workers.measure.counter.build import find_counter
counter = find_counter(Path("cache"))
print(counter.fingerprint, counter.directory)
"""


def released_counter(current: Counter, folder: Path) -> Counter:
    archive = subprocess.check_output(["git", "archive", RELEASE])
    subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
    script = f"import sys; sys.path[:0] = ['app', 'workers']\n{BUILD_ITS_COUNTER}"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True)
    fingerprint, directory = printed.strip().split(" ", 1)
    return replace(current, fingerprint=fingerprint, directory=folder / directory)


def cost(counter: Counter, workload: Workload, side: str, folder: Path) -> tuple[float, int]:
    """Paths are part of a count, so every run has the same."""
    shutil.rmtree(folder, ignore_errors=True)
    moved = replace(counter, directory=shutil.copytree(counter.directory, folder / "lib"))
    (folder / "run").mkdir()
    used, instructions = run(moved, workload, side, folder / "run")
    return used.cpu_s, instructions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds, long_ratios = parser.parse_args().rounds, []
    print("| Workload | ÷ the release | ÷ native | The release ÷ native | Counts differ by |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        current = find_counter(Path(scratch, "current"))
        if not isinstance(current, Counter) or current.note:
            sys.exit("The counter cannot be built here.")
        release = released_counter(current, Path(scratch))
        sides = [(current, "native"), (release, COUNTER), (current, COUNTER)]
        for name, make in WORKLOADS.items():
            workload, times = make(), []
            for number in range(rounds):
                order = sides[::-1] if number % 2 else sides
                found = {
                    each: cost(each[0], workload, each[1], Path(scratch, "x")) for each in order
                }
                (native_s, _), (old_s, old_count), (new_s, count) = (found[each] for each in sides)
                times.append((new_s / old_s, new_s / native_s, old_s / native_s))
            ratio, to_native, old_to_native = map(median, zip(*times, strict=True))
            long_ratios += [ratio] * (count >= LONG_RUN_INSTRUCTIONS)
            cells = f"{ratio:.2f} | {to_native:.1f} | {old_to_native:.1f} | {count - old_count:,}"
            print(f"| {name} | {cells} |", flush=True)
    mean = geometric_mean(long_ratios)
    print(f"\nOn long runs it takes {mean:.2f} of the release's time. The target is {TARGET}.")
    if mean > TARGET or release.fingerprint != current.fingerprint:
        sys.exit("The target is missed, or the testbed has changed.")


if __name__ == "__main__":
    main()
