"""What all of our records are made of, and the digests that they are known by."""

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    TypeAdapter,
    WithJsonSchema,
)
from pydantic_core import to_jsonable_python

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

_ADAPTERS: dict[object, TypeAdapter[Any]] = {}


class Record(BaseModel):
    # A command needs the validators of only a few.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


def adapter(kind: type[Item]) -> TypeAdapter[Item]:
    """Reads and writes any other type. Each takes milliseconds to make, so it is made on demand."""
    if kind not in _ADAPTERS:
        _ADAPTERS[kind] = TypeAdapter(kind)
    return _ADAPTERS[kind]


# The same few names fill thousands of rows.
@lru_cache(maxsize=4096)
def storable(text: str) -> str:
    # Postgres refuses NUL, and UTF-8 has no lone surrogates. Both turn up in hostile names.
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def all_storable(texts: list[str]) -> list[str]:
    """A compiler has thousands of functions, so their names are first looked at all at once."""
    joined = "".join(texts)
    return texts if joined.isascii() and "\0" not in joined else list(map(storable, texts))


def _in_utc(moment: datetime) -> datetime:
    # Dates at the calendar's ends cannot be converted between zones.
    moment = moment.replace(year=min(max(moment.year, 4), 9996))
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Text = Annotated[str, AfterValidator(storable)]
Number = int | float
# One without a zone is in UTC.
Time = Annotated[datetime, AfterValidator(_in_utc)]


class Note(str):
    """How far to trust a result. Code tells notes apart by `kind`: see notes/kinds.py."""

    kind: str

    def __new__(cls, sentence: str, kind: str = "unknown") -> Self:
        note = super().__new__(cls, storable(str(sentence)))
        note.kind = kind
        return note


def _read(value: object) -> Note:
    match value:
        case Note():
            return value
        case str():
            return Note(value)
        case [str(sentence), str(kind)]:
            return Note(sentence, kind)
    raise ValueError("a note must be a string")


def _write(note: str, info: SerializationInfo) -> object:
    return [str(note), _read(note).kind] if info.round_trip else str(note)


# Its kind survives a dump with round_trip=True, as in our own caches and tables.
NoteField = Annotated[
    Note, PlainValidator(_read), PlainSerializer(_write), WithJsonSchema({"type": "string"})
]


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def stable_digest(*parts: object) -> str:
    """To compute it another way would restart every series."""
    return hashlib.sha256(json.dumps([1, to_jsonable_python(parts)]).encode()).hexdigest()[:32]


def testbed_id(facts: Mapping[str, str]) -> str:
    return stable_digest(sorted(facts.items()))[:12]
