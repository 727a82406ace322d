"""The counter's CPU time and peak memory beside its peers', on real compiles.

Usage: .venv/bin/python benchmarks/counter.py [--rounds N] [--workload NAME]...
Prints a Markdown table, and exits with 1 if a target is missed.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from phasewatch_workers.measure.counter import Counter, CountRequest, find_counter

INPUTS = Path(__file__).resolve().parent / "inputs"
MIN_INSTRUCTIONS = 10**9
MAX_CPU_RATIO = 0.5
MAX_MEMORY_RATIO = 1.0

Command = tuple[list[str], dict[str, str]]


@dataclass(frozen=True)
class Workload:
    argv: list[str]
    request: CountRequest


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    peak_mib: float


def clang_on_cxx() -> Workload:
    phases = {
        "frontend": ["clang::ParseAST"],
        "instantiate": ["clang::Sema::Instantiate*"],
        "optimise": ["llvm::PassManager<*>::run"],
        "codegen": ["llvm::legacy::PassManager::run"],
    }
    argv = ["clang++-14", "-std=c++17", "-O2", "-c", str(INPUTS / "word_index.cpp"), "-o", "out.o"]
    return Workload(argv, CountRequest(phases, functions=True))


def ldc_on_phobos() -> Workload:
    # Only the compiler knows where its library's sources are.
    probe = subprocess.run(
        ["ldc2", "-v", "-o-", "-"], input="import std.json;", capture_output=True, text=True
    )
    found = re.search(r"^import\s+std\.json\s+\((.*)\)", probe.stdout, re.MULTILINE)
    if found is None:
        sys.exit(f"ldc2 cannot find Phobos:\n{probe.stderr}")
    phases = {
        "parse": ["Module::parse"],
        "sema1": ["DsymbolSemanticVisitor::visit*"],
        "sema2": ["Semantic2Visitor::visit*"],
        "sema3": ["Semantic3Visitor::visit*"],
        "ctfe": ["*ctfeInterpret*"],
        "codegen": ["*codegenModules*"],
    }
    return Workload(["ldc2", "-c", found[1], "-of=out.o"], CountRequest(phases, functions=True))


def natively(counter: Counter, workload: Workload, folder: Path) -> Command:
    return workload.argv, {}


def under_counter(counter: Counter, workload: Workload, folder: Path) -> Command:
    return counter.wrap(
        workload.argv, workload.request, directory=str(counter.directory), report_dir=str(folder)
    )


def under_valgrind(*options: str) -> Callable[[Counter, Workload, Path], Command]:
    def command(counter: Counter, workload: Workload, folder: Path) -> Command:
        common = ["--command-line-only=yes", "--trace-children=yes"]
        return [str(counter.launcher), *common, *options, *workload.argv], {}

    return command


WORKLOADS = {"clang": clang_on_cxx, "ldc": ldc_on_phobos}
RUNNERS = {
    "native": natively,
    "cachegrind": under_valgrind("--tool=cachegrind", "--cache-sim=no", "--branch-sim=no"),
    "counter": under_counter,
}


def cost_of(command: Command, folder: Path) -> Cost:
    argv, env = command
    with (folder / "output").open("w+") as output:
        child = subprocess.Popen(
            argv, env=os.environ | env, cwd=folder, stdout=output, stderr=output
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode != 0:
            output.seek(0)
            sys.exit(f"{argv} failed:\n{output.read()}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure(counter: Counter, workload: Workload, rounds: int) -> tuple[int, dict[str, list[Cost]]]:
    costs: dict[str, list[Cost]] = {name: [] for name in RUNNERS}
    instructions = 0
    for round_number in range(rounds):
        for name in reversed(RUNNERS) if round_number % 2 else RUNNERS:
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                costs[name].append(cost_of(RUNNERS[name](counter, workload, folder), folder))
                if name == "counter":
                    instructions = counter.read(folder, workload.request).total.instructions
            print(f"round {round_number + 1}, {name}: {costs[name][-1]}", file=sys.stderr)
    return instructions, costs


def against(ours: list[Cost], theirs: list[Cost]) -> tuple[float, float]:
    """Median ratios of CPU time and memory. Runs of one round share the machine's mood."""
    pairs = list(zip(ours, theirs, strict=True))
    return (
        median(a.cpu_s / b.cpu_s for a, b in pairs),
        median(a.peak_mib / b.peak_mib for a, b in pairs),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workload", action="append", choices=WORKLOADS)
    arguments = parser.parse_args()
    rows, misses = [], []
    with tempfile.TemporaryDirectory() as cache:
        counter = find_counter(Path(cache))
        if counter is None or counter.note:
            sys.exit(counter.note if counter else "Install Valgrind.")
        for name in arguments.workload or WORKLOADS:
            instructions, costs = measure(counter, WORKLOADS[name](), arguments.rounds)
            for runner, runs in costs.items():
                cpu_ratio, memory_ratio = against(runs, costs["cachegrind"])
                rows.append(
                    f"| {name}, {instructions / 1e9:.1f} G instructions | {runner} "
                    f"| {median(run.cpu_s for run in runs):.1f} | {cpu_ratio:.2f} "
                    f"| {median(run.peak_mib for run in runs):.0f} | {memory_ratio:.2f} |"
                )
            cpu_ratio, memory_ratio = against(costs["counter"], costs["cachegrind"])
            if instructions < MIN_INSTRUCTIONS:
                misses.append(f"{name} ran under {MIN_INSTRUCTIONS:,} instructions.")
            if cpu_ratio > MAX_CPU_RATIO or memory_ratio > MAX_MEMORY_RATIO:
                misses.append(f"On {name}, the counter misses its target against cachegrind.")
    print("| Workload | Run | CPU s | / cachegrind | Peak MiB | / cachegrind |")
    print("|---|---|--:|--:|--:|--:|", *rows, *misses, sep="\n")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
