"""What counting adds to a native run, and recording calls to that. Exits with 1 on a missed target.

Run from the repository's root: .venv/bin/python -m benchmarks.call_trees
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

from benchmarks.counter import cost_of
from benchmarks.counter_workloads import WORKLOADS
from phasewatch_workers.measure.engines.choice import find_counter
from phasewatch_workers.measure.engines.interface import CountRequest

MOST_TIME = 1.5
MOST_MIB = 200
# A comparison counts only the compiler's own code by address. Here it is the libraries' too.
SIDES = {"plain": {}, "calls": {"calls": True}, "lines": {"calls": True, "lines_path": "/usr"}}


def run(counter, workload, side):
    with tempfile.TemporaryDirectory() as folder:
        if side == "native":
            return cost_of(workload.argv, workload.env, Path(folder))
        request = CountRequest(workload.phases, functions=True, seed=2, **SIDES[side])
        argv, env = counter.wrap(
            workload.argv, request, directory=str(counter.directory), report_dir=folder
        )
        return cost_of(argv, workload.env | env, Path(folder))


def ratios(counter, workload, rounds):
    """For each side over its baseline: the median ratio of CPU time, and the most memory added."""
    costs = {side: [] for side in ("native", *SIDES)}
    for number in range(rounds):
        for side in reversed(costs) if number % 2 else costs:
            costs[side].append(run(counter, workload, side))
    compared = ("plain", "native"), ("calls", "plain"), ("lines", "plain")
    pairs = [list(zip(costs[side], costs[baseline], strict=True)) for side, baseline in compared]
    return [
        (median(a.cpu_s / b.cpu_s for a, b in own), max(a.peak_mib - b.peak_mib for a, b in own))
        for own in pairs
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workload", action="append", choices=WORKLOADS)
    options = parser.parse_args()
    print("| Workload | Counted, over native | Calls | Calls and lines |\n|---|--:|--:|--:|")
    rows = []
    with tempfile.TemporaryDirectory() as cache:
        counter = find_counter(Path(cache))
        if counter is None or counter.note:
            sys.exit(counter.note if counter else "Install Valgrind.")
        for name in options.workload or WORKLOADS:
            rows.append(ratios(counter, WORKLOADS[name](), options.rounds))
            cells = (f"{time:.2f}, +{mib:.0f} MiB" for time, mib in rows[-1])
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    columns = [list(zip(*column, strict=True)) for column in zip(*rows, strict=True)]
    overall = [(geometric_mean(times), max(mibs)) for times, mibs in columns]
    print(f"| All | {' | '.join(f'{time:.2f}, +{mib:.0f} MiB' for time, mib in overall)} |")
    return int(any(time > MOST_TIME or mib > MOST_MIB for time, mib in overall[1:]))


if __name__ == "__main__":
    sys.exit(main())
