"""Compares a toy compiler in each language with itself, and with a slightly slower copy.

No self-comparison may get a verdict other than `unchanged` for its instructions, or a false one for
anything else. The slowdown must be found, and put on the phase `check`.
Run from the repository's root: .venv/bin/python -m benchmarks.languages
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from phasewatch.core.comparison import compare
from phasewatch.core.config.file import parse_config
from phasewatch_workers.measure.git.repository import Commit, Repository
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.purpose import JobSettings, Purpose
from phasewatch_workers.measure.retries import measure
from tests.support.lab import Lab
from tests.support.languages import LANGUAGES, SEARCH_PATH, toy_repository


def total(comparison):
    rows = (row for row in comparison.rows if row.workload and not row.phase)
    return next(row for row in rows if row.metric == "instructions")


def self_comparisons(repo, machine, times):
    """With no cache, so both sides really run. Only the build is done once, and copied."""
    config = parse_config((repo.path / ".phasewatch.toml").read_bytes())
    subprocess.run(config.build.run, shell=True, cwd=repo.path, check=True, capture_output=True)
    copy = f"cp -p {shlex.quote(str(repo.path))}/* . 2>/dev/null || true"
    config = config.model_copy(update={"build": config.build.model_copy(update={"run": copy})})
    repository, _ = Repository.containing(repo.path)
    commits = [Commit(repository, repository.resolve("main"), trusted=True)] * 2
    for _ in range(times):
        comparison = compare(
            *measure(config, commits, machine, JobSettings(Purpose.PULL_REQUEST, fresh=True))
        )
        assert not comparison.failures, comparison.failures
        yield comparison


def line_for(language, lab, times):
    repo = toy_repository(lab, language)
    machine = Machine.own(lab.home, folders=[lab.folder])
    slower = lab.compare(repo, "slower", machine=machine)
    assert not slower.failures, slower.failures
    phases = [row for row in slower.rows if row.phase and row.metric == "instructions"]
    blamed = max(phases, key=lambda row: row.difference).phase
    seeds = 1 + len({line.split()[-1] for line in lab.did("Confirming")})
    verdicts, widest = Counter(), 0
    for comparison in self_comparisons(repo, machine, times):
        false = [row for row in comparison.rows if row.verdict.moved]
        verdicts["false"] += bool(false)
        for row in false:
            print(f"{language}: {row.metric} {row.verdict}, {row.change:+.2%}", file=sys.stderr)
        verdicts[total(comparison).verdict] += 1
        widest = max(widest, abs(total(comparison).change))
    found = total(slower)
    return (
        f"| {language} | {verdicts['false']} | {verdicts['unchanged']} | {widest:.4%} "
        f"| {found.change:+.2%} | {found.verdict} | {blamed} | {seeds} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=LANGUAGES)
    parser.add_argument("--comparisons", type=int, default=100)
    options = parser.parse_args()
    os.environ["PATH"] = SEARCH_PATH
    print("| Language | False | Unchanged | Widest gap | Slowdown | Verdict | Phase | Seeds |")
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "tools").mkdir()
        lab = Lab(Path(folder), Path(folder) / "tools")
        for language in options.languages:
            print(line_for(language, lab, options.comparisons), flush=True)


if __name__ == "__main__":
    main()
