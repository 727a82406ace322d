"""The data.js of github-action-benchmark."""

import re
from typing import Any

from pydantic import Field

from phasewatch.core.records import Text
from phasewatch.core.results import Measurement
from phasewatch.imports import records

_PER_SECOND = {
    "ps": 10**12,
    **dict.fromkeys(("ns", "nanoseconds"), 10**9),
    **dict.fromkeys(("us", "µs", "μs", "microseconds"), 10**6),
    **dict.fromkeys(("ms", "milliseconds"), 10**3),
    **dict.fromkeys(("s", "sec", "seconds"), 1),
}


class _Bench(records.Shape):
    name: records.Caption
    value: records.Value
    unit: Text = ""


class _Commit(records.Shape):
    id: records.RevisionId
    message: Text = ""
    timestamp: records.Date | None = None


class _Run(records.Shape):
    commit: _Commit
    date: records.Date
    tool: records.Caption = "unknown"
    benches: list[_Bench]


class _Data(records.Shape):
    repo_url: str = Field("", alias="repoUrl")
    entries: dict[records.Caption, list[_Run]]


def read(document: Any) -> records.ImportedFile:
    data = _Data.model_validate(document)
    commits = [
        records.ImportedCommit(
            sha=run.commit.id,
            committed_at=run.commit.timestamp or run.date,
            title=run.commit.message.partition("\n")[0],
            measurements=[
                # Suites often repeat each other's names, as for one suite on each platform.
                _measurement(bench, run, suite, variant=suite if len(data.entries) > 1 else None)
                for bench in run.benches
            ],
        )
        for suite, runs in data.entries.items()
        for run in runs
    ]
    named = re.search(r"/([\w.-]+/[\w.-]+?)(?:\.git)?/?$", data.repo_url)
    return records.ImportedFile(named[1] if named else None, commits)


def _measurement(bench: _Bench, run: _Run, suite: str, variant: str | None) -> Measurement:
    unit = re.sub(r" */ *(iter|op)$", "", bench.unit.lower())
    per_second = _PER_SECOND.get(unit)
    if per_second:
        metric, unit, value = "wall", "seconds", bench.value / per_second
    else:
        # Its own unit, in which more may well be better, so it is never judged.
        metric, unit, value = bench.unit or "value", bench.unit or "value", bench.value
    return Measurement(
        workload=bench.name,
        variant=variant,
        suite=suite,
        metric=metric,
        unit=unit,
        samples=(value,),
        testbed=f"github-action-benchmark {run.tool}",
    )
