"""The CPU time of `phasewatch profile -- true`, beside that of an earlier revision.

Usage: .venv/bin/python -m benchmarks.start_up [--peer REVISION]
The two take turns, with the same libraries. Exits with 1 if the target is missed.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from statistics import median

ROOT = Path(__file__).parents[1]
TARGET = 0.6
_PACKAGES = ("app", "cli", "workers")
_START = """
import tomllib, importlib
with open({project!r}, "rb") as file:
    module, name = tomllib.load(file)["project"]["scripts"]["phasewatch"].split(":")
getattr(importlib.import_module(module), name)()
"""


def used_cpu_s() -> float:
    """By this process, and its children that have ended."""
    both = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    return sum(sum(resource.getrusage(each)[:2]) for each in both)


def cpu_s(argv: list[str], folder: Path, env: Mapping[str, str]) -> float:
    """With that of its children."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{argv} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def as_installed(scratch: Path) -> dict[str, str]:
    """An environment with a home in `scratch`, in which modules are compiled only once."""
    env = {name: text for name, text in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return {
        "PYTHONPYCACHEPREFIX": f"{scratch}/bytecode",
        "PHASEWATCH_HOME": f"{scratch}/home",
    } | env


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default="fb88dbe")
    parser.add_argument("--rounds", type=int, default=11)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (peer := Path(scratch, "peer")).mkdir()
        archive = subprocess.check_output(["git", "archive", arguments.peer], cwd=ROOT)
        subprocess.run(["tar", "-x"], cwd=peer, input=archive, check=True)

        def start_s(source: Path) -> float:
            search_path = os.pathsep.join(str(source / each) for each in _PACKAGES)
            script = _START.format(project=str(source / "pyproject.toml"))
            env = as_installed(Path(scratch)) | {"PYTHONPATH": search_path}
            return cpu_s([sys.executable, "-c", script, "profile", "--", "true"], peer, env)

        # The first rounds compile the counter and the modules.
        pairs = [(start_s(ROOT), start_s(peer)) for _ in range(2 + arguments.rounds)][2:]
    ours_s, peers_s = map(median, zip(*pairs, strict=True))
    ratio = median(ours / theirs for ours, theirs in pairs)
    print(f"| CPU time, s | `{arguments.peer}` | Ratio | Target |\n|--:|--:|--:|--:|")
    print(f"| {ours_s:.2f} | {peers_s:.2f} | {ratio:.2f} | {TARGET} |")
    if ratio > TARGET:
        sys.exit("The target is missed.")


if __name__ == "__main__":
    main()
