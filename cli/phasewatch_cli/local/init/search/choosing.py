"""Chooses the files to measure: the project's benchmarks, and what runs most of the compiler."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import PurePosixPath
from statistics import median

from phasewatch_cli.local.init.reading.samples import is_benchmark, is_example, samples_like
from phasewatch_cli.local.init.search.reach import Functions, ReachMeter
from phasewatch_cli.local.init.search.runner import Attempt, compiles
from phasewatch_cli.local.init.search.workloads import (
    KEPT,
    LONG_S,
    SMALL_BYTES,
    FoundWorkload,
    spread,
)

_PATIENCE_S, _TIMEOUT_S = 30, 5
_OF_EACH_KIND, _LARGE_PROBED, _SMALL_PROBED = 24, 8, 48
# Beyond the start. That is about a minute for each count.
_AMPLE_S = 0.7
# A short file may keep an interpreter busy. A second of that weighs as much as this much source.
_BYTES_IN_A_SECOND, _NOISE_S = 1 << 20, 0.02
# An example is a real program, and a test often only a list of oddities.
_WEIGHT_OF_AN_EXAMPLE = 4
# Small files make one workload, as far as it can be counted in this time.
_LEAST_TOGETHER, _MOST_TOGETHER, _COUNTING_S = 3, 24, 40
# Beside large files, they must add this share of functions.
_WORTHWHILE = 0.15
# A count takes about this many times as long as a native run, and this long to start.
_SLOWDOWN, _COUNTER_START_S = 100, 0.5


def farthest_reaching(ways: Sequence[FoundWorkload], meter: ReachMeter) -> FoundWorkload:
    """The first, unless an equally good one runs far more, as it does beside `-E`."""
    rivals = [each for each in ways if each.shape.may_run == ways[0].shape.may_run]
    if len({each.shape for each in rivals}) == 1:
        return ways[0]
    meter.probe([(each.shape, each.files[0]) for each in rivals], share=0.3)
    reached = [len(meter.known(each.shape, each.files[0])) for each in rivals]
    is_clear = reached[0] and max(reached) > (1 + _WORTHWHILE) * reached[0]
    return rivals[reached.index(max(reached))] if is_clear else ways[0]


class FileChoice:
    def __init__(self, found: FoundWorkload, sizes: Mapping[str, int], meter: ReachMeter) -> None:
        self._found, self._shape, self._sizes, self._meter = found, found.shape, sizes, meter
        self._runs = self._compiling()
        self._start_s = min(each.cpu_s for each in self._runs)

    def best(self) -> FoundWorkload:
        runs = sorted(self._runs, key=self._worth, reverse=True)
        large = self._large(runs)
        self._probe(large[:_LARGE_PROBED], share=0.6)
        alone = self._covering(large[:_LARGE_PROBED], KEPT, frozenset(), fills_up=True)
        self._probe(alone)
        together = self._together([each for each in runs if each not in alone], alone)
        chosen = [*alone, *together] or self._covering(runs, KEPT, frozenset(), fills_up=True)
        return replace(self._found, runs=chosen, together=len(together))

    def _compiling(self) -> list[Attempt]:
        """The quick runs among a sample of each kind of file, or else the quickest."""
        files = samples_like(self._found.files[0], self._sizes)
        benchmarks = list(filter(is_benchmark, files))[:_OF_EACH_KIND]
        examples = list(filter(is_example, files))[:_OF_EACH_KIND]
        turns = zip_longest(
            benchmarks, examples, files[:_OF_EACH_KIND], spread(files, _OF_EACH_KIND)
        )
        runs = {each.file: each for each in self._found.runs}
        calls = [(self._shape, e) for e in dict.fromkeys(chain(*turns)) if e and e not in runs]
        deadline = time.monotonic() + _PATIENCE_S
        for done in replace(self._found.runner, timeout_s=_TIMEOUT_S).run_all(calls):
            runs[done.file] = done
            if time.monotonic() > deadline:
                break
        good = sorted(filter(compiles, runs.values()), key=lambda each: each.file)
        return [e for e in good if e.cpu_s < LONG_S] or [min(good, key=lambda each: each.cpu_s)]

    def _work(self, run: Attempt) -> float:
        """In bytes of source."""
        busy_s = max(0, run.cpu_s - 1.5 * self._start_s - _NOISE_S)
        return self._sizes[run.file] + busy_s * _BYTES_IN_A_SECOND

    def _worth(self, run: Attempt) -> tuple[bool, float]:
        weight = _WEIGHT_OF_AN_EXAMPLE if is_example(run.file) else 1
        return is_benchmark(run.file), weight * self._work(run)

    def _large(self, runs: Sequence[Attempt]) -> list[Attempt]:
        """Those that can each be a workload. Where there are benchmarks, no others."""
        large = [each for each in runs if self._work(each) >= SMALL_BYTES]
        large = [each for each in large if is_benchmark(each.file)] or large
        large = [each for each in large if each.cpu_s < self._start_s + _AMPLE_S] or large[-1:]
        # A small test beside a large one would add little but another start.
        least = self._work(large[0]) / 20 if large else 0
        return [each for each in large if is_benchmark(each.file) or self._work(each) >= least]

    def _together(self, runs: Sequence[Attempt], alone: Sequence[Attempt]) -> list[Attempt]:
        # Their outputs go by their stems, and each command would get the same standard input.
        stems = {PurePosixPath(each.file).stem: each for each in reversed(runs)}
        runs = [e for e in runs if stems[PurePosixPath(e.file).stem] is e]
        runs = [each for each in runs if each.cpu_s < 2 * self._start_s + _NOISE_S]
        if len(runs) < _LEAST_TOGETHER or self._shape.stdin:
            return []
        each_s = _COUNTER_START_S + _SLOWDOWN * median(each.cpu_s for each in runs)
        if (most := min(_MOST_TOGETHER, int(_COUNTING_S / each_s))) < _LEAST_TOGETHER:
            return []
        self._probe(runs[:_SMALL_PROBED])
        before = self._reached(alone)
        chosen = self._covering(runs, most, before, fills_up=not alone)
        # However small, they are what the project itself measures.
        if not any(is_benchmark(each.file) for each in alone):
            chosen = [*(each for each in runs if is_benchmark(each.file)), *chosen]
            chosen = list({each.file: each for each in chosen}.values())[:most]
        adds_enough = len(self._reached(chosen) - before) > _WORTHWHILE * len(before)
        is_wanted = not alone or (before and adds_enough)
        return chosen if is_wanted and len(chosen) >= _LEAST_TOGETHER else []

    def _probe(self, runs: Sequence[Attempt], share: float = 1) -> None:
        self._meter.probe([(self._shape, each.file) for each in runs], share)

    def _reached(self, runs: Sequence[Attempt]) -> Functions:
        return reached_by(replace(self._found, runs=runs), self._meter)

    def _covering(
        self, runs: Sequence[Attempt], most: int, before: Functions, *, fills_up: bool
    ) -> list[Attempt]:
        """Takes in turn the run that adds the most functions. Among equals, that is the first."""
        left, chosen = list(runs), list[Attempt]()
        while left and len(chosen) < most:
            gains = [len(self._reached([each]) - before) for each in left]
            if not (max(gains) or fills_up):
                break
            chosen.append(left.pop(gains.index(max(gains))))
            before |= self._reached(chosen[-1:])
        return chosen


def reached_by(choice: FoundWorkload, meter: ReachMeter) -> Functions:
    return frozenset().union(*(meter.known(choice.shape, file) for file in choice.files))


def reach_of(choice: FoundWorkload, meter: ReachMeter) -> str | None:
    """How much of the compiler it runs, as a sentence. None if the counter cannot tell."""
    meter.probe([(choice.shape, file) for file in choice.files])
    if not (reached := len(reached_by(choice, meter))):
        return None
    is_whole = all(meter.known(choice.shape, file) for file in choice.files)
    amount = f"{'' if is_whole else 'at least '}{reached:,} of the compiler's {meter.total:,}"
    return (
        f"This runs {amount} functions ({100 * reached // meter.total}%). "
        "A slowdown in the others goes unseen until a workload reaches them."
    )
