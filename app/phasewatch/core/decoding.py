"""A user's file as text, however their editor saved it."""

import json

from phasewatch.core.errors import InputError


def decode(data: bytes, name: str, error_kind: type[InputError] = InputError) -> str:
    """Reads UTF-8, UTF-16 and UTF-32, with or without a byte order mark."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise error_kind(f"{name}, line {line}: not UTF-8 text. Save it as UTF-8.") from error
