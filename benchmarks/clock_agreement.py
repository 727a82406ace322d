"""Asks whether headlines agree with the clock, on 30 changes that move it by 15% or more.

No headline may point against the clock, and 28 must have its direction. The clock is that of plain
builds and runs, outside phasewatch, so keep the machine quiet. inputs/clock_changes.toml has the
changes. You supply the checkouts, as for earned_verdicts.py.
Run from the repository's root: .venv/bin/python -m benchmarks.clock_agreement OUTPUT CHECKOUT...
"""

import argparse
import json
import shutil
import tempfile
import time
import tomllib
from collections import Counter
from pathlib import Path
from statistics import median

from benchmarks import earned_verdicts, plain_sizes
from benchmarks.earned_verdicts import Compiler, Trial, measured
from benchmarks.planting import clone_into, commit_with, git
from phasewatch.core.comparison import Comparison
from phasewatch.core.config.file import parse_config
from phasewatch.core.metrics import metric_named
from phasewatch.report.layout.comparison import headline

INPUTS = Path(__file__).parent / "inputs"
ROUNDS = 9
LEAST_EFFECT = 1.15


def steps_of(change):
    if "pass" in change:
        return (
            f"cc -O2 -g1 -pthread -DPASS={change['pass']} -DWAY=$(cat way) passes.c",
            "{src}/a.out",
        )
    return change.get("build", "true"), change.get("run", "sh {src}/start")


def made_up(change, scratch, output):
    repository = shutil.copytree(INPUTS / "clock", scratch / output.name)
    if "command" in change:
        (repository / "start").write_text(f"read way < ${{0%/*}}/way\nexec {change['command']}\n")
    build, run = map(json.dumps, steps_of(change))
    config = repository / ".phasewatch.toml"
    config.write_text(f'build.run = {build}\nworkload = [{{ name = "w", run = {run} }}]\n')
    git(repository, "init", "--quiet")
    shas = []
    for way in "01":
        (repository / "way").write_text(f"{way}\n")
        git(repository, "add", "--all")
        git(repository, "commit", "--quiet", "--message", change["name"])
        shas.append(git(repository, "rev-parse", "HEAD"))
    return Compiler(change["name"], repository, config, output), shas


def edited(change, checkout, scratch, output):
    base = tomllib.loads(earned_verdicts.INPUTS.read_text())[checkout.name]["commit"]
    clone = scratch / checkout.name
    head, _ = commit_with(clone if clone.exists() else clone_into(scratch, checkout), base, change)
    return Compiler(change["name"], clone, checkout / ".phasewatch.toml", output), [base, head]


def clock_ratio(compiler, trial):
    """Head over base, in wall time."""
    if (kept := compiler.output / "clock").exists():
        return float(kept.read_text())
    config = parse_config(compiler.config.read_bytes())
    [workload] = config.workloads
    sides = plain_sizes.places_of(compiler.clone, config, trial.base, trial.head)
    seconds = [[], []]
    for number in range(ROUNDS):
        for side in (0, 1)[:: 1 if number % 2 else -1]:
            plain_sizes.run_all(workload.setup, workload, sides[side])
            started = time.monotonic()
            plain_sizes.run_all(workload.run, workload, sides[side])
            seconds[side].append(time.monotonic() - started)
    kept.write_text(str(median(seconds[1]) / median(seconds[0])))
    return float(kept.read_text())


def agreement(comparison, is_slower):
    """By the totals that stand for time. Of two directions, that of the wait counts."""
    timely = [
        row
        for row in comparison.moved
        if row.workload and (metric_named(row.metric).predicts_time or row.unit == "seconds")
    ]
    for metric in ("wall", "critical-path"):
        if told := [row for row in timely if row.metric == metric]:
            timely = told
            break
    ways = {(row.verdict == "regressed") == is_slower for row in timely}
    return "against" if False in ways else "right" if ways else "silent"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="keeps each result, which is not measured again")
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--home", type=Path, help="keeps the builds and counts for another run")
    parser.add_argument("--only-the-clock", action="store_true")
    options = parser.parse_args()
    checkouts = {each.resolve().name: each.resolve() for each in options.checkouts}
    inputs, tally = tomllib.loads((INPUTS / "clock_changes.toml").read_text()), Counter()
    print("| Kind | Change | The clock | Headline | |\n|---|---|--:|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for change in (each for group in inputs.values() for each in group):
            name = ": ".join(filter(None, [change.get("compiler"), change["name"]]))
            output = options.output / "".join(c if c.isalnum() else "-" for c in name)
            output.mkdir(parents=True, exist_ok=True)
            if "compiler" in change:
                compiler, shas = edited(change, checkouts[change["compiler"]], scratch, output)
            else:
                compiler, shas = made_up(change, scratch, output)
            trial = Trial("result", *shas[:: -1 if change.get("undone") else 1])
            ratio, said, outcome = clock_ratio(compiler, trial), "", "not compared"
            if max(ratio, 1 / ratio) < LEAST_EFFECT:
                outcome = "too small here"
            elif not options.only_the_clock:
                result, *_ = measured(compiler, trial, (options.home or scratch / "home").resolve())
                comparison = Comparison.model_validate(result)
                said, outcome = headline(comparison), agreement(comparison, ratio > 1)
            tally[outcome] += 1
            print(
                f"| {change['kind']} | {name} | {ratio - 1:+.0%} | {said} | {outcome} |", flush=True
            )
    print("\n" + ", ".join(f"{count} {outcome}" for outcome, count in tally.items()))


if __name__ == "__main__":
    main()
