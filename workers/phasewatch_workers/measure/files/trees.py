"""Folders of files as a whole: listing, hashing, copying and removing. None follows a symlink."""

import errno
import hashlib
import os
import shutil
import stat
import subprocess
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter
from pathlib import Path, PurePosixPath

from phasewatch.core.config.globs import with_folders
from phasewatch.core.errors import DiskFull, MeasurementError

MAX_FILES = 2_000_000
# By apparent size, since a sparse file costs nothing to make and hours to hash.
MAX_TREE_BYTES = 200 << 30
# An empty file takes no block, but it does take an inode.
BYTES_PER_FILE = 4096
_MAX_LINKS = 40
_NAME = attrgetter("name")

# A file's digest, given the root, its path there, and its status.
FileDigest = Callable[[Path, str, os.stat_result], str]


def _folders(
    root: Path, is_entered: Callable[[str], bool] = lambda _: True
) -> Iterator[tuple[str, list[os.DirEntry[str]]]]:
    """Each folder's path with a slash, and its entries. They can be asked only until the next."""
    pending = [""]
    while pending:
        folder = pending.pop()
        # Through a descriptor, the kernel need not follow each file's whole path.
        descriptor = os.open(os.path.join(root, folder), os.O_RDONLY | os.O_DIRECTORY)
        try:
            with os.scandir(descriptor) as scan:
                entries = sorted(scan, key=_NAME)
            inner = [folder + each.name for each in entries if each.is_dir(follow_symlinks=False)]
            pending += [f"{path}/" for path in inner if is_entered(path)]
            yield folder, entries
        finally:
            os.close(descriptor)


def walk(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Everything under `root`, in a fixed order, each folder before its content."""
    for folder, entries in _folders(root):
        for entry in entries:
            yield folder + entry.name, entry.stat(follow_symlinks=False)


def statuses_by_folder(root: Path) -> Iterator[list[os.stat_result]]:
    """That of `root`, and then of all under it. Quicker than `walk`, where no path is needed."""
    yield [root.stat()]
    for _, entries in _folders(root):
        yield [each.stat(follow_symlinks=False) for each in entries]


def list_tree(root: Path) -> dict[str, os.stat_result]:
    """The files, links and folders of an untrusted tree, within limits."""
    entries, total_bytes = {}, 0
    with _explaining_errors():
        for path, status in walk(root):
            if stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
                entries[path] = status
                total_bytes += status.st_size
            _require_within_limits(len(entries), total_bytes)
    return entries


def list_names(root: Path, within: Collection[str] = (".",)) -> dict[str, bool]:
    """The paths of `list_tree`, each with whether it is a folder. It looks at no file.

    Folders are not read unless they lead to a path of `within`, or lie under one.
    """
    wanted, names = set(within), dict[str, bool]()
    on_the_way = {each for path in wanted for each in with_folders(path)}

    def is_entered(folder: str) -> bool:
        return folder in on_the_way or not wanted.isdisjoint(with_folders(folder))

    with _explaining_errors():
        for folder, entries in _folders(root, is_entered):
            for entry in entries:
                if entry.is_file(follow_symlinks=False) or entry.is_symlink():
                    names[folder + entry.name] = False
                elif entry.is_dir(follow_symlinks=False):
                    names[folder + entry.name] = True
            _require_within_limits(len(names), 0)
    return names


def _require_within_limits(files: int, size_bytes: int) -> None:
    if files > MAX_FILES or size_bytes > MAX_TREE_BYTES:
        raise MeasurementError(
            f"The tree has more than {MAX_FILES:,} files or {MAX_TREE_BYTES >> 30} GiB."
        )


@contextmanager
def _explaining_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MeasurementError(f"The tree cannot be read: {error.strerror}.") from error


def digest_file(path: Path | str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while block := file.read(1 << 16):
            digest.update(block)
    return digest.hexdigest()


def digest_tree(
    root: Path, digest_of: FileDigest = lambda root, path, _: digest_file(f"{root}/{path}")
) -> str:
    """Changes with any name, content, link or execute bit."""
    digest = hashlib.sha256()
    for path, status in list_tree(root).items():
        if stat.S_ISLNK(status.st_mode):
            content = "-> " + os.readlink(root / path)
        elif stat.S_ISREG(status.st_mode):
            content = f"{status.st_mode & stat.S_IXUSR} {digest_of(root, path, status)}"
        else:
            content = "/"
        digest.update(os.fsencode(f"{path}\0{content}\0"))
    return digest.hexdigest()


def link_tree(source: Path, destination: Path, paths: Iterable[str] | None = None) -> None:
    """A copy for reading only: it shares its files with `source` where it can."""
    destination.mkdir(parents=True, exist_ok=True)
    copied_bytes, folders = 0, {""}
    # Without Path, which would cost more than the links.
    for path in list_tree(source) if paths is None else paths:
        original, copy = f"{source}/{path}", f"{destination}/{path}"
        if (folder := path.rpartition("/")[0]) not in folders:
            os.makedirs(f"{destination}/{folder}", exist_ok=True)
            folders.add(folder)
        status = os.lstat(original)
        if stat.S_ISLNK(status.st_mode):
            os.symlink(os.readlink(original), copy)
        elif stat.S_ISDIR(status.st_mode):
            os.makedirs(copy, exist_ok=True)
        else:
            try:
                os.link(original, copy)
            except OSError:
                _require_within_limits(0, copied_bytes := copied_bytes + status.st_size)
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
    # It would give every file a new change time, and so make its digest unknown again.
    if closed := [root for root in roots if not _is_open(root)]:
        command = ["chmod", "-R", "u+rwX,ug-s", "--", *map(str, closed)]
        subprocess.run(command, capture_output=True, check=False)


def _is_open(root: Path) -> bool:
    def is_fine(mode: int) -> bool:
        needed = 0o700 if stat.S_ISDIR(mode) or mode & 0o111 else 0o600
        return mode & (needed | stat.S_ISUID | stat.S_ISGID) == needed

    with suppress(OSError):
        modes = ({each.st_mode for each in found} for found in statuses_by_folder(root))
        return all(all(map(is_fine, each)) for each in modes)
    return False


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
        elif os.path.islink(f"{root}/{here}"):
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
