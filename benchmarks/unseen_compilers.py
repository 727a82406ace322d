"""Tries phasewatch as a new user would: `init` on a fresh clone, and then two planted slowdowns.

On twelve compilers that it is not tuned on, `init` should work for 10. Of the 24 plants, 20 should
show in the right phase, and for 21 the first guilty call should name the edited function. Each
config is kept in the output folder, for you to judge its workload. inputs/unseen_compilers.toml has
the plants, by the checkout's name. You supply the checkouts.
Run from the repository's root: .venv/bin/python -m benchmarks.unseen_compilers OUTPUT CHECKOUT...
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

from benchmarks import mark_checks
from benchmarks.earned_verdicts import PHASEWATCH, Compiler, Trial, measured
from benchmarks.planting import clone_into, commit_with, git
from phasewatch.core.comparison import Comparison
from phasewatch.report.layout.breakdowns import explained_totals
from phasewatch.report.layout.guilty_calls import culprits

INPUTS = Path(__file__).parent / "inputs/unseen_compilers.toml"


def first_config(clone, output, home):
    """None if `init` fails."""
    log, config = output / "init.log", output / "config.toml"
    if not log.exists():
        environment = os.environ | {"PHASEWATCH_HOME": str(home)}
        with log.open("w") as file:
            streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
            done = subprocess.run([PHASEWATCH, "init"], cwd=clone, env=environment, **streams)
        if done.returncode == 0 and "could not finish" not in log.read_text():
            shutil.copy(clone / ".phasewatch.toml", config)
    return config if config.exists() else None


def findings(result):
    """The phase that grew most, the function that the first call blames, and its nearest edit."""
    comparison = Comparison.model_validate(result)
    total = next((totals[0] for totals in explained_totals(comparison).values()), None)
    phases = [
        row for row in comparison.rows if total and row.phase and row.key[:-1] == total.key[:-1]
    ]
    phase = max(phases, key=lambda row: row.difference).phase if phases else ""
    first = next((each.path for each in culprits(comparison)), None)
    return phase, first.changed if first else "", (first and first.edit) or ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="keeps each result, which is not measured again")
    parser.add_argument("checkouts", nargs="+", type=Path)
    options, inputs, tally = parser.parse_args(), tomllib.loads(INPUTS.read_text()), Counter()
    print("| Compiler | Slowdown in | Phase | | First call | |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(os.environ.get("PHASEWATCH_HOME", f"{scratch}/home"))
        for checkout in (each.resolve() for each in options.checkouts):
            name, clone = checkout.name, clone_into(Path(scratch), checkout)
            (output := options.output / name).mkdir(parents=True, exist_ok=True)
            config, base = first_config(clone, output, home), git(clone, "rev-parse", "HEAD")
            tally["configs"] += bool(config)
            for plant in inputs[name]["plants"]:
                trial = Trial(plant["function"], base, commit_with(clone, base, plant)[0])
                result = config and measured(Compiler(name, clone, config, output), trial, home)[0]
                phase, function, edit = findings(result) if result else ("", "", "")
                is_phase = bool(re.search(plant["phase"], phase, re.IGNORECASE))
                is_named = mark_checks.names(function, plant["function"])
                tally.update({"plants": 1, "phases": is_phase, "functions": is_named})
                is_near = mark_checks.names(edit, plant["function"])
                tally["only as the nearest edit"] += is_near
                named = "✓" * is_named or "nearest edit" * is_near
                cells = plant["function"], phase, "✓" * is_phase, function, named
                print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print("\n" + ", ".join(f"{count} {what}" for what, count in tally.items()))


if __name__ == "__main__":
    main()
