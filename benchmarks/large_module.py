"""What a whole profile of wasm-opt takes on a large module, beside its one plain native run.

Usage: .venv/bin/python -m benchmarks.large_module MODULE.wasm [--passes=-O3] [--calls]
Prints Markdown tables, and exits with 1 if a metric is not split by pass or the target is missed.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PHASEWATCH = str(Path(sys.executable).with_name("phasewatch"))
PASSES = (
    "--remove-unused-names --dce --remove-unused-names --precompute "
    "--remove-unused-names --vacuum --remove-unused-names"
)
TARGET = 6
CONFIG = """
[phases]
toolchain = "binaryen"

[[workload]]
name = "optimise the module"
run = "wasm-opt -all {inputs}/module.wasm PASSES -o {out}/module.wasm"
inputs = ["module.wasm"]
timeout = "3h"
profile = true
"""
# Each metric's heading, and how many of it make one of that heading's unit.
BY_PASS = {
    "wall": ("Wall s", 1),
    "instructions": ("Instructions, G", 10**9),
    "allocations": ("Allocations, M", 10**6),
    "peak-heap": ("Peak heap MiB", 2**20),
}


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mib: float  # of the largest process


def run(argv: list[str], folder: str) -> tuple[Cost, bytes]:
    env = {**os.environ, "BINARYEN_CORES": "1", "PHASEWATCH_HOME": f"{folder}/home"}
    started = time.monotonic()
    with subprocess.Popen(argv, cwd=folder, env=env, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{argv[0]} failed.\n{output.decode(errors='replace')}")
    wall_s = time.monotonic() - started
    return Cost(wall_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024), output


def print_costs(native: Cost, profile: Cost) -> None:
    print("| Run | Wall s | CPU s | / native | Peak MiB | / native |\n|---|--:|--:|--:|--:|--:|")
    for name, cost in (("native", native), ("`phasewatch profile`", profile)):
        print(
            f"| {name} | {cost.wall_s:.0f} | {cost.cpu_s:.1f} | {cost.cpu_s / native.cpu_s:.1f} "
            f"| {cost.peak_mib:.0f} | {cost.peak_mib / native.peak_mib:.2f} |"
        )


def print_passes(rows: list[dict[str, Any]]) -> None:
    values = {(row["phase"], row["metric"]): row["value"] for row in rows}
    for metric in BY_PASS:
        if not any(row["phase"] for row in rows if row["metric"] == metric):
            sys.exit(f"The profile has no {metric} by pass.")
    print("\n| Pass |", " | ".join(heading for heading, _ in BY_PASS.values()), "|")
    print("|---|" + "--:|" * len(BY_PASS))
    for phase in dict.fromkeys(phase for phase, _ in values):
        cells = [
            f"{values[phase, metric] / unit:.2f}" if (phase, metric) in values else ""
            for metric, (_, unit) in BY_PASS.items()
        ]
        print(f"| {phase or 'whole run'} |", " | ".join(cells), "|")
    share = values[None, "allocator-instructions"] / values[None, "instructions"]
    print(f"\nThe allocator takes {share:.1%} of the instructions.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", type=Path)
    parser.add_argument("--passes", default=PASSES)
    parser.add_argument("--calls", action="store_true", help="Pass that on to the profile.")
    arguments = parser.parse_args()
    module = arguments.module.resolve()
    if not module.is_file():
        parser.error(f"there is no file {module}")
    with tempfile.TemporaryDirectory() as folder:
        # Compiling the counter is paid once on a machine, so it is left out.
        run([PHASEWATCH, "profile", "--", "true"], folder)
        job = Path(folder, "job")
        job.mkdir()
        shutil.copyfile(module, job / "module.wasm")
        (job / "perf.toml").write_text(CONFIG.replace("PASSES", arguments.passes))
        options = [
            "--config",
            str(job / "perf.toml"),
            "--format",
            "json",
            *["--calls"] * arguments.calls,
        ]
        profile, report = run([PHASEWATCH, "profile", *options], folder)
    print(f"{module.name}, {module.stat().st_size / 1e6:.1f} MB: {arguments.passes}\n")
    rows = json.loads(report)["rows"]
    totals = {row["metric"]: row["value"] for row in rows if row["phase"] is None}
    native = Cost(totals["wall"], totals["cpu"], totals["peak-rss"] / 2**20)
    print_costs(native, profile)
    print_passes(rows)
    if profile.cpu_s > TARGET * native.cpu_s:
        sys.exit(f"The profile took more than {TARGET} times the native run's CPU time.")


if __name__ == "__main__":
    main()
