"""Digests that are remembered, so that a file is read again only once it has been touched.

A file is known by its inode and change time, which no program can set. Nothing is remembered of
one that has just changed, nor across a restart: a crash can lose content and keep the dates.
"""

import hashlib
import json
import marshal
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from operator import attrgetter
from pathlib import Path
from uuid import uuid4

from phasewatch_workers.measure.files.trees import digest_file, digest_tree, statuses_by_folder

# Timestamps are coarse: a file that has just changed could change again and keep its own.
SETTLED_AFTER_S = 2.0
_MOST_INSTALLED = 1024
_VERSION = attrgetter("st_dev", "st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")
_CHANGED_AT = attrgetter("st_ctime")

# By the version of the file.
_installed: dict[str, str] = {}


def digest_installed_file(path: Path) -> str:
    """Every job meets the same tools."""
    status = path.stat()
    if time.time() - status.st_ctime < SETTLED_AFTER_S:
        return digest_file(path)
    if not (digest := _installed.get(version := str(_VERSION(status)))):
        if len(_installed) >= _MOST_INSTALLED:
            _installed.clear()
        digest = _installed[version] = digest_file(path)
    return digest


@contextmanager
def remembering_installed_files(memo: Path) -> Iterator[None]:
    """What `digest_installed_file` finds out here, the next process knows too."""
    _installed.update(json.loads(_read(memo) or "{}"))
    known = {*_installed}
    yield
    if (now := _installed.copy()).keys() - known:
        _write(memo, json.dumps(now).encode())


def remembered_digest(root: Path, memo: Path) -> str:
    """As `digest_tree`. An untouched tree costs a look at each file, as in `git status`."""
    settled_at_s, version = time.time() - SETTLED_AFTER_S, b""
    with suppress(OSError):
        version = _version_of_tree(root, settled_at_s)
    head, _, files = _read(memo).partition(b"\n")
    known_version, _, known_digest = head.partition(b" ")
    if version and version == known_version:
        return known_digest.decode()
    known: dict[str, str] = json.loads(files or "{}")
    found: dict[str, str] = {}

    def digest_of(root: Path, path: str, status: os.stat_result) -> str:
        digest = known.get(own := str(_VERSION(status))) or digest_file(f"{root}/{path}")
        if status.st_ctime < settled_at_s:
            found[own] = digest
        return digest

    digest = digest_tree(root, digest_of)
    _write(memo, b"%b %b\n%b" % (version, digest.encode(), json.dumps(found).encode()))
    return digest


def _version_of_tree(root: Path, settled_at_s: float) -> bytes:
    """Empty if it has just changed. A name that comes or goes shows in its folder's dates."""
    digest = hashlib.sha256()
    for statuses in statuses_by_folder(root):
        if max(map(_CHANGED_AT, statuses), default=0) >= settled_at_s:
            return b""
        # Later formats depend on which objects are shared.
        digest.update(marshal.dumps([*map(_VERSION, statuses)], 2))
    return digest.hexdigest().encode()


@cache
def _boot() -> bytes:
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_bytes()
    except OSError:
        return uuid4().bytes


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(_boot() + data).hexdigest().encode()


def _read(memo: Path) -> bytes:
    """Empty if it is damaged, half written, or from before the machine's start."""
    with suppress(OSError):
        checksum, _, data = memo.read_bytes().partition(b"\n")
        if checksum == _checksum(data):
            return data
    return b""


def _write(memo: Path, data: bytes) -> None:
    with suppress(OSError):
        memo.write_bytes(b"%b\n%b" % (_checksum(data), data))
