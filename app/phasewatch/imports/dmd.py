"""The result files of DMD's perf workflow: one for each measured commit."""

from collections.abc import Iterator
from typing import Any

from phasewatch.core.metrics import metric_named
from phasewatch.core.records import Number
from phasewatch.core.results import Measurement, Subject
from phasewatch.imports import records

# By the end of DMD's name for a metric: ours, its subject, and the factor to our unit.
_ENDINGS: dict[str, tuple[str, Subject, Number]] = {
    "_instr": ("instructions", Subject.COMPILER, 1),
    "_max_rss": ("peak-rss", Subject.COMPILER, 1024),
    "_binary_size": ("size", Subject.OUTPUT, 1),
    "_wall": ("wall", Subject.COMPILER, 0.001),
}
# DMD's perfrunner takes these workloads' memory and traces with the flags of their counted compile.
# Only hello's binary is of another run, which also links.
_SAME_RUN = {"hello": "compile_hello_debug", "phobos": "compile_phobos", "vibed": "compile_vibed"}
_JOINED_METRICS = ("peak-rss", "wall")
# No run of its own: the whole compile less one without code generation.
_DERIVED_FROM = {"compile_phobos_codegen": "compile_phobos"}
_MAX_PUSH_SIZE = 1000
_COMPILER_SIZE = "dmd_binary_size"


class _Trace(records.Shape):
    phases: dict[records.Caption, records.Value] = {}
    total_us: records.Value


class _Push(records.Shape):
    before: records.RevisionId | None = None
    commits: int | None = None


class _Result(records.Shape):
    commit: records.RevisionId
    committed_at: records.Date
    metrics: dict[records.Caption, records.Value]
    push: _Push | None = None
    runner: dict[records.Caption, records.Caption] = {}
    time_trace: dict[records.Caption, _Trace] = {}


def read(document: Any) -> records.ImportedFile:
    result = _Result.model_validate(document)
    push = result.push or _Push()
    commit = records.ImportedCommit(
        result.commit,
        result.committed_at,
        list(_measurements(result)),
        follows=push.before,
        push_size=min(push.commits, _MAX_PUSH_SIZE) if push.commits and push.commits > 0 else None,
    )
    return records.ImportedFile("dlang/dmd", [commit])


def _measurements(result: _Result) -> Iterator[Measurement]:
    testbed = " ".join(["dmd", *(value for _, value in sorted(result.runner.items()))])

    def measurement(workload: str | None, metric: str, value: Number, **more: Any) -> Measurement:
        known = metric_named(metric)
        return Measurement(
            workload=_SAME_RUN.get(workload or "", workload)
            if metric in _JOINED_METRICS
            else workload,
            derived_from=_DERIVED_FROM.get(workload or ""),
            metric=metric,
            samples=(value,),
            testbed=testbed,
            unit=known.unit,
            threshold=known.threshold,
            **more,
        )

    for name, value in result.metrics.items():
        ending = next((each for each in _ENDINGS if name.endswith(each)), None)
        if name == _COMPILER_SIZE:
            yield measurement(None, "size", value)
        elif ending is None:
            yield measurement(name, "value", value)
        else:
            metric, subject, factor = _ENDINGS[ending]
            ours = value / round(1 / factor) if factor < 1 else value * factor
            yield measurement(name.removesuffix(ending), metric, ours, subject=subject)
    for workload, trace in result.time_trace.items():
        yield measurement(workload, "wall", trace.total_us / 1e6)
        for phase, microseconds in trace.phases.items():
            yield measurement(
                workload, "wall", microseconds / 1e6, phase=phase, phase_source="timers"
            )
