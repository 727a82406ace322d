"""Phases from a compiler's own timers: counts when the counter answers its clock, else times."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from phasewatch.core.errors import InputError, MeasurementError
from phasewatch.core.placeholders import expand
from phasewatch.core.results import OTHER_PHASE, Measurement, Number
from phasewatch.core.toolchains import Toolchain
from phasewatch_workers.measure.counted_runs import run_counted, tally_values
from phasewatch_workers.measure.counter import Counter, CountRequest
from phasewatch_workers.measure.runnable import Runnable, Words
from phasewatch_workers.measure.sandbox.process import Streams
from phasewatch_workers.measure.timing import Timing, read_timing
from phasewatch_workers.measure.trees import list_tree
from phasewatch_workers.measure.untrusted import open_untrusted
from phasewatch_workers.measure.workbench import Room

Clock = Literal["instructions", "allocations", "allocated-bytes"]

MAX_TRACE_BYTES = 4 << 30
MAX_PHASES = 10_000
_MAX_NAME_LENGTH = 500
_MAX_RUNS_KEPT = 32
_NS_PER_UNIT = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
# Granularity is set in instructions. An allocation, or a microsecond, is worth about this many.
_INSTRUCTIONS_PER_TICK = {
    "instructions": 1,
    "allocated-bytes": 10,
    "allocations": 1000,
    "wall": 1000,
}


@dataclass
class Traced:
    metric: str
    phases: dict[str, Number] = field(default_factory=dict)
    # Each run's share, for a phase that ran a few times.
    runs: dict[str, list[Number]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def measurements(self, runnable: Runnable, *, cached: bool) -> Iterator[Measurement]:
        for name, value in self.phases.items():
            yield runnable.measurement(
                self.metric,
                [value],
                phase=(name, "timers" if self.metric == "wall" else "trace"),
                runs=self.runs.get(name, ()),
                cached=cached,
            )


def trace_counts(
    runnable: Runnable, timers: Toolchain, counter: Counter, clock: Clock, native_s: float | None
) -> Traced:
    request = CountRequest(
        clock=clock, ns_per_count=timers.ns_per_count, allocators=runnable.phases.allocators
    )
    with runnable.bench.cpu(), runnable.prepared() as room:
        argvs, envs = _tracing(runnable, room, timers, clock)
        counts, streams = run_counted(runnable, room, counter, request, argvs, native_s, envs)
        total = tally_values(counts.total)[clock]
        if not total:
            return Traced(clock)
        timings = _read_reports(room, timers, streams)
    if any(timing.mixed_clocks for timing in timings):
        raise MeasurementError(
            "The compiler's report mixes real time with counts. Set `phases.counted = false`."
        )
    traced = _summed(clock, timings, timers.ns_per_count)
    # What no timer covers: start-up, and writing the report.
    outside = max(0, total - sum(traced.phases.values()))
    traced.phases[OTHER_PHASE] = traced.phases.get(OTHER_PHASE, 0) + outside
    traced.runs.pop(OTHER_PHASE, None)
    return traced


def trace_times(runnable: Runnable, timers: Toolchain) -> Traced:
    with runnable.bench.cpu(alone=True), runnable.prepared() as room:
        argvs, envs = _tracing(runnable, room, timers, "wall")
        streams = [
            room.run("With its timers on, the workload", argv, env=env)[1]
            for argv, env in zip(argvs, envs, strict=True)
        ]
        room.reclaim()
        return _summed("wall", _read_reports(room, timers, streams), _NS_PER_UNIT["s"])


def _tracing(
    runnable: Runnable, room: Room, timers: Toolchain, metric: str
) -> tuple[list[Words], list[dict[str, str]]]:
    room.add_folder("traces")
    traces = room.bench.path("traces")
    granularity = str(timers.granularity // _INSTRUCTIONS_PER_TICK[metric])
    flags, envs = [], []
    for number in range(len(runnable.commands)):
        values = {**room.values, "trace": f"{traces}/{number}.trace", "granularity": granularity}
        flags.append([expand(flag, values) for flag in timers.flags])
        envs.append({name: expand(value, values) for name, value in timers.env.items()})
    argvs = runnable.argvs(room, flags)
    if timers.report == "beside-output" and "{trace_flags}" in runnable.commands[-1]:
        argvs[-1] = _writing_to(f"{traces}/output", argvs[-1])
    return argvs, envs


def _writing_to(output: str, argv: Words) -> Words:
    """The trace lands beside the output, which may be /dev/null or among the user's own files."""
    has_output = any(word.startswith("-o") for word in argv)
    # With several sources and no output, there is no one output to name.
    sources = [word for word in argv[1:] if not word.startswith("-") and os.path.splitext(word)[1]]
    return [*argv, "-o", output] if has_output or len(sources) <= 1 else argv


