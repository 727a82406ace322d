"""Text as people save and type it: encodings, and sizes."""

import json
import re

from phasewatch.core.errors import InputError

_POWERS = {"k": 10, "m": 20, "g": 30, "t": 40}

# Tells UTF-8, UTF-16 and UTF-32 apart by the first four bytes, with or without a byte order mark.
encoding_of = json.detect_encoding


def decode(data: bytes, name: str, error_kind: type[InputError] = InputError) -> str:
    """A user's file, however their editor saved it."""
    try:
        return data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise error_kind(f"{name}, line {line}: not UTF-8 text. Save it as UTF-8.") from error


def decode_leniently(data: bytes) -> str:
    """A user's file that we only search or quote, so that a bad byte is no reason to stop."""
    return data.decode(encoding_of(data), "replace")


def decode_output(data: bytes) -> str:
    """What a program wrote. Compilers copy file names byte for byte, valid or not."""
    return data.decode("utf-8-sig", "replace")


def parse_size(text: str) -> int:
    """In bytes. G, GB and GiB all mean 2**30."""
    pattern = r"(\d{1,15}(?:\.\d+)?) *([kmgt])(?:i?b)?"
    match = re.fullmatch(pattern, text.strip().lower(), re.ASCII)
    if match is None or (size := int(float(match[1]) * (1 << _POWERS[match[2]]))) == 0:
        raise ValueError("Give a size with its unit, such as 500M or 8G.")
    return size


def size_text(size_bytes: int) -> str:
    power, unit = (30, "GiB") if size_bytes >= 1 << 30 else (20, "MiB")
    return f"{round(size_bytes / (1 << power), 1):,g} {unit}"
