"""Compares a revision with itself, with the caches off, times judged and the machine loaded.

No count may move, and at most one comparison in a hundred may get a false timing verdict.
Run from the repository's root: .venv/bin/python -m benchmarks.self_comparison
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from phasewatch.core.metrics import is_noisy
from tests.support.lab import Lab

CONFIG = """
build = { run = "make CFLAGS=-O0", compiler = "build/minic" }
phases.functions = { parse = "parse_program", check = "check_program", emit = "emit_program" }
[[workload]]
name = "compile big.c"
run = "{compiler} {inputs}/bench/big.c -o big.s"
output = "big.s"
thresholds = { wall = "2%", cpu = "2%" }
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comparisons", type=int, default=100)
    parser.add_argument("--busy", type=int, default=os.cpu_count(), help="spinning processes")
    options = parser.parse_args()
    verdicts, loads = Counter(), []
    with ExitStack() as stack:
        for _ in range(options.busy):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: 0"]))
            stack.callback(spinner.kill)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "tools").mkdir()
        lab = Lab(folder, folder / "tools")
        repo = lab.repo(CONFIG)
        for _ in range(options.comparisons):
            comparison = lab.compare(repo, "main", fresh=True)
            assert not comparison.failures, comparison.failures
            loads.append(os.getloadavg()[0])
            for row in (row for row in comparison.rows if row.threshold is not None):
                verdicts[
                    row.metric if is_noisy(row.metric) else "counts and sizes", row.verdict
                ] += 1
    print(f"{options.comparisons} comparisons, at a mean load of {sum(loads) / len(loads):.1f}")
    for (metric, verdict), count in sorted(verdicts.items()):
        print(f"{metric}: {count} {verdict}")


if __name__ == "__main__":
    main()
