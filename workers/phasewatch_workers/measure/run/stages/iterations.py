"""Choosing how many iterations a benchmark runs, where its harness lets us.

In one short iteration, most of the work is that of a cold start, such as growing the stack.
"""

from collections.abc import Sequence
from dataclasses import replace

from phasewatch_workers.measure.run.job import by_case
from phasewatch_workers.measure.run.requests import Done, Stage, outcomes_of, together
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.run.stages.first_counts import count_run

# For an iteration of fewer instructions than so many. Few levels keep a series steady.
_ITERATIONS = {2_000_000: 100, 30_000_000: 10}


def with_iterations(runnables: Sequence[Runnable]) -> Stage[list[Runnable]]:
    return together(map(_as_the_base_needs, by_case(runnables)))


def _as_the_base_needs(sides: Sequence[Runnable]) -> Stage[Sequence[Runnable]]:
    base = sides[0]
    if not (base.case.harness and base.case.harness.takes_iterations):
        return sides
    trial = replace(base, metrics=["instructions"])
    [done] = yield from outcomes_of([count_run(f"Trying {base.case.title}", trial)])
    # A failure shows again in the count that follows.
    cost = done.value.counts.total.instructions if isinstance(done, Done) else max(_ITERATIONS)
    times = next((n for below, n in _ITERATIONS.items() if cost < below), 1)
    return [replace(each, iterations=times) for each in sides]
