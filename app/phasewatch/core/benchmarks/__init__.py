"""What a head has done to the project's own benchmarks."""

from collections.abc import Iterator
from typing import Literal

from phasewatch.core.records import Record, Text
from phasewatch.core.results import RevisionResult


class BenchmarkChange(Record):
    workload: Text
    change: Literal["edited", "added", "removed"]


def benchmark_changes(base: RevisionResult, head: RevisionResult) -> Iterator[BenchmarkChange]:
    """A suite that one side could not list has a failure instead."""
    suites = [{(each.suite, each.variant) for each in side.benchmarks} for side in (base, head)]
    before, after = (
        {
            each.workload: each.digest
            for each in side.benchmarks
            if all((each.suite, each.variant) in own for own in suites)
        }
        for side in (base, head)
    )
    for name in {**before, **after}:
        if name not in before or name not in after:
            yield BenchmarkChange(workload=name, change="added" if name in after else "removed")
        elif before[name] != after[name]:
            yield BenchmarkChange(workload=name, change="edited")
