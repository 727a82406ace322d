"""Folders of files as a whole: listing, hashing, copying and removing. None follows a symlink."""

import errno
import hashlib
import os
import shutil
import stat
import subprocess
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath

from phasewatch.core.errors import DiskFull, MeasurementError

MAX_FILES = 2_000_000
# By apparent size, since a sparse file costs nothing to make and hours to hash.
MAX_TREE_BYTES = 200 << 30
# An empty file takes no block, but it does take an inode.
BYTES_PER_FILE = 4096
_MAX_LINKS = 40
_SETTLED_AFTER_S = 2


def walk(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Everything under `root`, in a fixed order, each folder before its content."""
    pending = [""]
    while pending:
        folder = pending.pop()
        with os.scandir(root / folder) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
        for entry in entries:
            status = entry.stat(follow_symlinks=False)
            yield folder + entry.name, status
            if stat.S_ISDIR(status.st_mode):
                pending.append(f"{folder}{entry.name}/")


def list_tree(root: Path) -> dict[str, os.stat_result]:
    """The files, links and folders of an untrusted tree, within limits."""
    entries, total_bytes = {}, 0
    try:
        for path, status in walk(root):
            if stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
                entries[path] = status
                total_bytes += status.st_size
            if len(entries) > MAX_FILES or total_bytes > MAX_TREE_BYTES:
                raise MeasurementError(
                    f"The tree has more than {MAX_FILES:,} files or {MAX_TREE_BYTES >> 30} GiB."
                )
    except OSError as error:
        raise MeasurementError(f"The tree cannot be read: {error.strerror}.") from error
    return entries


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_installed_file(path: Path) -> str:
    """A worker meets the same tools in every job, so it reads each again only once it changes."""
    status = path.stat()
    # Timestamps are coarse: a file that has just changed could change again and keep its own.
    if time.time() - status.st_ctime < _SETTLED_AFTER_S:
        return digest_file(path)
    return _digest_of_version(
        path, (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns)
    )


@lru_cache(maxsize=1024)
def _digest_of_version(path: Path, _version: tuple[int, ...]) -> str:
    return digest_file(path)


def digest_tree(root: Path) -> str:
    """Changes with any name, content, link or execute bit."""
    digest = hashlib.sha256()
    for path, status in list_tree(root).items():
        if stat.S_ISLNK(status.st_mode):
            content = "-> " + os.readlink(root / path)
        elif stat.S_ISREG(status.st_mode):
            content = f"{status.st_mode & stat.S_IXUSR} {digest_file(root / path)}"
        else:
            content = "/"
        digest.update(os.fsencode(f"{path}\0{content}\0"))
    return digest.hexdigest()


def link_tree(source: Path, destination: Path, paths: Iterable[str] | None = None) -> None:
    """A copy for reading only: it shares its files with `source` where it can."""
    destination.mkdir(parents=True, exist_ok=True)
    for path in list_tree(source) if paths is None else paths:
        original, copy = source / path, destination / path
        copy.parent.mkdir(parents=True, exist_ok=True)
        if original.is_symlink():
            copy.symlink_to(os.readlink(original))
        elif original.is_dir():
            copy.mkdir(exist_ok=True)
        else:
            try:
                os.link(original, copy)
            except OSError:
                shutil.copy2(original, copy)


def copy_tree(source: Path, destination: Path) -> None:
    """A copy that may be written to. It is free on file systems that can share blocks."""
    command = [
        "env",
        "LC_ALL=C",
        "cp",
        "-a",
        "--reflink=auto",
        "-T",
        "--",
        str(source),
        str(destination),
    ]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.stderr.rstrip().endswith(os.strerror(errno.ENOSPC)):
        raise DiskFull
    if done.returncode:
        raise MeasurementError("A folder could not be copied.", done.stderr[-2000:])


def reclaim(*roots: Path) -> None:
    """Undo whatever hostile code did to the permissions."""
    subprocess.run(["chmod", "-R", "u+rwX,ug-s", "--", *roots], capture_output=True, check=False)


def remove_tree(root: Path) -> None:
    try:
        shutil.rmtree(root)
    except (OSError, RecursionError):
        reclaim(root)
        subprocess.run(["rm", "-rf", "--", root], capture_output=True, check=False)


def follow_links(root: Path, mounted_at: str, path: str) -> list[str]:
    """The links on the way to `path`, then the place it leads to, as the sandbox would see it.

    Empty when the way leaves the tree or never ends.
    """
    links: list[str] = []
    reached: list[str] = []
    ahead = list(PurePosixPath(path).parts)
    while ahead:
        part = ahead.pop(0)
        here = "/".join([*reached, part])
        if part == "..":
            if not reached:
                return []
            reached.pop()
        elif os.path.islink(root / here):
            links.append(here)
            target = PurePosixPath(os.readlink(root / here))
            if target.is_relative_to(mounted_at):
                reached, target = [], target.relative_to(mounted_at)
            if target.is_absolute() or len(links) > _MAX_LINKS:
                return []
            ahead = [*target.parts, *ahead]
        else:
            reached.append(part)
    return [*links, "/".join(reached)]


def file_sizes(paths: Iterable[Path]) -> Iterator[int]:
    """The disk space of everything at or under `paths`, which may be changing.

    Raises OSError if a folder is closed to us, or nested too deep.
    """
    seen = set()
    pending: list[Iterator[str]] = [map(str, paths)]
    while pending:
        try:
            path = next(pending[-1])
            status = os.lstat(path)
            if stat.S_ISDIR(status.st_mode):
                pending.append(_entries(path))
            elif status.st_nlink > 1:
                is_known = status.st_ino in seen
                seen.add(status.st_ino)
                if is_known:
                    yield 0
                    continue
        except StopIteration:
            pending.pop()
        except (FileNotFoundError, NotADirectoryError):
            continue
        else:
            yield max(status.st_blocks * 512, BYTES_PER_FILE)


def _entries(folder: str) -> Iterator[str]:
    with os.scandir(folder) as scan:
        yield from (entry.path for entry in scan)
