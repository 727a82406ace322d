"""Compares parallel compilers with themselves, under default settings and with every core busy.

No time and no critical path may get a verdict. Installed compilers are neither cached nor known to
be the same, so each comparison counts and times both sides.
Run from the repository's root: .venv/bin/python -m benchmarks.busy_cores
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from phasewatch import Installed, Machine, compare, measure, parse_config
from phasewatch.report.layout.comparison import headline
from tests.support.paths import ROOT

OLM = "/usr/share/javascript/olm/olm"
COMMANDS = {
    "wasm-opt": f"wasm-opt --vacuum --simplify-locals {OLM}.wasm -o a.wasm",
    "gcc -pipe": "gcc -O1 -pipe -c {inputs}/src/parse.c -o a.o",
    "esbuild": f"esbuild --minify {OLM}.js {OLM}_legacy.js --outdir=. --log-level=error",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comparisons", type=int, default=100, help="of each compiler")
    parser.add_argument("--busy", type=int, default=os.cpu_count(), help="spinning processes")
    options = parser.parse_args()
    with ExitStack() as stack:
        for _ in range(options.busy):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: 0"]))
            stack.callback(spinner.kill)
        machine = Machine.own(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        sides = [Installed(None, ROOT / "examples/minic", label) for label in ("one", "other")]
        for name, command in COMMANDS.items():
            workload = f'{{ name = "w", run = {json.dumps(command)} }}'
            config = parse_config(f"phases = {{}}\nworkload = [{workload}]".encode())
            said, marks, load = Counter(), Counter(), 0
            for _ in range(options.comparisons):
                comparison = compare(*measure(config, sides, machine))
                assert any(row.metric == "critical-path" for row in comparison.rows), comparison
                said[headline(comparison)] += 1
                marks.update(row.metric for row in comparison.moved)
                load += os.getloadavg()[0] / options.comparisons
            print(
                f"{name}, at a load of {load:.1f}: {dict(said)}; marks: {dict(marks)}", flush=True
            )


if __name__ == "__main__":
    main()
