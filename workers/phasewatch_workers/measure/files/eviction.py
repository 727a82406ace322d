"""Keeps cache/ and mirrors/ within their limit, by removing what was used longest ago."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from phasewatch.data_folder import prepare_home
from phasewatch.frozen import frozen
from phasewatch.host_settings import host_settings
from phasewatch_workers.measure.files.locks import is_current, try_lock
from phasewatch_workers.measure.files.seals import DIGESTS_SUFFIX, SEAL_SUFFIX
from phasewatch_workers.measure.files.trees import BYTES_PER_FILE, file_sizes, remove_tree

# The folders of these kinds go on changing, so their sizes cannot be remembered.
_GROWING = ("compiler-caches", "mirrors")
# An edit changes little in a kept tree, and to measure it takes a look at every file.
_SIZE_LASTS_S = {"kept-trees": 600}


@frozen
class _Item:
    path: Path
    # Whoever uses a folder touches this file, and keeps a lock on it. A lone file has none.
    hold: Path | None
    used_at_s: float
    size_bytes: int


def cache_limit_bytes(home: Path) -> int:
    return host_settings().cache_limit or min(20 << 30, disk_size_bytes(home) // 4)


def disk_size_bytes(home: Path) -> int:
    status = os.statvfs(home)
    # Some network and FUSE file systems have no size.
    return status.f_blocks * status.f_frsize or 1 << 40


def trim(home: Path, limit_bytes: int, used_since_s: float | None = None) -> None:
    """What a running job holds stays, even beyond the limit.

    With `used_since_s`, the cache is to be handed on. All that is older goes too, and mirrors,
    which stay behind, do not count.
    """
    _evict(home, lambda items: sum(each.size_bytes for each in items) - limit_bytes, used_since_s)


def evict_bytes(home: Path, wanted_bytes: int) -> None:
    _evict(home, lambda _: wanted_bytes, None)


def _evict(home: Path, excess_of: Callable[[list[_Item]], int], used_since_s: float | None) -> None:
    prepare_home(home, "locks", "trash")
    with (home / "locks/eviction").open("ab") as lock:
        if not try_lock(lock, exclusive=True):
            return
        # A folder is moved here first, so that a kill cannot leave half an entry behind.
        trash = home / "trash"
        items = sorted(_items(home), key=lambda item: item.used_at_s)
        if used_since_s is not None:
            items = [item for item in items if item.path.parent.name != "mirrors"]
        excess_bytes = excess_of(items)
        for item in items:
            if excess_bytes <= 0 and item.used_at_s >= (used_since_s or 0):
                break
            if _remove(item, trash):
                excess_bytes -= item.size_bytes
        # The folder itself stays, since a full disk would have no room to make it again.
        for path in trash.iterdir():
            remove_tree(path)


def _items(home: Path) -> Iterator[_Item]:
    for kind in (*home.glob("cache/*/"), home / "mirrors"):
        suffix = ".held" if kind.name == "mirrors" else ".lock"
        for path in kind.iterdir() if kind.is_dir() else ():
            with suppress(FileNotFoundError):
                if path.is_dir():
                    hold = path.with_suffix(suffix)
                    used_at_s = (hold if hold.exists() else path).stat().st_mtime
                    yield _Item(path, hold, used_at_s, _folder_bytes(path))
                elif not path.suffix:
                    status = path.stat()
                    yield _Item(path, None, status.st_mtime, max(status.st_size, BYTES_PER_FILE))
                elif path.suffix == ".lock" == suffix and not path.with_suffix("").exists():
                    # A failed build's, unless it is held.
                    yield _Item(path.with_suffix(""), path, path.stat().st_mtime, BYTES_PER_FILE)


def forget_size(folder: Path) -> None:
    """Of one that may have grown by much."""
    folder.with_suffix(".size").unlink(missing_ok=True)


def _folder_bytes(folder: Path) -> int:
    memo, made_at = folder.with_suffix(".size"), str(folder.stat().st_ctime_ns)
    with suppress(OSError, ValueError):
        remembered_at, remembered = memo.read_text().split()
        age_s = time.time() - memo.stat().st_mtime
        if remembered_at == made_at or 0 <= age_s < _SIZE_LASTS_S.get(folder.parent.name, 0):
            return int(remembered)
    size_bytes = 0
    with suppress(OSError):
        for each in file_sizes([folder]):
            size_bytes += each
        if folder.parent.name not in _GROWING:
            memo.write_text(f"{made_at} {size_bytes}")
    return size_bytes


def _remove(item: _Item, trash: Path) -> bool:
    if item.hold is None:
        item.path.unlink(missing_ok=True)
        return True
    with item.hold.open("ab") as hold:
        if not (try_lock(hold, exclusive=True) and is_current(hold, item.hold)):
            return False
        with suppress(FileNotFoundError):
            os.rename(item.path, trash / uuid4().hex)
        # The hold goes last: without it, a newcomer would start on the entry.
        beside = ".size", DIGESTS_SUFFIX, SEAL_SUFFIX, ".lock", item.hold.suffix
        for suffix in dict.fromkeys(beside):
            item.path.with_suffix(suffix).unlink(missing_ok=True)
    return True
