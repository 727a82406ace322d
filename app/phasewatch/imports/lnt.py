"""LNT's reports, in its formats 1 and 2: one run of one machine each."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_pascal

from phasewatch.core.metrics import METRICS
from phasewatch.core.records import Number, Text, grouped, stable_digest
from phasewatch.core.results import Measurement, Subject
from phasewatch.imports import records

_USUAL_REPOSITORY = "llvm/llvm-project"
# The fields of LNT's suites `nts` and `compile`: our metric, its subject and its unit.
_METRICS = {
    **dict.fromkeys(("compile_time", "wall_time"), ("wall", Subject.COMPILER, "seconds")),
    "execution_time": ("wall", Subject.PROGRAM, "seconds"),
    **dict.fromkeys(("code_size", "size_bytes"), ("size", Subject.OUTPUT, "bytes")),
    "user_time": ("user", Subject.COMPILER, "seconds"),
    "sys_time": ("sys", Subject.COMPILER, "seconds"),
    "mem_bytes": ("mem", Subject.COMPILER, "bytes"),
}
# Format 1 has shorter names.
_LONG_NAMES = {
    **{short: f"{short}_time" for short in ("compile", "wall", "user", "sys")},
    "exec": "execution_time",
    "size": "size_bytes",
    "mem": "mem_bytes",
}
_MORE_IS_BETTER = ("score",)
_PASSED = ("0", "0.0", "PASS", "NONE")
_DIGEST_LENGTH = 16

Samples = Annotated[
    list[records.ValueIfAny],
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
    # The steps whose status is not PASS, such as `compile` or `execution`.
    failed: list[str] = Field([], alias="status")
    digests: list[Text] = Field([], alias="hash")

    @model_validator(mode="before")
    @classmethod
    def _sort_its_fields(cls, test: Any) -> Any:
        if not isinstance(test, dict):
            return test
        failed = [key for key in test if key.endswith("status") and _has_failed(test[key])]
        return {k: v for k, v in test.items() if k == "name" or _is_measured(k, v)} | {
            "status": [key.removesuffix("status").rstrip("_") for key in failed],
            "hash": [each for each in _listed(test.get("hash")) if isinstance(each, str) and each],
        }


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
    data: list[records.ValueIfAny] = []
    # A status, a hash or some text, in place of numbers.
    other: Any = None

    @model_validator(mode="before")
    @classmethod
    def _keep_to_numbers(cls, test: Any) -> Any:
        if not isinstance(test, dict):
            return test
        key, data = str(test.get("Name")).rpartition(".")[2], test.get("Data")
        return test if _is_measured(key, data) else test | {"Data": [], "Other": data}


class _OldReport(_OldShape):
    machine: _Machine
    run: _OldRun
    tests: list[_OldTest]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _has_failed(status: Any) -> bool:
    """1 is FAIL, and 2 a failure that was expected."""
    return any(str(each).strip().upper() not in _PASSED for each in _listed(status))


def _is_measured(key: str, value: Any) -> bool:
    """A suite may have fields of its own that hold text. In a known metric, text is a mistake."""
    if value is None or key in ("name", "hash", "profile", "id") or key.endswith(("status", "_id")):
        return False
    is_known = _LONG_NAMES.get(key, key) in _METRICS
    return is_known or any(type(e) in (int, float) or _is_numeral(e) for e in _listed(value))


def _is_numeral(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"\s*-?\d{1,20}(\.\d{1,20})?\s*", value))


def read(document: Any) -> records.ImportedFile:
    report = _LntReport.model_validate(document)
    when = report.run.start_time or report.run.end_time
    return _imported(report.machine, report.run.revision, when, report.tests)


def read_format_1(document: Any) -> records.ImportedFile:
    """Each test's name is the suite's tag, the workload and the field, joined by dots."""
    report = _OldReport.model_validate(document)
    tests = []
    for test in report.tests:
        name = test.name.removeprefix(f"{report.run.info.tag}.")
        workload, _, key = name.removesuffix(".status").rpartition(".")
        field = f"{_step_of(_LONG_NAMES.get(key, key))}_status" if name.endswith(".status") else key
        data = test.data or test.other
        tests.append(_Test.model_validate({field: data, "name": workload or key}))
    when = report.run.start_time or report.run.end_time
    return _imported(report.machine, report.run.info.run_order, when, tests)


def _imported(
    machine: _Machine, revision: str, when: datetime | None, tests: Sequence[_Test]
) -> records.ImportedFile:
    """A test may be listed several times: once for each sample, or for each field."""
    testbed, measurements, binaries, left_out = f"lnt {machine.name}", [], {}, 0
    for name, own in grouped(tests, lambda each: each.name).items():
        failed = {step for each in own for step in each.failed}
        for key, given in (field for each in own for field in (each.model_extra or {}).items()):
            field = _LONG_NAMES.get(key, key)
            # Nothing that follows a failed compilation means anything.
            has_failed = not failed.isdisjoint(("", "compile", field, _step_of(field)))
            samples = [] if has_failed else [each for each in given if each is not None]
            left_out += len(given) - len(samples)
            measurements += [_measurement(name, field, samples, testbed)] if samples else []
        digests = {digest for each in own for digest in each.digests}
        if len(digests) == 1 and failed.isdisjoint(("hash", "compile")):
            binaries[testbed, name] = stable_digest(*digests)[:_DIGEST_LENGTH]
    commit = records.ImportedCommit(revision, when, measurements, binaries=binaries)
    return records.ImportedFile(_USUAL_REPOSITORY, [commit], left_out)


def _step_of(field: str) -> str:
    """Whose status says whether this field was measured."""
    return "execution" if field == "score" else field.removesuffix("_time").removesuffix("_bytes")


def _measurement(workload: str, field: str, samples: Sequence[Number], testbed: str) -> Measurement:
    metric, subject, unit = _METRICS.get(field, (field, Subject.COMPILER, "value"))
    return Measurement(
        workload=workload,
        subject=subject,
        metric=metric,
        unit=unit,
        better="higher" if metric in _MORE_IS_BETTER else "lower",
        samples=tuple(map(float, samples) if unit == "seconds" else samples),
        threshold=METRICS["size"].threshold if metric == "size" else None,
        testbed=testbed,
    )
