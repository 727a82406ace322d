"""The data.js of github-action-benchmark."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from phasewatch.core.records import Number, Text, grouped
from phasewatch.core.results import Measurement
from phasewatch.imports import records, units

_TOOLS_WHERE_MORE_IS_BETTER = ("custombiggerisbetter", "benchmarkjs")
_NUMBER = r"[0-9]{1,20}(?:\.[0-9]{1,20})?(?:e[-+]?[0-9]{1,2})?"
# Google Benchmark lists its statistics, and its fits of complexity, like benchmarks.
_NO_TIME = re.compile(r"_(?:stddev|cv|BigO|RMS)$")
# By tool, the line of `extra` that says how many threads ran. Go has none for a single one.
_THREADS = {
    "go": re.compile(r"^([0-9]{1,9}) procs\s*$", re.MULTILINE),
    "jmh": re.compile(r"^threads: ([0-9]{1,9})\s*$", re.MULTILINE),
}
_JULIA_MEMORY = re.compile(r"^(memory|allocs)=([0-9]{1,18})\s*$", re.MULTILINE)
_CPU_TIME = re.compile(rf"^cpu: ({_NUMBER}) ([mun]?s)\s*$", re.MULTILINE)


class _Bench(records.Shape):
    name: records.Caption
    value: records.ValueIfAny = None
    unit: Text = Field("", max_length=1000)
    # What else the tool said, in lines of its own making.
    extra: Annotated[str, BeforeValidator(lambda value: value if type(value) is str else "")] = ""

    @model_validator(mode="before")
    @classmethod
    def _needs_a_value(cls, bench: Any) -> Any:
        is_bare = isinstance(bench, dict) and "value" not in bench
        if is_bare and not _NO_TIME.search(str(bench.get("name"))):
            raise ValueError("it has no `value`")
        return bench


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
    commits = []
    for suite, runs in data.entries.items():
        # Suites often repeat each other's names, as for one suite on each platform.
        variant, scaled = suite if len(data.entries) > 1 else None, _run_at_several_sizes(runs)
        commits += [
            records.ImportedCommit(
                sha=run.commit.id,
                committed_at=run.commit.timestamp or run.date,
                title=run.commit.message.partition("\n")[0],
                measurements=list(_of_run(run, suite, variant, scaled)),
            )
            for run in runs
        ]
    benches = (each for runs in data.entries.values() for run in runs for each in _results(run))
    left_out = sum(each.value is None for each in benches)
    named = re.search(r"/([\w.-]+/[\w.-]+?)(?:\.git)?/?$", data.repo_url)
    return records.ImportedFile(named[1] if named else None, commits, left_out)


def _results(run: _Run) -> list[_Bench]:
    if run.tool == "googlecpp":
        return [each for each in run.benches if not _NO_TIME.search(each.name)]
    if run.tool != "go":
        return run.benches
    # Since 1.18, a line with several numbers is given whole, and again as "Name - unit" for each.
    parts = {f"{each.name} - {unit}" for each in run.benches for _, unit in _go_line(each)}
    return [each for each in run.benches if each.name not in parts]


def _go_line(bench: _Bench) -> list[tuple[Number | None, str]]:
    """The unit holds the rest of the line, as in "ns/op 320 B/op 1.5 tokens"."""
    first, *rest = bench.unit.split() or [""]
    numbers, names = rest[::2], rest[1::2]
    if len(numbers) != len(names) or not all(
        re.fullmatch(rf"-?{_NUMBER}|NaN|[-+]Inf", e) for e in numbers
    ):
        return [(bench.value, bench.unit)]
    further = (float(each) if math.isfinite(float(each)) else None for each in numbers)
    return [(bench.value, first), *zip(further, names, strict=True)]


def _threads(run: _Run, bench: _Bench) -> int | None:
    if run.tool not in _THREADS or not bench.extra:
        return None
    said = _THREADS[run.tool].search(bench.extra)
    return int(said[1]) if said else 1


def _run_at_several_sizes(runs: Sequence[_Run]) -> set[str]:
    """The names that one run has with different numbers of threads, as by `go test -cpu 1,2,4`."""
    return {
        name
        for run in runs
        for name, own in grouped(run.benches, lambda each: each.name).items()
        if len({_threads(run, each) for each in own}) > 1
    }


def _of_run(run: _Run, suite: str, variant: str | None, scaled: set[str]) -> Iterator[Measurement]:
    says_more = run.tool.lower() in _TOOLS_WHERE_MORE_IS_BETTER
    for bench in _results(run):
        threads = _threads(run, bench)
        is_apart = bench.name in scaled and threads not in (None, 1)
        for how, number in _quantities(run.tool, bench):
            yield Measurement(
                workload=f"{bench.name}-{threads}" if is_apart else bench.name,
                suite=suite,
                variant=variant,
                metric=how.metric,
                unit=how.unit,
                samples=(number,),
                testbed=f"github-action-benchmark {run.tool}",
                better="higher" if says_more or how.is_rate else "lower",
                # So that a runner with more cores is not taken for a faster commit.
                method=f"{threads} threads" if threads and bench.name not in scaled else None,
                # Even a number of bytes may be one of memory, which varies.
                repeats=False,
            )


def _quantities(tool: str, bench: _Bench) -> list[tuple[units.Conversion, Number]]:
    given = _go_line(bench) if tool == "go" else [(bench.value, bench.unit)]
    if tool == "benchmarkluau":
        # The action leaves a digit of the value in the unit: 5.1ms has the unit "5ms".
        given = [(bench.value, bench.unit.lstrip("0123456789"))]
    if tool == "julia":
        memory = _JULIA_MEMORY.findall(bench.extra)
        given += [(int(n), "B/op" if what == "memory" else "allocs/op") for what, n in memory]
    found = [e for value, unit in given if value is not None for e in units.quantities(value, unit)]
    if tool == "googlecpp" and (cpu := _CPU_TIME.search(bench.extra)):
        [(how, seconds)] = units.quantities(float(cpu[1]), cpu[2])
        found.append((replace(how, metric="cpu"), seconds))
    return found
