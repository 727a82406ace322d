"""The machine's files that a build has read or run. Its result holds only while they do."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG
from typing import Any, NamedTuple

from phasewatch.core.records import stable_digest
from phasewatch_workers.measure.files.digests import digest_installed_file
from phasewatch_workers.measure.host.workbench import Workbench

# The package database answers for these, and is part of every key.
_SYSTEM_FOLDERS = ("/usr/", "/bin/", "/lib/", "/lib64/", "/etc/", "/var/lib/")
_COMPILED_MODULE = re.compile(r"/__pycache__/(\w+)\.[^/]+\.pyc$")
_FILE = "outside.json"
_BYTES_HASHED = 4 << 30
_FILES_IN_HISTORY = 200


class Sighting(NamedTuple):
    """A file as the build found it."""

    device: int
    inode: int
    size_bytes: int
    modified_ns: int


class OutsideFile(NamedTuple):
    # While this is the same, nothing is hashed again.
    stamp: str
    # Empty for the system's own files.
    digest: str = ""
    is_program: bool = False


OutsideFiles = dict[str, OutsideFile]


def fingerprints(seen: Mapping[str, Sighting], known: OutsideFiles) -> OutsideFiles:
    """`known`, and the files in `seen` besides."""
    files, budget_bytes = dict(known), _BYTES_HASHED
    for opened, sighting in seen.items():
        # Python reads a module's compiled form, and only looks at the date of its source.
        if (path := _COMPILED_MODULE.sub(r"/\1.py", opened)) in files:
            continue
        with suppress(OSError):
            found, now = os.stat(opened), os.stat(path)
            # Otherwise the file was the sandbox's own, such as its /etc/passwd.
            if (found.st_dev, found.st_ino) != sighting[:2] or not S_ISREG(now.st_mode):
                continue
            if (found.st_size, found.st_mtime_ns) != sighting[2:]:
                files[path] = OutsideFile("changed during the build")
            elif _is_the_systems(path) or now.st_size > budget_bytes:
                files[path] = OutsideFile(_stamp(now))
            else:
                budget_bytes -= now.st_size
                digest = digest_installed_file(Path(path))[:16]
                files[path] = OutsideFile(_stamp(now), digest, bool(now.st_mode & 0o111))
    return files


def first_changed(files: OutsideFiles, *, is_new_machine: bool) -> str | None:
    """A CI runner is set up for each job. Its files have new dates, and some have new places."""
    for path, known in files.items():
        if is_new_machine and not (known.digest and os.path.exists(path)):
            continue
        try:
            if _stamp(os.stat(path)) == known.stamp:
                continue
            if not (known.digest and digest_installed_file(Path(path)).startswith(known.digest)):
                return path
        except OSError:
            return path
    return None


def keep(entry: Path, files: OutsideFiles) -> None:
    (entry / _FILE).write_text(json.dumps(files))


def kept_in(entry: Path) -> OutsideFiles:
    return from_json(json.loads((entry / _FILE).read_bytes()))


def from_json(files: Mapping[str, list[Any]]) -> OutsideFiles:
    return {path: OutsideFile(*fields) for path, fields in files.items()}


def still_hold(bench: Workbench, entry: Path) -> bool:
    """Whether a cache entry would be made with the same outside files today."""
    if not (entry / _FILE).exists():
        return False
    if changed := first_changed(kept_in(entry), is_new_machine=bench.testbed.timeless):
        bench.tracker.log(f"`{printable(changed)}` has changed since it was last used")
    return not changed


def printable(path: str) -> str:
    """As the user knows it. A file's name need not be UTF-8."""
    return os.fsencode(path.removeprefix("src/")).decode(errors="replace")


def for_history(files: OutsideFiles) -> dict[str, str]:
    """Short digests by a digest of the path, which may hold a user's name. Programs come first."""
    ranked = sorted(
        (not file.is_program, stable_digest(ascii(path))[:8], file.digest[:8])
        for path, file in files.items()
        if file.digest
    )
    return {name: digest for _, name, digest in ranked[:_FILES_IN_HISTORY]}


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _is_the_systems(path: str) -> bool:
    real = os.path.realpath(path)
    return real.startswith(_SYSTEM_FOLDERS) and not real.startswith("/usr/local/")
