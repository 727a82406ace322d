"""What all of our records are made of."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


# The same few names fill thousands of rows.
@lru_cache(maxsize=4096)
def storable(text: str) -> str:
    # Postgres refuses NUL, and UTF-8 has no lone surrogates. Both turn up in hostile names.
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def _in_utc(moment: datetime) -> datetime:
    # Dates at the calendar's ends cannot be converted between zones.
    moment = moment.replace(year=min(max(moment.year, 4), 9996))
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Text = Annotated[str, AfterValidator(storable)]
Number = int | float
# One without a zone is in UTC.
Time = Annotated[datetime, AfterValidator(_in_utc)]
