"""The data.js of github-action-benchmark."""

import re
from typing import Any

from pydantic import Field

from phasewatch.core.records import Text
from phasewatch.core.results import Measurement
from phasewatch.imports import records, units

_TOOLS_WHERE_MORE_IS_BETTER = ("custombiggerisbetter", "benchmarkjs")


class _Bench(records.Shape):
    name: records.Caption
    value: records.Value
    unit: Text = Field("", max_length=1000)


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
            # Suites often repeat each other's names, as for one suite on each platform.
            measurements=_of_run(run, suite, variant=suite if len(data.entries) > 1 else None),
        )
        for suite, runs in data.entries.items()
        for run in runs
    ]
    named = re.search(r"/([\w.-]+/[\w.-]+?)(?:\.git)?/?$", data.repo_url)
    return records.ImportedFile(named[1] if named else None, commits)


def _of_run(run: _Run, suite: str, variant: str | None) -> list[Measurement]:
    says_more = run.tool.lower() in _TOOLS_WHERE_MORE_IS_BETTER
    return [
        Measurement(
            workload=bench.name,
            suite=suite,
            variant=variant,
            metric=how.metric,
            unit=how.unit,
            samples=(number,),
            testbed=f"github-action-benchmark {run.tool}",
            better="higher" if says_more or how.is_rate else "lower",
            # Even a number of bytes may be one of memory, which varies.
            repeats=False,
        )
        for bench in run.benches
        for how, number in units.quantities(bench.value, bench.unit)
    ]
