"""What a build does with the repository's files, as their dates tell."""

import os
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from phasewatch_workers.measure.files.trees import digest_file
from phasewatch_workers.measure.git.checkout import FIXED_TIME_S
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.git.sources import Sources

_UNREAD_NS = FIXED_TIME_S * 10**9


class FileWatch:
    """Linux dates a file's first reading after its last change, unless it is mounted `noatime`."""

    def __init__(
        self, root: Path, paths: Collection[str], renewed: set[str], known_to_be_read: set[str]
    ) -> None:
        """Dates the `renewed` files now, which tells a build system to look at them."""
        self._root, self._changed_at_ns, now_ns = root, dict[str, int](), time.time_ns()
        for path in paths:
            file = f"{root}/{path}"
            with suppress(OSError):
                changed_at_ns = now_ns if path in renewed else os.lstat(file).st_mtime_ns
                if path in renewed or path not in known_to_be_read:
                    os.utime(file, ns=(_UNREAD_NS, changed_at_ns), follow_symlinks=False)
                # The file system may have rounded it.
                self._changed_at_ns[path] = os.lstat(file).st_mtime_ns

    def _status(self, path: str) -> os.stat_result | None:
        with suppress(OSError):
            return os.lstat(f"{self._root}/{path}")
        return None

    def read(self) -> set[str]:
        statuses = ((path, self._status(path)) for path in self._changed_at_ns)
        return {path for path, status in statuses if status and status.st_atime_ns != _UNREAD_NS}

    def rewritten(self, commit: Commit, sources: Sources) -> str | None:
        """A file that no longer has the commit's content, as after `patch` or `sed -i`."""
        touched = {
            path
            for path, changed_at_ns in self._changed_at_ns.items()
            if (status := self._status(path)) is None or status.st_mtime_ns != changed_at_ns
        }
        if not touched:
            return None
        with sources.cache.temporary_folder() as originals:
            sources.write(commit, originals, only=touched)
            for path in sorted(touched):
                try:
                    if digest_file(self._root / path) != digest_file(originals / path):
                        return path
                except OSError:
                    return path
        return None
