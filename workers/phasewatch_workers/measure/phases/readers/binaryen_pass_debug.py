"""The log that Binaryen's tools print under BINARYEN_PASS_DEBUG or --debug."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from phasewatch_workers.measure.phases import model
from phasewatch_workers.measure.phases.lines import NUMBER, Lines, squeezed
from phasewatch_workers.measure.phases.tally import ZERO, PhaseTally, plain

_MAX_RUNS = 1_000_000
_PREFIX = "[PassRunner]"
MARKER = re.compile(r"\[PassRunner\] running (?:nested )?passes|\[PassRunner\] running pass:")

_RUNNER_STARTS = re.compile(r"running (nested )?passes(?! on function)")
_RUNNER_ENDS = re.compile(rf"(?:nested )?passes took ({NUMBER}) seconds")
_PASS_STARTS = re.compile(r"running pass: ?(.*?) ?\.\.\. ?(.*)")
_PASS_ENDS = re.compile(rf"({NUMBER}) seconds\.")


@dataclass
class _Run:
    """One run of one pass."""

    # Empty where it has no row of its own.
    phase: str
    number: int
    seconds: Decimal = ZERO
    # The time of the rows inside it, and how many runs it holds, with a row or without.
    seconds_inside: Decimal = ZERO
    runs_inside: int = 0


@dataclass
class _Runner:
    is_top_level: bool
    running_pass: _Run | None = None


def read(lines: Lines, fold: model.PhaseOf, by_pass: bool = False) -> model.Timing:
    """With `by_pass`, the passes that a top-level pass runs have rows of their own."""
    tally = PhaseTally(fold)
    runners: list[_Runner] = []
    runs: list[_Run] = []
    total, top_level_count, nested_count = ZERO, 0, 0
    # A pass's line stays open while it runs, so other runners' lines begin in the middle of it.
    pieces = (pair for line in lines for pair in enumerate(map(squeezed, line.split(_PREFIX))))
    for prefixes, piece in pieces:
        # Under --debug the tool itself says "running passes" too, and a pass may say anything.
        if prefixes and (found := _RUNNER_STARTS.match(piece)):
            if len(runners) == model.MAX_NESTING:
                raise model.too_deep()
            runners.append(_Runner(is_top_level=not runners and not found[1]))
            top_level_count += runners[-1].is_top_level
            nested_count += not runners[-1].is_top_level
            continue
        if prefixes and (found := _RUNNER_ENDS.match(piece)):
            if _between_passes(runners).is_top_level:
                total += Decimal(found[1])
            runners.pop()
            continue
        if prefixes and (found := _PASS_STARTS.match(piece)):
            name, piece = found.groups()
            runner = _between_passes(runners)
            if len(runs) == _MAX_RUNS:
                raise model.Unreadable(f"is past the limit of {_MAX_RUNS:,} runs of passes.")
            runner.running_pass = _Run(_phase_of(name, runners, by_pass), len(runs))
            runs.append(runner.running_pass)
        if runners and (run := runners[-1].running_pass) and (found := _PASS_ENDS.match(piece)):
            runners[-1].running_pass = None
            run.seconds, run.runs_inside = Decimal(found[1]), len(runs) - run.number - 1
            if run.phase:
                _record(run, runners, tally)
    if runners:
        raise model.truncated('it does not end with "passes took"')
    details = {"top_level_runners": top_level_count, "nested_runners": nested_count}
    timing = model.Timing("binaryen-pass-debug", "s", plain(total), tally.phases(), details=details)
    runs = runs if by_pass else [each for each in runs if each.phase]
    return replace(
        timing,
        sequence=tuple((each.phase and fold(each.phase), float(each.seconds)) for each in runs),
        runs_inside=tuple(each.runs_inside for each in runs) if by_pass else (),
    )


def _phase_of(name: str, runners: list[_Runner], by_pass: bool) -> str:
    if runners[-1].is_top_level:
        return name or "(unnamed)"
    # One without a name is a step of the pass around it. Between passes, the runner is at work.
    outer = runners[0].running_pass
    return f"{outer.phase} > {name}" if by_pass and name and outer and outer.phase else ""


def _record(run: _Run, runners: list[_Runner], tally: PhaseTally) -> None:
    around = [each.running_pass for each in runners if each.running_pass]
    parent = next((each for each in reversed(around) if each.phase), None)
    if parent:
        parent.seconds_inside += run.seconds
    own = run.seconds - run.seconds_inside if run.seconds_inside else run.seconds
    tally.add(run.phase, own, parent=parent.phase if parent else None)


def _between_passes(runners: list[_Runner]) -> _Runner:
    if not runners:
        raise model.truncated('a "running passes" line is missing')
    if runners[-1].running_pass is not None:
        raise model.truncated("a pass has no time")
    return runners[-1]
