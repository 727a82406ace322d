"""Timing a case further where the clock contradicts the counts, and finding out why it does."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import median

from phasewatch.core.calls.findings import ClockCause
from phasewatch.core.clock.causes import cause_in_misses, cause_outside
from phasewatch.core.clock.objections import TIMES, Prediction, is_far, objection, predicted_ratios
from phasewatch.core.records import grouped
from phasewatch.core.results import Objection
from phasewatch.frozen import frozen
from phasewatch_workers.measure.engines.interface import Counts
from phasewatch_workers.measure.host.machine import CORES
from phasewatch_workers.measure.run.counted_runs import simulate
from phasewatch_workers.measure.run.job import JobContext, Result, working
from phasewatch_workers.measure.run.requests import (
    Done,
    Load,
    RunRequest,
    Stage,
    counted_run,
    outcomes_of,
    value_of,
)
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.run.stages.first_counts import Samples
from phasewatch_workers.measure.run.stages.native_runs import NativeRuns, in_rounds, judges_times

_MAX_ROUNDS = 60
# For a batch. Each case gets one round whatever it costs.
_BUDGET_S = 600
# In one job. The simulator takes about five seconds for a billion instructions.
_MAX_SIMULATED_CASES, _MAX_SIMULATED_INSTRUCTIONS = 2, 10**10
# Their code is generated, so the simulator could name none of it.
_JITS = frozenset({"JVM", "Node"})

_Counted = Mapping[tuple[object, ...], Samples]


@frozen(eq=False)
class ClockFinding(Result):
    cause: ClockCause
    was_simulated: bool = False
    lasts = True


def hear_the_clock(
    job: JobContext, results: Sequence[Result], earlier: Sequence[Result]
) -> Stage[list[Result]]:
    """The same results, but with further native runs and a cause where the clock objects."""
    counted = {_key_of(each.runnable): each for each in working(results, Samples)}
    native, found = working(results, NativeRuns), list[Result]()
    replaced, deadline = dict[Result, Result](), time.monotonic() + _BUDGET_S
    for base, *heads in grouped(native, lambda each: _key_of(each.runnable)[1:]).values():
        if not (base.runnable.side.is_base and (suspects := dict(_suspects(base, heads, counted)))):
            continue
        perform = partial(_settle, base, suspects, deadline)
        step = f"Timing {base.runnable.case.title} again"
        settled = yield from value_of(RunRequest(perform, step, Load.ALONE))
        for old, new in zip([base, *suspects], settled, strict=True):
            if isinstance(new, NativeRuns):
                replaced[old] = new
            else:
                found.append(new)
        for head in working(settled[1:], NativeRuns):
            if "holds" in head.objections.values() and isinstance(settled[0], NativeRuns):
                found += yield from _cause(settled[0], head, counted, [*earlier, *found])
    return [*(replaced.get(each, each) for each in results), *found]


def _key_of(runnable: Runnable) -> tuple[object, ...]:
    return runnable.side, runnable.case.title, runnable.subject


def _suspects(
    base: NativeRuns, heads: Sequence[NativeRuns], counted: _Counted
) -> Iterator[tuple[NativeRuns, dict[str, Prediction]]]:
    """The heads whose times are far from the counts, each with what those predict."""
    runnable = base.runnable
    for head in heads:
        sides = [counted.get(_key_of(each.runnable)) for each in (base, head)]
        totals = [{m.metric: m for m in s.totals} for s in sides if s and not s.is_foreign]
        # The very same files can differ only by the machine's doing.
        if len(totals) < 2 or (runnable.digest and runnable.digest == head.runnable.digest):
            continue
        ratios = predicted_ratios(totals[0], totals[1], min(runnable.case.cores or CORES, CORES))
        timed = {name: ratios[name] for name in ratios if name in runnable.metrics}
        if any(is_far(min(base.samples[n]), min(head.samples[n]), r) for n, r in timed.items()):
            yield head, timed


def _settle(
    base: NativeRuns, suspects: Mapping[NativeRuns, Mapping[str, Prediction]], deadline: float
) -> list[Result]:
    """The runs that raised the suspicion are no evidence for it, unless they are judged anyway."""

    def objections(sides: Sequence[Result]) -> Iterator[dict[str, Objection]]:
        for head, ratios in zip(sides[1:], suspects.values(), strict=True):
            if not (isinstance(first := sides[0], NativeRuns) and isinstance(head, NativeRuns)):
                yield {}
                continue
            found = {n: objection(first.samples[n], head.samples[n], ratios[n]) for n in ratios}
            yield {name: each for name, each in found.items() if each}

    def is_enough(sides: Sequence[Result], rounds: int, _elapsed_s: float) -> bool:
        is_open = any("open" in each.values() for each in objections(sides))
        return not is_open or rounds >= _MAX_ROUNDS or time.monotonic() > deadline

    start = [base, *suspects]
    if not judges_times(base.runnable.case):
        start = [each.without((*TIMES, "kernel")) for each in start]
    sides = in_rounds(start, is_enough, alone=True)
    heads = (
        replace(head, objections=found) if isinstance(head, NativeRuns) else head
        for head, found in zip(sides[1:], objections(sides), strict=True)
    )
    return [sides[0], *heads]


def _cause(
    base: NativeRuns, head: NativeRuns, counted: _Counted, earlier: Sequence[Result]
) -> Stage[list[Result]]:
    counts = [counted[_key_of(each.runnable)].first.counts for each in (base, head)]
    pairs = _paired(*({n: median(each) for n, each in s.samples.items()} for s in (base, head)))
    pairs |= _paired(*({"system-calls": each.total.system_calls or 0} for each in counts))
    metric = next(name for name in TIMES if head.objections.get(name) == "holds")
    about = {"subject": head.runnable.subject.value}
    if cause := cause_outside(metric, pairs):
        return [ClockFinding(head.runnable, cause.model_copy(update=about))]
    used = sum(each.was_simulated for each in earlier if isinstance(each, ClockFinding))
    longest = max(each.total.instructions for each in counts)
    is_affordable = used < _MAX_SIMULATED_CASES and longest < _MAX_SIMULATED_INSTRUCTIONS
    runs = [
        counted_run(f"Simulating {each.title}", each, "misses", Counts, partial(simulate, each))
        for each in (base.runnable, head.runnable)
        if is_affordable and _JITS.isdisjoint(counts[0].runtimes)
    ]
    simulated = [each.value for each in (yield from outcomes_of(runs)) if isinstance(each, Done)]
    cause = ClockCause.of("unknown", 0, 0)
    if len(simulated) == 2:
        before, after = (each.stalls for each in simulated)
        cause = cause_in_misses(
            pairs[metric][1] > pairs[metric][0],
            _paired(*(each.total.more for each in simulated)),
            _paired(*({n: sum(own.values()) for n, own in s.items()} for s in (before, after))),
            {name: _paired(before[name], after[name]) for name in before},
        )
    return [ClockFinding(head.runnable, cause.model_copy(update=about), bool(runs))]


def _paired(base: Mapping[str, float], head: Mapping[str, float]) -> dict[str, tuple[float, float]]:
    return {name: (base.get(name, 0), head.get(name, 0)) for name in {**base, **head}}
