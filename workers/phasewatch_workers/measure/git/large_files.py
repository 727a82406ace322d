"""Git LFS. A mirror holds only pointers, and builds need the files that they stand for."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG
from typing import Self

from phasewatch.core.text import size_text
from phasewatch.frozen import frozen
from phasewatch.host_settings import host_settings
from phasewatch_workers.measure.files.trees import digest_file, walk
from phasewatch_workers.measure.files.untrusted import locate_untrusted
from phasewatch_workers.measure.git.fetching import FetchTooLarge
from phasewatch_workers.measure.git.lfs_server import LfsServer, Pointer
from phasewatch_workers.measure.git.mirror import Mirror, as_https, over_http
from phasewatch_workers.measure.git.repository import GitError

_MAX_POINTER_BYTES = 1024
_POINTER = re.compile(
    r"^(\w{40,64}) blob \d+\nversion https://git-lfs\S+\r?\n"
    r"oid sha256:([0-9a-f]{64})\r?\nsize (\d{1,15})\r?$",
    re.MULTILINE,
)


@frozen
class LfsSettings:
    """What a .lfsconfig says."""

    url: str = ""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    @classmethod
    def of(cls, mirror: Mirror, sha: str) -> Self:
        values = {}
        with suppress(GitError):
            values = mirror.settings_in(sha, ".lfsconfig")

        def patterns(key: str) -> tuple[str, ...]:
            listed = (each.strip().rstrip("/") for each in values.get(key, "").split(","))
            return tuple(filter(None, listed))

        url = values.get("lfs.url") or values.get("remote.origin.lfsurl", "")
        return cls(url, patterns("lfs.fetchinclude"), patterns("lfs.fetchexclude"))


class LargeFiles:
    """Those of one commit. They are kept in its mirror, and go when that does."""

    def __init__(self, mirror: Mirror, sha: str, settings: LfsSettings) -> None:
        self._mirror, self._settings = mirror, settings
        self._store = mirror.git_dir / "lfs"
        self.by_path = _pointers(mirror, sha, settings)

    @property
    def size_bytes(self) -> int:
        return sum(each.size_bytes for each in self.by_path.values())

    def require_within(self, room_bytes: int) -> None:
        if self.size_bytes > room_bytes:
            raise GitError(
                f"The Git LFS files are larger than the limit of {size_text(room_bytes)}."
            )

    def take_copies_from(self, folder: Path) -> None:
        """Of those that lie anywhere in it, under any name. They need no download then."""
        lacking = self._lacking()
        sizes = {each.size_bytes for each in lacking}
        for path, status in walk(folder) if lacking else ():
            if S_ISREG(status.st_mode) and status.st_size in sizes:
                found = Pointer(digest_file(folder / path), status.st_size)
                if lacking.pop(found, None):
                    self._store.mkdir(exist_ok=True)
                    shutil.copyfile(folder / path, self._store / found.oid)

    def fetch(self) -> None:
        if not (lacking := self._lacking()):
            return
        if sum(each.size_bytes for each in lacking) > host_settings().fetch_limit:
            raise FetchTooLarge
        self._store.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._store) as scratch:
            for pointer in self._bring(lacking, Path(scratch)):
                if not _is_content(file := Path(scratch, pointer.oid), pointer):
                    raise GitError(
                        f"The Git LFS server's file for `{lacking[pointer]}` does not have the "
                        "size and digest that its pointer gives."
                    )
                file.replace(self._store / pointer.oid)

    def write(self, folder: Path, only: Sequence[str] = ()) -> None:
        """Over the pointers in a checkout."""
        self.fetch()
        for path in self.by_path.keys() & set(only or self.by_path):
            shutil.copyfile(self._store / self.by_path[path].oid, locate_untrusted(folder, path))

    def _lacking(self) -> dict[Pointer, str]:
        paths = {pointer: path for path, pointer in self.by_path.items()}
        return {
            pointer: path
            for pointer, path in paths.items()
            if not _is_content(self._store / pointer.oid, pointer)
        }

    def _bring(self, paths: Mapping[Pointer, str], folder: Path) -> Iterator[Pointer]:
        own = self._mirror.url
        url = over_http(self._settings.url, own) or own
        url = (as_https(url) or url).rstrip("/")
        if url.startswith(("http://", "https://")):
            url = url if self._settings.url else f"{url.removesuffix('.git')}.git/info/lfs"
            return LfsServer(url, self._mirror).download(paths, folder)
        if url != own.rstrip("/"):
            raise GitError("The Git LFS server that .lfsconfig names is not an HTTP address.")
        return _copy_from_repository(Path(url.removeprefix("file://")), paths, folder)


def _copy_from_repository(
    repository: Path, paths: Mapping[Pointer, str], folder: Path
) -> Iterator[Pointer]:
    """One on this machine has no server."""
    git_dir = repository / ".git" if (repository / ".git").is_dir() else repository
    for pointer, path in paths.items():
        oid = pointer.oid
        try:
            shutil.copyfile(git_dir / "lfs/objects" / oid[:2] / oid[2:4] / oid, folder / oid)
        except FileNotFoundError:
            raise GitError(f"The repository's Git LFS folder has no file for `{path}`.") from None
        yield pointer


def _is_content(file: Path, pointer: Pointer) -> bool:
    with suppress(FileNotFoundError):
        return file.stat().st_size == pointer.size_bytes and digest_file(file) == pointer.oid
    return False


def _pointers(mirror: Mirror, sha: str, settings: LfsSettings) -> dict[str, Pointer]:
    try:
        mirror.git("grep", "--quiet", "filter=lfs", sha, "--", ":(top,glob)**/.gitattributes")
    except GitError:
        return {}
    blobs = {}
    for line in mirror.git("ls-tree", "-rlz", "--full-tree", sha).split("\0")[:-1]:
        summary, _, path = line.partition("\t")
        mode, _, blob, size = summary.split()
        if mode.startswith("100") and size.isdigit() and int(size) <= _MAX_POINTER_BYTES:
            blobs[path] = blob
    with tempfile.TemporaryDirectory() as scratch:
        env, paths = {"GIT_INDEX_FILE": f"{scratch}/index"}, "".join(f"{e}\0" for e in blobs)
        mirror.git("read-tree", sha, env=env)
        asked = "check-attr", "--cached", "--stdin", "-z", "filter"
        fields = mirror.git(*asked, env=env, stdin=paths).split("\0")
        kinds = zip(fields[::3], fields[2::3], strict=False)
        tracked = {path for path, kind in kinds if kind == "lfs"}

        def matching(patterns: Sequence[str]) -> set[str]:
            """Git LFS reads them as .gitignore does, so git can do the matching."""
            options = "-z", "--cached", "--ignored", *(f"--exclude={each}" for each in patterns)
            listing = mirror.git("-C", scratch, "--work-tree=.", "ls-files", *options, env=env)
            return set(listing.split("\0"))

        if settings.include:
            tracked &= matching(settings.include)
        if settings.exclude:
            tracked -= matching(settings.exclude)
    wanted = "".join(f"{blob}\n" for blob in {blobs[path] for path in tracked})
    found = _POINTER.findall(mirror.git("cat-file", "--batch", stdin=wanted))
    pointers = {blob: Pointer(oid, int(size)) for blob, oid, size in found}
    return {path: pointers[blobs[path]] for path in sorted(tracked) if blobs[path] in pointers}
