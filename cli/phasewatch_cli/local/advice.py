"""What `doctor` says about a workload that runs, but would give poor verdicts."""

import shlex
import shutil
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path

from phasewatch.report.labels import amount, percent, share
from phasewatch_cli.local.start_up import Evidence
from phasewatch_cli.local.trial_runs import TwoRuns
from phasewatch_workers.measure.engines.interface import Chance
from phasewatch_workers.measure.host.version_managers import is_shim

_NAMES_SEARCHED = 5000
_AGAINST_CHANCE: dict[Chance, str] = {
    "random-numbers": "It draws random numbers, as hash tables do. Give it a fixed seed.",
    "threads": "It runs threads. Keep it to one, with a flag such as `-j1` or in `env`.",
    "clock": "It reads the clock. Turn off its time limits, progress reports and timers.",
    "garbage-collector": "It collects garbage. Give it a heap of a fixed size in `env`.",
}
_EVIDENCE: dict[Evidence, str] = {
    "loader": "are in the dynamic loader and static initialisers",
    "empty-input": "are spent even if its input files are empty",
    "interpreter": "are spent even if its interpreter has nothing to run",
}


def summary(runs: TwoRuns) -> str:
    noise = percent(runs.noise, "count").lstrip("+")
    text = f"{amount(runs.instructions, 'count')} instructions; noise {noise} between two runs"
    if runs.start_up:
        text += f"; start-up {share(_start_up_instructions(runs), runs.instructions)} or more"
    return f"{text}."


def on_noise(runs: TwoRuns) -> list[str]:
    """The finding, then the remedies. Empty if there is nothing to mend."""
    threshold = runs.case.thresholds["instructions"]
    if threshold is None or runs.noise <= threshold:
        return []
    remedies = [_AGAINST_CHANCE[each] for each in runs.first.chances]
    if not runs.case.repeatable:
        remedies.insert(0, "Remove `repeatable = false`, so that its runs get a seed.")
    wide = f"{runs.noise * 300:.2g}" if runs.noise < 0.3 else "100"
    return [
        f"`{runs.case.title}` is noisy: two runs differ by {runs.noise:.3%}, and its threshold is "
        f"{threshold * 100:g}%. Comparisons will need more runs, and may miss a small change.",
        *(
            remedies
            or ["Look for what differs between runs, such as a process id or a file's date."]
        ),
        f"Or give it a larger input, or accept the noise: `thresholds.instructions = {wide}`.",
    ]


def on_start_up(runs: TwoRuns) -> list[str]:
    fixed = _start_up_instructions(runs)
    if runs.start_up is None or fixed * 2 <= runs.instructions:
        return []
    lines = [
        f"`{runs.case.title}` is mostly start-up: {share(fixed, runs.instructions)} of its "
        f"instructions {_EVIDENCE[runs.start_up.evidence]}. That hides changes in the rest.",
        f"Give it a larger input, of {amount(10 * fixed, 'count')} instructions or more.",
        "If start-up is what it is meant to measure, leave it as it is.",
    ]
    for name in dict.fromkeys(shlex.split(line)[0] for line in runs.case.workload.run):
        if (found := shutil.which(name)) and is_shim(Path(found)):
            lines.insert(2, f"`{name}` is a shim, which is counted too. Name the real program.")
    return lines


def on_foreign_code(runs: TwoRuns) -> list[str]:
    if not runs.is_foreign:
        return []
    return [
        f"`{runs.case.title}` runs and reads no file of the revision, so a comparison of it "
        "would be inconclusive.",
        "`{inputs}` holds the base's files on every side, and a relative `cwd` starts there.",
        "Run the compiler as `{compiler}`, or from `{src}`.",
    ]


def on_pattern(glob: str, functions: Iterable[str]) -> Sequence[str]:
    """Advice on a glob that matched nothing. `functions` are those that ran, largest first."""
    by_short_name: dict[str, str] = {}
    for name, _ in zip(functions, range(_NAMES_SEARCHED), strict=False):
        by_short_name.setdefault(_last_part(name), name)
    nearest = get_close_matches(_last_part(glob), by_short_name, n=3, cutoff=0.7)
    return [
        *(f"Did you mean `{by_short_name[each]}`?" for each in nearest),
        "Correct or remove it in `phases`. It must match the whole name, so try `*` around it.",
        "If the function is inlined or stripped, name its caller, or build with symbols.",
        "`phasewatch profile` lists the functions that run most.",
    ]


def _last_part(name: str) -> str:
    plain = name.partition("(")[0].replace("*", "").replace("::", ".").strip(".")
    return plain.rpartition(".")[2]


def _start_up_instructions(runs: TwoRuns) -> int:
    """At most the whole run. The error about an empty input can cost more than a tiny input."""
    return min(runs.start_up.instructions, runs.instructions) if runs.start_up else 0
