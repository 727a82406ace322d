"""Digests by which what we stored is known to be whole, after a crash or a stray `rm`."""

import hashlib
from contextlib import suppress
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.files.trees import digest_tree

SEAL_SUFFIX = ".seal"


def seal(folder: Path, digest: str) -> None:
    _seal_of(folder).write_text(digest)


def is_whole(folder: Path) -> bool:
    with suppress(OSError, MeasurementError):
        return _seal_of(folder).read_bytes() == digest_tree(folder).encode()
    return False


def sealed(text: str) -> bytes:
    data = text.encode()
    return hashlib.sha256(data).hexdigest().encode() + b"\n" + data


def unsealed(stored: bytes) -> str | None:
    """None if it is damaged."""
    digest, _, data = stored.partition(b"\n")
    return data.decode() if hashlib.sha256(data).hexdigest().encode() == digest else None


def _seal_of(folder: Path) -> Path:
    return folder.with_suffix(SEAL_SUFFIX)
