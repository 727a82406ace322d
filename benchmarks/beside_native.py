"""The CPU time of `phasewatch profile` over a native run's, with and without `--calls`.

What `profile` takes for a command that does nothing is taken off. Cachegrind, the fastest other
counter that needs no hardware, runs once. Exits with 1 if a target is missed.

Run from the repository's root: .venv/bin/python -m benchmarks.beside_native --tsc PATH/tsc.js
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from benchmarks.counter import PEERS, cost_of
from benchmarks.counter_workloads import INPUTS, clang_on

PROFILE = [str(Path(sys.executable).with_name("phasewatch")), "profile", "--no-cache"]
PROFILE += ["--metric", "instructions"]
JVM_UNDER_VALGRIND = "-XX:+UnlockDiagnosticVMOptions -XX:-ImplicitNullChecks"


@dataclass(frozen=True)
class Compile:
    argv: list[str]
    most_counted: float
    most_with_calls: float
    peers_env: dict[str, str] = field(default_factory=dict)


def compiles(tsc: Path | None) -> dict[str, Compile]:
    found = {
        "clang": Compile(clang_on("calculator.cpp").argv, 2, 3),
        "cpython": Compile(["/usr/bin/python3", str(INPUTS / "reprint.py")], 2, 3),
        "javac": Compile(
            ["javac", "-d", ".", str(INPUTS / "WordIndex.java")],
            3.5,
            5,
            {"JAVA_TOOL_OPTIONS": JVM_UNDER_VALGRIND},
        ),
    }
    if tsc:
        argv = ["node", str(tsc.resolve()), "--target", "es2020", "--outDir", "."]
        found["tsc"] = Compile([*argv, str(INPUTS / "word_index.ts")], 3.5, 7)
    return found


def cpu_s(argv: list[str], env: dict[str, str] | None = None) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return cost_of(argv, env or {}, Path(folder)).cpu_s


def one_round(argv: list[str]) -> tuple[float, float, float]:
    """Native seconds, and the two ratios. A shared machine's mood changes, so native runs flank."""
    start_up = cpu_s([*PROFILE, "--", "true"])
    natives, ours = [cpu_s(argv)], []
    for more in ([], ["--calls"]):
        ours.append(cpu_s([*PROFILE, *more, "--", *argv]) - start_up)
        natives.append(cpu_s(argv))
    native = median(natives)
    return native, ours[0] / native, ours[1] / native


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tsc", type=Path, help="lib/tsc.js of npm's typescript")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workload", action="append", choices=compiles(Path()))
    parser.add_argument("--no-peer", action="store_true", help="cachegrind takes minutes")
    options = parser.parse_args()
    known = compiles(options.tsc)
    if options.rounds < 1 or not known.keys() >= {*(options.workload or ())}:
        parser.error("--rounds must be at least 1, and the workload tsc needs --tsc")
    # The counter is compiled on first use.
    cpu_s([*PROFILE, "--", "true"])
    print("| Compiler | Native, s | cachegrind | Counted | Target | With `--calls` | Target |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    is_met = True
    for name in options.workload or known:
        each = known[name]
        rounds = [one_round(each.argv) for _ in range(options.rounds)]
        print(f"{name}: {[[round(n, 2) for n in row] for row in rounds]}", file=sys.stderr)
        native, counted, with_calls = map(median, zip(*rounds, strict=True))
        peer = ["valgrind", "--trace-children=yes", *PEERS["cachegrind"], *each.argv]
        peers = "" if options.no_peer else f"{cpu_s(peer, each.peers_env) / native:.0f}"
        print(
            f"| {name} | {native:.2f} | {peers} | {counted:.1f} | {each.most_counted} "
            f"| {with_calls:.1f} | {each.most_with_calls} |",
            flush=True,
        )
        is_met &= counted <= each.most_counted and with_calls <= each.most_with_calls
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
