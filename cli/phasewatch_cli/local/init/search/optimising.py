"""Finds the flags that turn a compiler's optimiser on, since it would otherwise never run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from phasewatch_cli.local.init.search.documented import optimising_flags
from phasewatch_cli.local.init.search.reach import ReachMeter
from phasewatch_cli.local.init.search.runner import Attempt, CallShape, compiles
from phasewatch_cli.local.init.search.workloads import FoundWorkload

_LEVELS = ("-O2", "-O 2", "-O1", "-O")
_IS_LEVEL = re.compile(r"-O\w?")
_FILES_TRIED = 2
# A flag that is only parsed runs a few more functions too.
_MORE_REACH = 1.05


def optimised(found: FoundWorkload, texts: str, meter: ReachMeter) -> FoundWorkload:
    """Adds each flag that changes the output, or that `texts` tell of and runs more functions."""
    told = optimising_flags(texts)
    has_level = any(map(_IS_LEVEL.fullmatch, found.shape.run.split()))
    others = [each for each in told if not _IS_LEVEL.fullmatch(each)]
    kinds = [_LEVELS] * (not has_level) + [
        (e, f"{e}=2", f"{e} 2") for e in others if e not in found.shape.run.split()
    ]
    runs = found.runs[:_FILES_TRIED]
    repeats = all(found.runner.run(found.shape, each.file).result == each.result for each in runs)
    for spellings in kinds:
        is_told = spellings is not _LEVELS or len(others) < len(told)
        found = _with_one_of(spellings, found, meter if is_told else None, repeats) or found
    return found


def _with_one_of(
    spellings: Sequence[str], found: FoundWorkload, meter: ReachMeter | None, repeats: bool
) -> FoundWorkload | None:
    accepted = []
    for shape, before, after in _accepted(spellings, found):
        if repeats and after.result != before.result and found.runner.reads(shape, after):
            return replace(found, shape=shape, runs=[after])
        accepted.append((shape, after))
    if meter and accepted:
        shape, after = accepted[0]
        meter.probe([(found.shape, after.file), (shape, after.file)], share=0.3)
        old, new = (meter.known(each, after.file) for each in (found.shape, shape))
        if old and len(new) > _MORE_REACH * len(old):
            return replace(found, shape=shape, runs=[after])
    return None


def _accepted(
    spellings: Sequence[str], found: FoundWorkload
) -> Iterator[tuple[CallShape, Attempt, Attempt]]:
    """Each call with such a flag that still compiles, with the runs without it and with it."""
    for flags in spellings:
        # Last, it cannot take the file for its value. But some compilers want their options first.
        last = replace(found.shape, run=f"{found.shape.run} {flags}".strip())
        for shape in dict.fromkeys([last, found.shape.adding(flags)]):
            for before in found.runs[:_FILES_TRIED]:
                after = found.runner.run(shape, before.file)
                if compiles(after) and after.written.keys() == before.written.keys():
                    yield shape, before, after
