"""A note says how far a result can be trusted. report/notes.py lists the kinds, and words them."""

from typing import Annotated, Self

from pydantic import PlainSerializer, PlainValidator, SerializationInfo, WithJsonSchema

from phasewatch.core.records import storable


class Note(str):
    """To JSON and to people it is its sentence. Code tells notes apart by `kind` alone."""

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
