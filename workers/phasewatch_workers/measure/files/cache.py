"""Folders that are made once and found again by key, and scratch space for one job."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from phasewatch.core.errors import CacheDamaged, Cancelled
from phasewatch.core.records import stable_digest
from phasewatch.frozen import frozen
from phasewatch_workers.measure.files.eviction import cache_limit_bytes, trim
from phasewatch_workers.measure.files.locks import is_current, locked, try_lock
from phasewatch_workers.measure.files.seals import (
    digest_if_whole,
    is_still,
    seal,
    sealed,
    unseal,
    unsealed,
)
from phasewatch_workers.measure.files.trees import digest_tree, remove_tree

# Raise it when an entry's content or meaning changes, so that old entries are never read.
_FORMAT = 1
# A file system's clock is coarser than ours.
_CLOCK_SLACK_S = 1


def cache_key(*parts: object) -> str:
    return stable_digest(_FORMAT, *parts)


@frozen
class Entry:
    path: Path
    digest: str
    was_cached: bool


class Cache:
    """One job's use of the cache. What it was given stays in place until it closes."""

    def __init__(self, home: Path, *, fresh: bool, is_handed_on: bool = False) -> None:
        """One that `is_handed_on` to other machines keeps only what this job used."""
        self._used_since_s = time.time() - _CLOCK_SLACK_S if is_handed_on else None
        self.home = home
        self.fresh = fresh
        self._limit_bytes = cache_limit_bytes(home)
        self._held = ExitStack()
        self._claimed: set[Path] = set()
        # Each folder that was handed out, with its digest and when it had that.
        self._in_use: dict[Path, tuple[str, float]] = {}
        self._made_folders: list[Path] = []
        self._made_texts: list[Path] = []

    def __enter__(self) -> Self:
        with locked(self.home / "locks/scratch"):
            parent = self.home / "scratch"
            parent.mkdir(exist_ok=True)
            abandoned = [path for path in parent.iterdir() if self._take_over(path)]
            self._scratch = Path(tempfile.mkdtemp(dir=parent))
            self._held.enter_context(locked(self._scratch / "owner"))
        self._held.callback(remove_tree, self._scratch)
        for path in abandoned:
            remove_tree(path)
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()
        trim(self.home, self._limit_bytes, self._used_since_s)

    @contextmanager
    def noticing_damage(self) -> Iterator[None]:
        """For a job whose commands cannot write to an entry. What failed may be our fault."""
        try:
            yield
        except Cancelled:
            raise
        except Exception:
            self._refuse_if_damaged()
            raise
        self._refuse_if_damaged()

    def _refuse_if_damaged(self) -> None:
        if all(is_still(path, *known) for path, known in self._in_use.items()):
            return
        # Any of these may have been made from the damaged one.
        for path in self._made_folders:
            unseal(path)
        for path in self._made_texts:
            path.unlink(missing_ok=True)
        raise CacheDamaged

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    @contextmanager
    def temporary_folder(self) -> Iterator[Path]:
        folder = self.new_folder()
        try:
            yield folder
        finally:
            remove_tree(folder)

    def folder(
        self,
        kind: str,
        key: str,
        make: Callable[[Path], None],
        is_usable: Callable[[Path], bool] = lambda _: True,
    ) -> Entry:
        """`make` fills an empty folder. If it raises, nothing is kept.

        An entry that is damaged is made again, as is one that is whole but not usable here.
        """
        path = self.home / "cache" / kind / key
        lock_path = path.with_suffix(".lock")
        lock = self._held.enter_context(locked(lock_path, exclusive=False))
        os.utime(lock_path)
        since_s = time.time() - _CLOCK_SLACK_S
        if not self.fresh and (digest := digest_if_whole(path)):
            self._in_use.setdefault(path, (digest, since_s))
            if is_usable(path):
                return Entry(path, digest, was_cached=True)
        made = self.new_folder()
        make(made)
        since_s, digest = time.time() - _CLOCK_SLACK_S, digest_tree(made)
        # Somebody who is reading the old entry keeps it, and this job uses its own copy.
        if not try_lock(lock, exclusive=True):
            self._in_use[made] = digest, since_s
            return Entry(made, digest, was_cached=False)
        if path.exists():
            path.rename(self.new_folder() / key)
        self._in_use[path] = digest, since_s
        self._made_folders.append(path)
        seal(path, digest)
        made.rename(path)
        try_lock(lock, exclusive=False)
        return Entry(path, digest, was_cached=False)

    def has(self, kind: str, key: str) -> bool:
        return not self.fresh and (self.home / "cache" / kind / key).exists()

    def claim(self, kind: str, key: str) -> Path | None:
        """A folder that lasts, for this job alone to change. None while another job has it."""
        path = self.home / "cache" / kind / key
        if path not in self._claimed:
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = self._held.enter_context(path.with_suffix(".lock").open("ab"))
            if not (try_lock(lock, exclusive=True) and is_current(lock, path.with_suffix(".lock"))):
                return None
            os.utime(lock.fileno())
            path.mkdir(exist_ok=True)
            self._claimed.add(path)
        return path

    def text(self, kind: str, key: str, make: Callable[[], str]) -> tuple[str, bool]:
        """A small result, and whether it came from the cache."""
        if not self.fresh and (text := self.recall(kind, key)) is not None:
            return text, True
        self.keep(kind, key, text := make())
        return text, False

    def recall(self, kind: str, key: str) -> str | None:
        """Even for a job that is to be fresh."""
        path = self.home / "cache" / kind / key
        try:
            # What was used least recently is evicted first.
            os.utime(path)
            return unsealed(path.read_bytes())
        except FileNotFoundError:
            return None

    def keep(self, kind: str, key: str, text: str) -> None:
        path = self.home / "cache" / kind / key
        with self.temporary_folder() as folder:
            (folder / "text").write_bytes(sealed(text))
            path.parent.mkdir(parents=True, exist_ok=True)
            (folder / "text").replace(path)
        self._made_texts.append(path)

    def _take_over(self, scratch: Path) -> bool:
        """Whether this is what a killed job left behind."""
        try:
            owner = self._held.enter_context((scratch / "owner").open("rb"))
        except FileNotFoundError:
            return True
        if try_lock(owner, exclusive=True):
            return True
        owner.close()
        return False
