"""What a repository's size adds to `phasewatch compare` after a one-line edit, beside `git status`.

Usage: .venv/bin/python -m benchmarks.large_repository [--files N] [--no-artifacts]
The same tiny compiler stands in a repository of 100 files and in one of N, which take turns. All
are CPU times. Exits with 1 if finding the edit misses its target.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.start_up import as_installed, cpu_s, used_cpu_s
from phasewatch_cli.local.revisions import compared_commits

TARGET = 2
_COMPARE = [str(Path(sys.executable).with_name("phasewatch")), "compare", "HEAD"]
_FILES_IN_A_FOLDER = 100
_WORK = "int work(void) { for (volatile int i = 0; i < %d; i++); return 0; }\n"
_CONFIG = """
[[workload]]
name = "one test"
run = "{compiler} {inputs}/tests/0/0.c"
metrics = ["instructions"]

[build]
run = "make"
compiler = "compiler"
"""
_COMMIT = (
    "git init -q && git add . && git -c user.name=x -c user.email=x@example.org "
    "-c gc.auto=0 -c maintenance.auto=false commit -qm start && git repack -qd"
)


def write_project(root: Path, files: int, config: str) -> None:
    texts = {
        ".phasewatch.toml": config,
        "Makefile": "compiler: src/main.o src/work.o\n\t$(CC) -o $@ $^\n",
        "src/main.c": "int work(void);\nint main(void) { return work(); }\n",
        "src/work.c": _WORK % 100_000,
    }
    for number in range(files):
        text = f"int f{number}(void) {{ return {number}; }}\n" * 20
        texts[f"tests/{number // _FILES_IN_A_FOLDER}/{number}.c"] = text
    for path, text in texts.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def finding_s(root: Path) -> float:
    """To make the working tree into a commit."""
    before = used_cpu_s()
    with compared_commits(root, ["HEAD"], None, ()):
        return used_cpu_s() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--no-artifacts", action="store_true", help="The whole tree is the build.")
    arguments = parser.parse_args()
    config = _CONFIG + ("" if arguments.no_artifacts else 'artifacts = ["compiler"]\n')
    with tempfile.TemporaryDirectory() as scratch:
        env, small, large = as_installed(Path(scratch)), Path(scratch, "s"), Path(scratch, "l")
        for root, files in ((small, _FILES_IN_A_FOLDER), (large, arguments.files)):
            write_project(root, files, config)
            cpu_s(["sh", "-c", _COMMIT], root, env)

        def rounds() -> Iterator[tuple[float, ...]]:
            for number in range(2 + arguments.rounds):
                for root in (small, large):
                    (root / "src/work.c").write_text(_WORK % (200_000 + number))
                status_s = cpu_s(["git", "status"], large, env)
                answers_s = (cpu_s(_COMPARE, root, env) for root in (small, large))
                yield status_s, finding_s(large), *answers_s

        # The first rounds build the base, and read each of its files once more.
        status_s, found_s, small_s, large_s = map(median, zip(*[*rounds()][2:], strict=True))
    rows = {
        "`git status`": status_s,
        "Finding the edit": found_s,
        "All that the size adds": large_s - small_s,
        f"The answer, with {_FILES_IN_A_FOLDER} files": small_s,
        f"The answer, with {arguments.files:,} files": large_s,
    }
    print("| | CPU time, s | Over `git status` |\n|---|--:|--:|")
    for name, seconds in rows.items():
        print(f"| {name} | {seconds:.2f} | {seconds / status_s:.1f} |")
    if found_s > TARGET * status_s:
        sys.exit(f"The target of {TARGET} is missed.")


if __name__ == "__main__":
    main()
