"""Asks whether real compilers' verdicts are earned, on planted slowdowns and on real commits.

No plant may read "no change" or improved, and 38 of the 40 must read regressed. No red or green
mark on a real commit may be false: those that mark_checks.py cannot confirm are listed for you to
read. inputs/earned_verdicts.toml has the plants and commits, by the checkout's name.

You supply the checkouts, each with a .phasewatch.toml that has one workload and builds with line
tables. They are cloned, and never changed. To check a mark on a size or on system calls, the
build and the workload also run outside the sandbox.
Delete a result's .json from the output folder to measure it again.
Run from the repository's root: .venv/bin/python -m benchmarks.earned_verdicts OUTPUT CHECKOUT...
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import mark_checks
from benchmarks.plain_sizes import plain_sizes, plain_system_calls
from benchmarks.planting import clone_into, commit_with, git
from phasewatch.core.comparison import Comparison
from phasewatch.core.config.file import parse_config
from phasewatch.report.formats import render_comment

INPUTS = Path(__file__).parent / "inputs/earned_verdicts.toml"
PHASEWATCH = Path(sys.executable).parent / "phasewatch"
OUTCOMES = "regressed", "inconclusive", "no change", "improved", "failed"
EDIT_STATES = "some ran", "none ran", "unknown", "none listed"
MOVES_SHOWN = 6


@dataclass(frozen=True)
class Compiler:
    name: str
    clone: Path
    config: Path
    output: Path


@dataclass(frozen=True)
class Trial:
    name: str
    base: str
    head: str
    plant: dict | None = None


def plant_trials(compiler, inputs):
    for number, plant in enumerate(inputs["plants"], 1):
        head, _ = commit_with(compiler.clone, inputs["commit"], plant)
        yield Trial(f"plant-{number}-{plant['function']}", inputs["commit"], head, plant)


def commit_trials(compiler, inputs):
    for sha in inputs["commits"]:
        base, head = git(compiler.clone, "rev-parse", f"{sha}^", sha).split()
        yield Trial(f"commit-{sha}", base, head)


def measured(compiler, trial, home):
    """The comparison's JSON, or None if there is none, and its seconds of wall and CPU time."""
    result, markdown, log, times = (
        compiler.output / f"{trial.name}.{ending}" for ending in ("json", "md", "log", "seconds")
    )
    if not result.exists():
        print(compiler.name, trial.name, file=sys.stderr)
        command = [PHASEWATCH, "compare", trial.base, trial.head, "--format", "json"]
        command += ["--repo", compiler.clone, "--config", compiler.config]
        environment = os.environ | {"PHASEWATCH_HOME": str(home)}
        wall, cpu = time.monotonic(), children_cpu()
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        times.write_text(f"{time.monotonic() - wall:.1f} {children_cpu() - cpu:.1f}\n")
        log.write_text(done.stderr)
        if done.stdout:
            markdown.write_text(render_comment(Comparison.model_validate_json(done.stdout)))
            result.write_text(done.stdout)
    parsed = json.loads(result.read_text()) if result.exists() else None
    return parsed, *map(float, times.read_text().split())


def children_cpu():
    times = os.times()
    return times.children_user + times.children_system


def plainly(compiler, trial, subject):
    """A size, or the system calls, on both sides."""
    is_size = subject != "system-calls"
    kept = compiler.output / f"{trial.name}.{'sizes' if is_size else 'calls'}"
    if not kept.exists():
        config = parse_config(compiler.config.read_bytes())
        take = plain_sizes if is_size else plain_system_calls
        kept.write_text(json.dumps(take(compiler.clone, config, trial.base, trial.head)))
    found = json.loads(kept.read_text())
    return found[subject] if is_size else found


def outcome(trial, result):
    """A plant goes by its instructions alone, since a larger binary is not the slowdown."""
    if not result or result["failures"]:
        return "failed"
    rows = mark_checks.judged_totals(result)
    if trial.plant:
        rows = [row for row in rows if "instructions" in row["metric"]]
    # Peak memory is often inconclusive by its own spread, which is no sign of a change.
    said = {(row["metric"], row["verdict"]) for row in rows} - {("peak-rss", "inconclusive")}
    verdicts = {verdict for _, verdict in said}
    order = ("improved", "regressed") if trial.plant else ("regressed", "improved")
    found = (each for each in (*order, "inconclusive") if each in verdicts)
    return next(found, "no change" if verdicts else "inconclusive")


def edit_state(result):
    ran = {each["ran"] for each in result.get("edits", ())}
    states = {"some ran": True in ran, "unknown": None in ran, "none ran": False in ran}
    return next((state for state, holds in states.items() if holds), "none listed")


