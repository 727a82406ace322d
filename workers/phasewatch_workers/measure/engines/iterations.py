"""The counts of one iteration, for a benchmark that ran several."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from phasewatch.core.config.harnesses import Harness
from phasewatch_workers.measure.engines.interface import Counts, RecordedCalls, Tally
from phasewatch_workers.measure.sandbox.process import Streams

Key = TypeVar("Key")

_MAX_OUTPUT_BYTES = 16 << 20


def iterations_done(harness: Harness, streams: Streams) -> int | None:
    if harness.iterations_done is None:
        return None
    found = re.findall(harness.iterations_done, streams.printed(_MAX_OUTPUT_BYTES))
    return int(found[-1][:18]) if found else None


def per_iteration(counts: Counts, times: int) -> Counts:
    if times <= 1:
        return counts
    return replace(
        counts,
        total=_tally(counts.total, times),
        phases={name: _tally(each, times) for name, each in counts.phases.items()},
        functions=_each(counts.functions, times),
        large_blocks=_each(counts.large_blocks, times),
        calls=counts.calls and _calls(counts.calls, times),
    )


def _all(counts: Sequence[int], times: int) -> list[int]:
    return [round(count / times) for count in counts]


def _each(counts: Mapping[Key, int], times: int) -> dict[Key, int]:
    return {key: share for key, count in counts.items() if (share := round(count / times))}


def _columns(costs: Mapping[str, Sequence[int]], times: int) -> dict[str, list[int]]:
    return {name: _all(own, 1 if name == "peak-heap" else times) for name, own in costs.items()}


def _tally(tally: Tally, times: int) -> Tally:
    sums = {name: n for name, n in vars(tally).items() if name != "peak_heap_bytes"}
    shares: dict[str, Any] = {k: round(n / times) for k, n in sums.items() if isinstance(n, int)}
    if work := tally.runtime:
        parts = {name: round(n / times) for name, n in work if isinstance(n, int)}
        shares["runtime"] = work.model_copy(update=parts | {"largest": _each(work.largest, times)})
    return replace(tally, **shares)


def _calls(calls: RecordedCalls, times: int) -> RecordedCalls:
    tree, graph = calls.tree, calls.graph
    of_tree = {"costs": _columns(tree.costs, times), "calls": _all(tree.calls, times)}
    of_graph: dict[str, object] = {
        **{name: _columns(getattr(graph, name), times) for name in ("own", "costs")},
        **{name: _all(getattr(graph, name), times) for name in ("calls", "outer_calls")},
    }
    code = {
        program: [
            each._replace(runs=runs, called_instructions=called)
            for each in stretches
            for runs, called in [_all([each.runs, each.called_instructions], times)]
        ]
        for program, stretches in calls.code.items()
    }
    return RecordedCalls(tree.model_copy(update=of_tree), graph.model_copy(update=of_graph), code)
