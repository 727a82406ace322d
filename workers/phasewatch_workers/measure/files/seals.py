"""Digests by which what we stored is known to be whole, after a crash or a stray `rm`."""

import hashlib
from contextlib import suppress
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.files.digests import remembered_digest
from phasewatch_workers.measure.files.trees import digest_tree, statuses_by_folder

SEAL_SUFFIX, DIGESTS_SUFFIX = ".seal", ".digests"


def seal(folder: Path, digest: str) -> None:
    _seal_of(folder).write_text(digest)


def unseal(folder: Path) -> None:
    _seal_of(folder).unlink(missing_ok=True)


def digest_if_whole(folder: Path) -> str | None:
    with suppress(OSError, MeasurementError):
        expected, memo = _seal_of(folder).read_bytes(), folder.with_suffix(DIGESTS_SUFFIX)
        if expected == (digest := remembered_digest(folder, memo)).encode():
            return digest
    return None


def is_still(folder: Path, digest: str, since_s: float) -> bool:
    """Whether it has kept that digest. Only a date after `since_s` makes it worth reading again."""
    with suppress(OSError, MeasurementError):
        dates = ([each.st_mtime for each in found] for found in statuses_by_folder(folder))
        return (
            all(max(each, default=0) < since_s for each in dates) or digest_tree(folder) == digest
        )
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
