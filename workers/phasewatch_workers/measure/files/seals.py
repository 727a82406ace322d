"""Digests by which what we stored is known to be whole, after a crash or a stray `rm`."""

import hashlib
from contextlib import suppress
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.files.trees import digest_tree, list_tree

SEAL_SUFFIX = ".seal"


def seal(folder: Path, digest: str) -> None:
    _seal_of(folder).write_text(digest)


def unseal(folder: Path) -> None:
    _seal_of(folder).unlink(missing_ok=True)


def digest_if_whole(folder: Path) -> str | None:
    with suppress(OSError, MeasurementError):
        if _seal_of(folder).read_bytes() == (digest := digest_tree(folder)).encode():
            return digest
    return None


def is_still(folder: Path, digest: str, since_s: float) -> bool:
    """Whether it has kept that digest. Only a date after `since_s` makes it worth reading again."""
    with suppress(OSError, MeasurementError):
        statuses = [folder.stat(), *list_tree(folder).values()]
        return all(each.st_mtime < since_s for each in statuses) or digest_tree(folder) == digest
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
