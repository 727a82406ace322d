"""What every reader gives, and the kinds of value that they share."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from dateutil import parser
from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints

from phasewatch.core.results import Measurement, Text

# Past this, a number of seconds since 1970 is one of milliseconds.
_LATEST_SECONDS = 10**11


@dataclass(frozen=True)
class ImportedCommit:
    sha: str
    committed_at: datetime
    measurements: list[Measurement]
    title: str = ""
    # The measured commit before it, where the file says.
    follows: str | None = None


@dataclass(frozen=True)
class ImportedFile:
    # The repository that the file names, or that files of its kind usually belong to.
    repository: str | None
    commits: list[ImportedCommit]


class Shape(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, str_strip_whitespace=True)


def _moment(value: Any) -> datetime:
    """A time without a zone is in UTC."""
    try:
        if type(value) in (int, float):
            return datetime.fromtimestamp(value / 1000 if value > _LATEST_SECONDS else value, UTC)
        text = str(value).strip()
        if not re.search(r"\d{4}", text) or len(text) > 100:
            raise ValueError
        orders = (False,) if re.match(r"\d{4}", text) else (False, True)
        readings = {
            parser.parse(text, dayfirst=each, default=datetime(1970, 1, 1, tzinfo=UTC))
            for each in orders
        }
        in_utc = {each.astimezone(UTC) for each in readings}
    except (ValueError, OverflowError, OSError):
        raise ValueError(f"{value!r} is not a date. Write it as 2026-01-31T12:00:00Z") from None
    if len(in_utc) > 1:
        raise ValueError(f"{value!r} could start with the day or the month. Write it as 2026-01-31")
    return in_utc.pop()


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return int(value) if isinstance(value, str) and value.strip().isdecimal() else value


def _revision(value: Any) -> Any:
    text = str(value).strip() if type(value) in (int, str) else value
    return (
        text.lower() if isinstance(text, str) and re.fullmatch("[0-9A-F]{7,}", text, re.I) else text
    )


Date = Annotated[datetime, BeforeValidator(_moment)]
Value = Annotated[int | float, BeforeValidator(_number)]
RevisionId = Annotated[
    str, StringConstraints(pattern=r"^[\w.+-]{1,64}$"), BeforeValidator(_revision)
]
Caption = Annotated[Text, StringConstraints(min_length=1, max_length=1000)]