def described(row):
    subject = "the compiler's" if row["workload"] is None else row["subject"]
    numbers = f"{row['base']:,.0f} to {row['head']:,.0f}"
    return f"{subject} {row['metric']} {row['verdict']} ({numbers})"


def largest_moves(result):
    return ", ".join(
        f"`{each['name'][:80]}` {mark_checks.move(each):+,}"
        + " (runtime)" * mark_checks.is_runtime(each)
        for each in mark_checks.of_workloads(result, "functions")[:MOVES_SHOWN]
    )


def examined(compiler, trial, result):
    """What a trial adds to its compiler's row, and what a person should read about it."""
    read_as = outcome(trial, result)
    tally = Counter(["all", read_as])
    if read_as == "failed":
        return tally, [result["failures"][0]["message"] if result else "no result: see its log"]
    tally[edit_state(result)] += 1
    remarks = []
    if trial.plant and read_as != "regressed":
        remarks.append(f"adds {trial.plant['adds_percent']}%, but reads {read_as}")
    for mark in [] if trial.plant else mark_checks.marks(result):
        doubt = mark_checks.check_mark(mark, result, partial(plainly, compiler, trial))
        tally.update(["marks", "unconfirmed" if doubt else "confirmed"])
        remarks.append(doubt and f"{described(mark)}, but {doubt}")
    if "edits" in result:
        remarks.append(trial.plant and mark_checks.check_plant_ran(trial.plant, result))
        remarks.append(mark_checks.check_nothing_ran(result))
    moves = largest_moves(result) or "none"
    return tally, [f"{each}. Largest moves: {moves}" for each in remarks if each]


def print_table(title, tallies, columns):
    print(f"\n## {title}\n\n| Compiler | {' | '.join(map(capitalized, columns))} |")
    print("|---" + "|--:" * len(columns) + "|")
    for name, tally in {**tallies, "All": sum(tallies.values(), Counter())}.items():
        print(f"| {name} | {' | '.join(f'{tally[each]:.0f}' for each in columns)} |")


def capitalized(text):
    return text[0].upper() + text[1:]


def print_report(tallies, remarks):
    for kind, by_compiler in tallies.items():
        checked = ("marks", "confirmed", "unconfirmed") if kind == "commits" else ()
        columns = "all", *OUTCOMES, *checked, "wall s", "CPU s"
        print_table(capitalized(kind), by_compiler, columns)
        print_table(f"Edited functions of the {kind}", by_compiler, EDIT_STATES)
    print("\n## To read\n\n" + ("\n".join(remarks) or "Nothing."))


def parse_options(known_compilers):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="keeps each result, which is not measured again")
    parser.add_argument("checkouts", nargs="+", type=Path, help="of the compilers to measure")
    parser.add_argument("--home", type=Path, help="keeps the builds and counts for another run")
    parser.add_argument("--only", choices=["plants", "commits"])
    parser.add_argument("--match", default="", help="keep to results with this in their name")
    options = parser.parse_args()
    options.checkouts = [each.resolve() for each in options.checkouts]
    for checkout in options.checkouts:
        if checkout.name not in known_compilers or not (checkout / ".phasewatch.toml").exists():
            names = ", ".join(known_compilers)
            parser.error(f"{checkout} needs a .phasewatch.toml, and one of the names {names}.")
    return options


def main():
    inputs = tomllib.loads(INPUTS.read_text())
    options = parse_options(inputs)
    kinds = {"plants": plant_trials, "commits": commit_trials}
    tallies, remarks = {kind: {} for kind in kinds if options.only in (None, kind)}, []
    with tempfile.TemporaryDirectory() as scratch:
        home = (options.home or Path(scratch) / "home").resolve()
        for checkout in options.checkouts:
            name, clone = checkout.name, clone_into(Path(scratch), checkout)
            compiler = Compiler(name, clone, checkout / ".phasewatch.toml", options.output / name)
            compiler.output.mkdir(parents=True, exist_ok=True)
            for kind, by_compiler in tallies.items():
                row = by_compiler[f"{name} ({inputs[name]['language']})"] = Counter()
                for trial in kinds[kind](compiler, inputs[name]):
                    if options.match in trial.name:
                        result, wall, cpu = measured(compiler, trial, home)
                        tally, said = examined(compiler, trial, result)
                        row.update({**tally, "wall s": wall, "CPU s": cpu})
                        remarks += [f"- {name}/{trial.name}: {each}" for each in said]
    print_report(tallies, remarks)


if __name__ == "__main__":
    main()
