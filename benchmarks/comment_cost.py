"""Holds what a comment costs to measure against what a real regression does, once noise is known.

Each of a compiler's plants in inputs/earned_verdicts.toml gives both: the plant itself, and a
comment in its place. One more comment comes first, to learn the noise. No comment may take more
counted runs than the regressions do on average, or get a mark. You supply the checkouts, as for
earned_verdicts.py. Delete a result's .json from the output folder to measure it again.
Run from the repository's root: .venv/bin/python -m benchmarks.comment_cost OUTPUT CHECKOUT...
"""

import re
import sys
import tempfile
import tomllib
from pathlib import Path
from statistics import fmean

from benchmarks.earned_verdicts import INPUTS, Compiler, Trial, measured
from benchmarks.planting import clone_into, commit_with
from phasewatch.core.comparison import Comparison
from phasewatch.report.layout.comparison import headline

COMMENTS = {".py": "# {}", ".ml": "(* {} *)"}
COUNTED_RUN = re.compile(r"^(Counting|Confirming|Trying|Looking for).*(?<!:\d\d)$", re.MULTILINE)
REGRESSIONS = 2


def commented(plant, number):
    comment = COMMENTS.get(Path(plant["file"]).suffix, "/* {} */")
    lines = "\n".join([comment.format("a comment " * number)] * number)
    return {key: plant[key] for key in ("file", "function", "start", "kind")} | {
        "at": "$",
        "add": lines,
    }


def cost_of(compiler, name, base, change, home):
    head, _ = commit_with(compiler.clone, base, change)
    result, _, cpu_s = measured(compiler, Trial(name, base, head), home)
    runs = len(COUNTED_RUN.findall((compiler.output / f"{name}.log").read_text()))
    comparison = Comparison.model_validate(result)
    print(compiler.name, name, f"{runs} runs, {cpu_s} s of CPU: {headline(comparison)}", flush=True)
    return runs, bool(comparison.moved)


def main():
    output, *checkouts = (Path(each).resolve() for each in sys.argv[1:])
    inputs, misses = tomllib.loads(INPUTS.read_text()), 0
    with tempfile.TemporaryDirectory() as folder:
        for checkout in checkouts:
            (own := output / checkout.name).mkdir(parents=True, exist_ok=True)
            clone = clone_into(Path(folder), checkout)
            compiler = Compiler(own.name, clone, checkout / ".phasewatch.toml", own)
            base, plants = inputs[own.name]["commit"], inputs[own.name]["plants"]
            comments = [commented(plant, n) for n, plant in enumerate([plants[0], *plants], 1)]
            changes = {f"comment-{n}": each for n, each in enumerate(comments)}
            changes |= {f"plant-{n}": each for n, each in enumerate(plants[:REGRESSIONS], 1)}
            costs = [cost_of(compiler, n, base, c, output / "home") for n, c in changes.items()]
            real = fmean(runs for runs, _ in costs[-REGRESSIONS:])
            misses += sum(runs > real or moved for runs, moved in costs[1:-REGRESSIONS])
    print(f"Comments that cost more than a regression, or got a mark: {misses}")
    sys.exit(bool(misses))


if __name__ == "__main__":
    main()
