"""Plants slowdowns in real compilers, and asks whether the first guilty path names each one.

You supply the checkouts, each with a .phasewatch.toml that builds it with debug information. They
are cloned, and never changed. inputs/slowdowns.toml has the slowdowns, by the checkout's name.
Run from the repository's root: .venv/bin/python -m benchmarks.guilty_calls CHECKOUT...
"""

import argparse
import tempfile
import tomllib
from pathlib import Path

from benchmarks.planting import clone_into, commit_with
from phasewatch.core.call_analysis.names import last_word
from phasewatch.core.comparison import compare
from phasewatch.core.config.file import parse_config
from phasewatch.core.profiles import without_parameters
from phasewatch_workers.measure.git.repository import Commit, Repository
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.retries import measure

SLOWDOWNS = Path(__file__).parent / "inputs/slowdowns.toml"


def outcome(comparison, slowdown, line):
    if comparison.failures:
        return f"failed: {comparison.failures[0].message}", "", ""
    total = next(r for r in comparison.rows if r.metric == "instructions" and r.phase is None)
    paths = comparison.workloads[0].paths
    if not paths:
        return "no path", f"{total.change:+.1%}", ""
    first = paths[0]
    names = [last_word(without_parameters(name).removesuffix(" const")) for name in first.path]
    changed = names[first.path.index(first.changed)]
    if changed == slowdown["function"]:
        verdict = "named"
    elif last_word(first.edit or "") == slowdown["function"]:
        verdict = "as the nearest edit"
    elif (first.file, first.line) == (slowdown["file"], line):
        verdict = "by its line"
    else:
        verdict = "only on the path" if slowdown["function"] in names else "missed"
    blamed = " > ".join(names[first.path.index(first.changed) :])
    return verdict, f"{total.change:+.1%}", f"{blamed} ({first.cause}, {first.share:.0%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--home", type=Path, help="keeps the builds for another run")
    options = parser.parse_args()
    slowdowns, verdicts = tomllib.loads(SLOWDOWNS.read_text()), []
    print("| Compiler | Slowdown | In | Found | Change | First path ends |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        machine = Machine.own(options.home or Path(scratch) / "home")
        for checkout in (each.resolve() for each in options.checkouts):
            clone = clone_into(Path(scratch), checkout)
            config = parse_config((checkout / ".phasewatch.toml").read_bytes())
            repository, _ = Repository.containing(clone)
            base = Commit(repository, repository.resolve("origin/HEAD"), trusted=True)
            for slowdown in slowdowns[checkout.name]:
                sha, line = commit_with(clone, "origin/HEAD", slowdown)
                sides = measure(config, [base, Commit(repository, sha)], machine)
                cells = outcome(compare(*sides), slowdown, line)
                verdicts.append(cells[0])
                about = checkout.name, slowdown["kind"], f"`{slowdown['function']}`"
                print(f"| {' | '.join([*about, *cells])} |", flush=True)
    print(", ".join(f"{verdicts.count(each)} {each}" for each in dict.fromkeys(verdicts)))


if __name__ == "__main__":
    main()
