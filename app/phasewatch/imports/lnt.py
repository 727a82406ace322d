"""LNT's reports, in its formats 1 and 2: one run of one machine each."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_pascal

from phasewatch.core.metrics import METRICS
from phasewatch.core.records import Number
from phasewatch.core.results import Measurement, Subject
from phasewatch.imports import records

_USUAL_REPOSITORY = "llvm/llvm-project"
# LNT's names in both formats: our metric, its subject and its unit.
_METRICS = {
    **dict.fromkeys(("compile_time", "compile", "wall"), ("wall", Subject.COMPILER, "seconds")),
    **dict.fromkeys(("execution_time", "exec"), ("wall", Subject.PROGRAM, "seconds")),
    **dict.fromkeys(("code_size", "size"), ("size", Subject.OUTPUT, "bytes")),
    "user": ("user", Subject.COMPILER, "seconds"),
    "sys": ("sys", Subject.COMPILER, "seconds"),
    **dict.fromkeys(("mem", "mem_bytes"), ("mem", Subject.COMPILER, "bytes")),
}
_MORE_IS_BETTER = ("score",)
_NOT_MEASUREMENTS = ("name", "hash", "profile")

Samples = Annotated[
    list[records.Value],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
]


class _Machine(records.Shape):
    name: records.Caption = Field(validation_alias=AliasChoices("name", "Name"))


class _LntRun(records.Shape):
    start_time: records.Date | None = None
    end_time: records.Date | None = None
    revision: records.RevisionId = Field(
        validation_alias=AliasChoices("llvm_project_revision", "run_order", "revision")
    )


class _Test(records.Shape):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Samples]

    name: records.Caption

    @model_validator(mode="before")
    @classmethod
    def _keep_to_numbers(cls, test: Any) -> Any:
        if not isinstance(test, dict):
            return test
        return {k: v for k, v in test.items() if k == "name" or _is_measured(k, v)}


class _LntReport(records.Shape):
    machine: _Machine
    run: _LntRun
    tests: list[_Test]


class _OldShape(records.Shape):
    model_config = ConfigDict(alias_generator=to_pascal)


class _OldInfo(records.Shape):
    run_order: records.RevisionId
    tag: str = ""


class _OldRun(_OldShape):
    start_time: records.Date | None = Field(None, alias="Start Time")
    end_time: records.Date | None = Field(None, alias="End Time")
    info: _OldInfo


class _OldTest(_OldShape):
    name: records.Caption
    data: list[records.Value] = []

    @model_validator(mode="before")
    @classmethod
    def _keep_to_numbers(cls, test: Any) -> Any:
        if not isinstance(test, dict):
            return test
        key = str(test.get("Name")).rpartition(".")[2]
        return test if _is_measured(key, test.get("Data")) else test | {"Data": []}


class _OldReport(_OldShape):
    machine: _Machine
    run: _OldRun
    tests: list[_OldTest]


def _is_measured(key: str, value: Any) -> bool:
    """A suite may have fields of its own that hold text. In a known metric, text is a mistake."""
    if value is None or key in _NOT_MEASUREMENTS or key.endswith("status"):
        return False
    values = value if isinstance(value, list) else [value]
    return key in _METRICS or any(
        type(each) in (int, float) or _is_numeral(each) for each in values
    )


def _is_numeral(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"\s*-?\d{1,20}(\.\d{1,20})?\s*", value))


def read(document: Any) -> records.ImportedFile:
    report = _LntReport.model_validate(document)
    measurements = [
        _measurement(test.name, key, samples, report.machine)
        for test in report.tests
        for key, samples in (test.model_extra or {}).items()
        if samples
    ]
    commit = records.ImportedCommit(
        report.run.revision, report.run.start_time or report.run.end_time, measurements
    )
    return records.ImportedFile(_USUAL_REPOSITORY, [commit])


def read_format_1(document: Any) -> records.ImportedFile:
    """Each test's name is the suite's tag, the workload and the metric, joined by dots."""
    report = _OldReport.model_validate(document)
    measurements = []
    for test in (test for test in report.tests if test.data):
        workload, _, key = test.name.removeprefix(f"{report.run.info.tag}.").rpartition(".")
        measurements.append(_measurement(workload or key, key, test.data, report.machine))
    commit = records.ImportedCommit(
        report.run.info.run_order, report.run.start_time or report.run.end_time, measurements
    )
    return records.ImportedFile(_USUAL_REPOSITORY, [commit])


def _measurement(
    workload: str, key: str, samples: Sequence[Number], machine: _Machine
) -> Measurement:
    metric, subject, unit = _METRICS.get(key, (key, Subject.COMPILER, "value"))
    return Measurement(
        workload=workload,
        subject=subject,
        metric=metric,
        unit=unit,
        better="higher" if metric in _MORE_IS_BETTER else "lower",
        samples=tuple(map(float, samples) if unit == "seconds" else samples),
        threshold=METRICS["size"].threshold if metric == "size" else None,
        testbed=f"lnt {machine.name}",
    )
