"""The counter's CPU time and peak memory beside its peers', on real compiles.

Prints Markdown tables, writes a chart, and exits with 1 if a target is missed.

Run from the repository's root: .venv/bin/python -m benchmarks.counter
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from benchmarks.counter_chart import bar_chart
from benchmarks.counter_workloads import WORKLOADS, Workload
from phasewatch_workers.measure.engines.choice import find_counter
from phasewatch_workers.measure.engines.counter import Counter
from phasewatch_workers.measure.engines.interface import CountRequest

LONG_RUN_INSTRUCTIONS = 10**9
COUNTER, WITH_FUNCTIONS = "counter", "counter, functions"
PEERS = {
    "--tool=none": ["--tool=none"],
    "cachegrind": ["--tool=cachegrind", "--cache-sim=no", "--branch-sim=no"],
    "callgrind": ["--tool=callgrind"],
}
# Each of ours runs next to the peer that it is judged against.
SIDES = ["native", "--tool=none", "cachegrind", COUNTER, WITH_FUNCTIONS, "callgrind"]


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    peak_mib: float


@dataclass(frozen=True)
class Result:
    name: str
    instructions: int
    costs: dict[str, list[Cost]]  # by side, then by round

    def cpu_ratio(self, side: str, peer: str = "cachegrind") -> float:
        """The median of the rounds' own ratios, since runs of a round share the machine's mood."""
        return median(a.cpu_s / b.cpu_s for a, b in self._pairs(side, peer))

    def memory_ratio(self, side: str) -> float:
        return median(a.peak_mib / b.peak_mib for a, b in self._pairs(side, "cachegrind"))

    def _pairs(self, side: str, peer: str) -> list[tuple[Cost, Cost]]:
        return list(zip(self.costs[side], self.costs[peer], strict=True))


def cost_of(argv: list[str], env: dict[str, str], folder: Path) -> Cost:
    with (folder / "output").open("w+") as output:
        child = subprocess.Popen(
            argv, env=os.environ | env, cwd=folder, stdout=output, stderr=output
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode != 0:
            output.seek(0)
            sys.exit(f"{argv} failed:\n{output.read()}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def run(counter: Counter, workload: Workload, side: str, folder: Path) -> tuple[Cost, int]:
    """The cost, and the instructions if the side is one of ours."""
    if side == "native":
        return cost_of(workload.argv, workload.env, folder), 0
    if side in PEERS:
        options = ["--command-line-only=yes", "--trace-children=yes", *PEERS[side]]
        return cost_of([str(counter.launcher), *options, *workload.argv], workload.env, folder), 0
    request = CountRequest(workload.phases, functions=side == WITH_FUNCTIONS)
    argv, env = counter.wrap(
        workload.argv, request, directory=str(counter.directory), report_dir=str(folder)
    )
    cost = cost_of(argv, workload.env | env, folder)
    counts = counter.read(folder, request)
    if counts.unmatched:
        print(f"These phases matched nothing: {counts.unmatched}", file=sys.stderr)
    return cost, counts.total.instructions


def measure(counter: Counter, name: str, workload: Workload, rounds: int, turn: int) -> Result:
    costs: dict[str, list[Cost]] = {side: [] for side in SIDES}
    instructions = 0
    with tempfile.TemporaryDirectory() as scratch:
        run(counter, workload, "native", Path(scratch))  # Fills the page cache.
    for round_number in range(rounds):
        for side in reversed(SIDES) if (turn + round_number) % 2 else SIDES:
            with tempfile.TemporaryDirectory() as scratch:
                cost, counted = run(counter, workload, side, Path(scratch))
            costs[side].append(cost)
            instructions = counted or instructions
            print(f"{name}, round {round_number + 1}, {side}: {cost}", file=sys.stderr)
    print(f"{name}: {instructions:,} instructions", file=sys.stderr)
    return Result(name, instructions, costs)


def print_costs(results: list[Result]) -> None:
    print("| Workload | G instructions | cachegrind |", " | ".join(others()), "|")
    print("|---" + "|--:" * (len(SIDES) + 1) + "|")
    for result in results:
        runs = result.costs["cachegrind"]
        cells = [
            result.name,
            f"{result.instructions / 1e9:.2f}",
            f"{median(run.cpu_s for run in runs):.1f} s, "
            f"{median(run.peak_mib for run in runs):.0f} MiB",
            *(f"{result.cpu_ratio(s):.2f}, {result.memory_ratio(s):.2f}" for s in others()),
        ]
        print("|", " | ".join(cells), "|")


def others() -> list[str]:
    return [side for side in SIDES if side != "cachegrind"]


def print_targets(results: list[Result]) -> bool:
    """Whether all are met."""
    long = [result for result in results if result.instructions >= LONG_RUN_INSTRUCTIONS]
    short = [result for result in results if result.instructions < LONG_RUN_INSTRUCTIONS]
    rows = []
    for title, group, side, peer, target in [
        ("Speed against cachegrind, from a billion instructions", long, COUNTER, "cachegrind", 3),
        ("Speed against cachegrind, on shorter runs", short, COUNTER, "cachegrind", 2),
        ("Speed against callgrind, with functions", results, WITH_FUNCTIONS, "callgrind", 4),
    ]:
        if group:
            speed = geometric_mean(result.cpu_ratio(peer, side) for result in group)
            rows.append((title, f"at least {target}", f"{speed:.1f}", speed >= target))
    memory = max(result.memory_ratio(COUNTER) for result in results)
    rows.append(("Memory against cachegrind, at worst", "at most 1", f"{memory:.2f}", memory <= 1))
    print("\n| Ratio | Target | Measured |\n|---|--:|--:|")
    for title, wanted, measured, is_met in rows:
        print(f"| {title} | {wanted} | {measured}{'' if is_met else ', missed'} |")
    return all(is_met for *_, is_met in rows)


def chart(results: list[Result]) -> str:
    def panel(ratio: Callable[[Result, str], float]) -> dict[str, dict[str, float]]:
        return {
            f"{result.name}, {result.instructions / 1e9:.1f} G": {
                side: ratio(result, side) for side in SIDES
            }
            for result in results
        }

    panels = {
        "CPU time / cachegrind's (less is better)": panel(Result.cpu_ratio),
        "Peak memory / cachegrind's": panel(Result.memory_ratio),
    }
    return bar_chart(panels, highlighted={COUNTER, WITH_FUNCTIONS})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workload", action="append", choices=WORKLOADS)
    parser.add_argument("--chart", type=Path, default=Path("counter-speed.svg"))
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    workloads = {name: WORKLOADS[name]() for name in arguments.workload or WORKLOADS}
    with tempfile.TemporaryDirectory() as cache:
        counter = find_counter(Path(cache))
        if counter is None or counter.note:
            sys.exit(counter.note if counter else "Install Valgrind.")
        results = [
            measure(counter, name, workload, arguments.rounds, turn)
            for turn, (name, workload) in enumerate(workloads.items())
        ]
    print("Beside cachegrind's own, each cell is CPU time, then peak memory, over cachegrind's.\n")
    print_costs(results)
    all_met = print_targets(results)
    arguments.chart.write_text(chart(results))
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
