"""What every reader gives, and the kinds of value that they share."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from datetime import UTC, datetime
from typing import Annotated, Any

from dateutil import parser
from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints

from phasewatch.core.records import Text, Time, grouped
from phasewatch.core.results import Measurement
from phasewatch.frozen import frozen


@frozen
class ImportedCommit:
    sha: str
    # None: the file does not say.
    committed_at: datetime | None
    measurements: list[Measurement]
    title: str = ""
    # The measured commit before it, where the file says.
    follows: str | None = None
    # How many commits came since that one, including this.
    push_size: int | None = None
    # By testbed and workload, the digest of the program that the compiler made.
    binaries: Mapping[tuple[str, str], str] = field(default_factory=dict)


@frozen
class ImportedFile:
    # The repository that the file names, or that files of its kind usually belong to.
    repository: str | None
    commits: list[ImportedCommit]
    # How many results are of runs that failed, or gave no number.
    left_out: int = 0


def with_samples_joined(commits: Iterable[ImportedCommit]) -> list[ImportedCommit]:
    """One for each commit, in which a benchmark that ran several times has several samples."""
    joined = []
    for runs in grouped(commits, lambda each: each.sha).values():
        # The same run may be in two files.
        distinct = [run for n, run in enumerate(runs) if run not in runs[max(0, n - 10) : n]]
        every = (each for run in distinct for each in run.measurements)
        by_series = grouped(every, lambda each: (each.key, each.testbed))
        measurements = list(map(_joined, by_series.values()))
        binaries = {key: digest for run in distinct for key, digest in run.binaries.items()}
        joined.append(replace(runs[0], measurements=measurements, binaries=binaries))
    return joined


def _joined(same: Sequence[Measurement]) -> Measurement:
    if len(same) == 1:
        return same[0]
    samples = sorted(sample for each in same for sample in each.samples)
    is_whole = same[0].unit in ("count", "bytes")
    return same[0].model_copy(
        update={"samples": (*(samples if is_whole else map(float, samples)),)}
    )


class Shape(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, str_strip_whitespace=True)


def _in_any_spelling(value: Any) -> Any:
    """A number is left to pydantic, which takes it for seconds or milliseconds since 1970."""
    if type(value) in (int, float):
        return value
    text, epoch = str(value).strip(), datetime(1970, 1, 1, tzinfo=UTC)
    orders = (False,) if re.match(r"\d{4}", text) else (False, True)
    try:
        if not re.search(r"\d{4}", text) or len(text) > 100:
            raise ValueError
        readings = {parser.parse(text, dayfirst=each, default=epoch) for each in orders}
    except (ValueError, OverflowError):
        raise ValueError(f"{value!r} is not a date. Write it as 2026-01-31T12:00:00Z") from None
    if len(readings) > 1:
        raise ValueError(f"{value!r} could start with the day or the month. Write it as 2026-01-31")
    return readings.pop()


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return int(value) if isinstance(value, str) and value.strip().isdecimal() else value


def _unless_missing(value: Any) -> Any:
    """Python writes NaN where a run gave no number, Java "NaN", and JavaScript null."""
    if isinstance(value, str) and value.strip().lower().lstrip("+-") in ("nan", "inf", "infinity"):
        return None
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _revision(value: Any) -> Any:
    text = str(value).strip() if type(value) in (int, str) else value
    return (
        text.lower() if isinstance(text, str) and re.fullmatch("[0-9A-F]{7,}", text, re.I) else text
    )


Date = Annotated[Time, BeforeValidator(_in_any_spelling)]
Value = Annotated[int | float, BeforeValidator(_number)]
ValueIfAny = Annotated[Value | None, BeforeValidator(_unless_missing)]
RevisionId = Annotated[
    str, StringConstraints(pattern=r"^[\w.+-]{1,64}$"), BeforeValidator(_revision)
]
Caption = Annotated[Text, StringConstraints(min_length=1, max_length=1000)]