def _read_reports(room: Room, timers: Toolchain, streams: Sequence[Streams]) -> list[Timing]:
    timings, errors = [], []
    for root, path in _report_files(room, timers, streams):
        name = f"The compiler's {timers.report}" if root == room.folder else f"`{path}`"
        try:
            with open_untrusted(root, path, MAX_TRACE_BYTES) as file:
                timings.append(
                    read_timing(
                        file,
                        name=name,
                        format=timers.format,
                        fold=timers.fold if timers.folds else None,
                        pattern=timers.pattern,
                        unit=timers.unit,
                    )
                )
        except InputError as error:
            errors.append(error)
    # Of several commands, some may print no report. A file that is there must be whole.
    is_stream = timers.report in ("stdout", "stderr")
    if timings and (is_stream or not errors):
        return timings
    cause = str(errors[0]) if errors else "The compiler wrote no trace."
    raise MeasurementError(
        f"There are no phases. {cause} Check that the toolchain `{timers.name}` fits the compiler.",
        streams[-1].tail(),
    )


def _report_files(
    room: Room, timers: Toolchain, streams: Sequence[Streams]
) -> Iterator[tuple[Path, str]]:
    if timers.report in ("stdout", "stderr"):
        yield from ((room.folder, getattr(each, timers.report).name) for each in streams)
        return
    for name in ("traces", "out", "tmp") if timers.report == "beside-output" else ("traces",):
        root = room.folder / name
        for path in list_tree(root):
            if (timers.report == "trace" and not (root / path).is_dir()) or (
                path.endswith(".json") and (name == "traces" or _starts_a_trace(root, path))
            ):
                yield root, path


def _starts_a_trace(root: Path, path: str) -> bool:
    try:
        with open_untrusted(root, path, MAX_TRACE_BYTES) as file:
            return b'"traceEvents"' in file.read(200)
    except MeasurementError:
        return False


def _summed(metric: str, timings: Sequence[Timing], ns_per_result: int) -> Traced:
    traced = Traced(metric)
    for timing in timings:

        def converted(value: float, ns_per_unit: int = _NS_PER_UNIT[timing.unit]) -> Number:
            result = value * ns_per_unit / ns_per_result
            return result if metric == "wall" else round(result)

        traced.warnings += timing.warnings
        for full_name, phase in timing.phases.items():
            name = full_name[:_MAX_NAME_LENGTH] or "(unnamed)"
            traced.phases[name] = traced.phases.get(name, 0) + converted(phase.self_time)
            # Padding keeps a list that is known to be incomplete from passing for the whole.
            each = phase.each or [0] * (_MAX_RUNS_KEPT + 1)
            runs = [*traced.runs.get(name, []), *map(converted, each)]
            traced.runs[name] = runs[: _MAX_RUNS_KEPT + 1]
    if len(traced.phases) > MAX_PHASES:
        for name in sorted(traced.phases, key=traced.phases.__getitem__)[:-MAX_PHASES]:
            traced.phases[OTHER_PHASE] = traced.phases.pop(name) + traced.phases.get(OTHER_PHASE, 0)
        traced.warnings.append(
            f"Beyond the {MAX_PHASES:,} largest, phases went to `{OTHER_PHASE}`."
        )
    traced.runs = {
        name: runs
        for name, runs in traced.runs.items()
        if name in traced.phases and 1 < len(runs) <= _MAX_RUNS_KEPT
    }
    return traced
