"""Plants blow-ups in real compilers, and makes harmless changes to them.

Nine of the ten blow-ups must regress `growth` and be named, and no harmless change may regress it.
inputs/growth.toml has the changes, by the checkout's name. You supply the checkouts, each with a
.phasewatch.toml whose [build] has line tables. They are cloned, and never changed.
Delete a result's .json from the output folder to measure it again.
Run from the repository's root: .venv/bin/python -m benchmarks.growth OUTPUT CHECKOUT...
"""

import json
import shlex
import sys
import tempfile
import tomllib
from pathlib import Path

from benchmarks.earned_verdicts import INPUTS, Compiler, Trial, measured
from benchmarks.planting import clone_into, commit_with

CHANGES = tomllib.loads(INPUTS.with_name("growth.toml").read_text())
HISTORY = tomllib.loads(INPUTS.read_text())
GENERATOR = INPUTS.with_name("many_functions.py").read_text()


def config_for(checkout, changes):
    build = (checkout / ".phasewatch.toml").read_text().partition("[[workload]]")[0]
    language = changes["language"]
    script = f'python3 -c "$GENERATOR" {language} {{n}} > a.{language}'
    workload = {
        "name": "many functions",
        "sizes": changes["sizes"],
        "setup": shlex.join(["sh", "-c", script]),
        "run": changes["run"],
        "metrics": ["instructions"],
        "env.PYTHONPATH": "{src}",
        # Or its own {n} would be taken for the size.
        "env.GENERATOR": f"exec(bytes.fromhex('{GENERATOR.encode().hex()}'))",
    }
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in workload.items())
    return f"{build}[[workload]]\n{''.join(lines)}"


def trials(compiler):
    changes, history = CHANGES[compiler.name], HISTORY[compiler.name]
    for group in ("blow_ups", "harmless"):
        for number, plant in enumerate(changes.get(group, ()), 1):
            head, line = commit_with(compiler.clone, history["commit"], plant)
            planted = plant | {"line": line} if group == "blow_ups" else None
            yield Trial(f"{group}-{number}", history["commit"], head, planted)
    for commit in history["commits"][-changes["commits"] :]:
        yield Trial(commit, f"{commit}^", commit)


def outcome(trial, result):
    """Whether it is right, and what was found."""
    rows = {row["metric"]: row for row in (result or {}).get("rows", ()) if not row["phase"]}
    if "growth" not in rows:
        return False, "failed"
    new = [each for each in result["workloads"][0]["growth"] if each["verdict"] == "regressed"]
    cost = rows["instructions"]["head"] / rows["instructions"]["base"] - 1
    found = f"{rows['growth']['verdict']}, instructions {cost:+.2%}"
    if not new:
        return trial.plant is None and rows["growth"]["verdict"] != "regressed", found
    first = new[0]
    found += f", {first['function']} n^{first['head']} at {first['file']}:{first['line']}"
    if trial.plant is None:
        return False, found
    return trial.plant["function"] in first["function"], f"{found} ({trial.plant['line']})"


def main():
    output, *checkouts = (Path(each).resolve() for each in sys.argv[1:])
    tallies = {True: [], False: []}
    with tempfile.TemporaryDirectory() as folder:
        for checkout in checkouts:
            (own := output / checkout.name).mkdir(parents=True, exist_ok=True)
            (config := own / "config.toml").write_text(config_for(checkout, CHANGES[own.name]))
            compiler = Compiler(own.name, clone_into(Path(folder), checkout), config, own)
            for trial in trials(compiler):
                is_right, found = outcome(trial, measured(compiler, trial, output / "home")[0])
                tallies[trial.plant is not None].append(is_right)
                print(own.name, trial.name, "right" if is_right else "WRONG", found, flush=True)
    print(f"Blow-ups named: {sum(tallies[True])} of {len(tallies[True])}")
    print(f"Harmless changes without an alarm: {sum(tallies[False])} of {len(tallies[False])}")
    sys.exit(sum(tallies[True]) < 0.9 * len(tallies[True]) or not all(tallies[False]))


if __name__ == "__main__":
    main()
