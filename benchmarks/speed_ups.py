"""The speed-up that a second core brings by the critical path, beside that by the clock.

They should be within 15% of each other. Keep the machine quiet. It needs Debian's binaryen,
libjs-olm, lld-14, llvm-14-dev and esbuild.
Run from the repository's root: .venv/bin/python -m benchmarks.speed_ups
"""

import json
import tempfile
from pathlib import Path
from statistics import median

from phasewatch import Installed, Machine, measure, parse_config

OLM = "/usr/share/javascript/olm/olm"
LLVM = "Core Support Analysis CodeGen ScalarOpts TransformUtils ipo SelectionDAG X86CodeGen"
ARCHIVES = " ".join(f"/usr/lib/llvm-14/lib/libLLVM{name}.a" for name in LLVM.split())
COMMANDS = {
    "wasm-opt": f"wasm-opt -O2 {OLM}.wasm -o a.wasm",
    "lld": f"ld.lld-14 -shared --icf=all --build-id=sha1 -O2 --whole-archive {ARCHIVES} -o a.so",
    "esbuild": "esbuild --minify 1.js 2.js 3.js 4.js --outdir=out --log-level=error",
}
SETUP = f"sh -c 'for n in 1 2 3 4; do cp {OLM}_legacy.js $n.js; done'"
ROUNDS = 3


def totals(machine, command, cores):
    keys = {"name": "w", "setup": SETUP, "run": command, "cores": cores, "best_of": 7}
    keys["metrics"] = ["instructions", "critical-path", "wall", "cpu"]
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    config = parse_config(f"phases = {{}}\n[[workload]]\n{lines}".encode())
    [result] = measure(config, [Installed(None, machine.home / "tools")], machine)
    assert not result.failures, result.failures
    return {each.metric: each.value for each in result.measurements}


def main():
    print("| Compiler | G instructions | By the critical path | By the clock | Ratio | CPU time |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        machine = Machine.own(Path(scratch))
        for name, command in COMMANDS.items():
            rounds = [[totals(machine, command, cores) for cores in (1, 2)] for _ in range(ROUNDS)]
            path, clock, cpu = (
                median(one[metric] / two[metric] for one, two in rounds)
                for metric in ("critical-path", "wall", "cpu")
            )
            work = rounds[0][1]["instructions"] / 1e9
            figures = " | ".join(f"{each:.2f}" for each in (work, path, clock, path / clock))
            print(f"| {name} | {figures} | {1 / cpu - 1:+.0%} |")


if __name__ == "__main__":
    main()
