"""The log that Binaryen's tools print under BINARYEN_PASS_DEBUG."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from phasewatch_workers.measure.phases import model
from phasewatch_workers.measure.phases.lines import NUMBER, Lines, squeezed
from phasewatch_workers.measure.phases.tally import ZERO, PhaseTally, plain

_PREFIX = "[PassRunner]"
MARKER = re.compile(r"\[PassRunner\] running (?:nested )?passes|\[PassRunner\] running pass:")

_RUNNER_STARTS = re.compile(r"running (nested )?passes")
_RUNNER_ENDS = re.compile(rf"(?:nested )?passes took ({NUMBER}) seconds")
_PASS_STARTS = re.compile(r"running pass: ?(.*?) ?\.\.\. ?(.*)")
_PASS_ENDS = re.compile(rf"({NUMBER}) seconds\.")


@dataclass
class _Runner:
    is_top_level: bool
    running_pass: str | None = None


def read(lines: Lines, fold: model.PhaseOf) -> model.Timing:
    tally = PhaseTally(fold)
    runners: list[_Runner] = []
    sequence = []
    total, top_level_count, nested_count = ZERO, 0, 0
    # A pass's line stays open while it runs, so other runners' lines begin in the middle of it.
    for piece in (squeezed(piece) for line in lines for piece in line.split(_PREFIX)):
        if found := _RUNNER_STARTS.match(piece):
            if len(runners) == model.MAX_NESTING:
                raise model.too_deep()
            runners.append(_Runner(is_top_level=not runners and not found[1]))
            top_level_count += runners[-1].is_top_level
            nested_count += not runners[-1].is_top_level
            continue
        if found := _RUNNER_ENDS.match(piece):
            if _between_passes(runners).is_top_level:
                total += Decimal(found[1])
            runners.pop()
            continue
        if found := _PASS_STARTS.match(piece):
            _between_passes(runners).running_pass, piece = found.groups()
        if runners and runners[-1].running_pass is not None and (found := _PASS_ENDS.match(piece)):
            if runners[-1].is_top_level:
                name = runners[-1].running_pass or "(unnamed)"
                tally.add(name, Decimal(found[1]))
                sequence.append((fold(name), float(found[1])))
            runners[-1].running_pass = None
    if runners:
        raise model.truncated('it does not end with "passes took"')
    details = {"top_level_runners": top_level_count, "nested_runners": nested_count}
    timing = model.Timing("binaryen-pass-debug", "s", plain(total), tally.phases(), details=details)
    return replace(timing, sequence=tuple(sequence))


def _between_passes(runners: list[_Runner]) -> _Runner:
    if not runners:
        raise model.truncated('a "running passes" line is missing')
    if runners[-1].running_pass is not None:
        raise model.truncated("a pass has no time")
    return runners[-1]
