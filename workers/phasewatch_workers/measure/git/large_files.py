"""Git LFS. A mirror holds only pointers, and builds need the files that they stand for.

This speaks the batch API itself. The git-lfs program would obey a pull request's .lfsconfig, and
cannot refuse a download by its size.
"""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phasewatch.core.errors import Cancelled, GitUnavailable
from phasewatch.core.text import size_text
from phasewatch.settings import host_settings
from phasewatch_workers.measure.files.untrusted import locate_untrusted
from phasewatch_workers.measure.git.fetching import FetchTooLarge
from phasewatch_workers.measure.git.mirror import Mirror, as_https, basic_authorization, over_http
from phasewatch_workers.measure.git.repository import GitError

if TYPE_CHECKING:
    from requests import Response

_MAX_POINTER_BYTES = 1024
_POINTER = re.compile(
    r"^(\w{40,64}) blob \d+\nversion https://git-lfs\S+\r?\n"
    r"oid sha256:([0-9a-f]{64})\r?\nsize (\d{1,15})\r?$",
    re.MULTILINE,
)
_OBJECTS_IN_A_REQUEST = 100
_MEDIA_TYPE = "application/vnd.git-lfs+json"
_CHUNK_BYTES = 1 << 16


@dataclass(frozen=True)
class Pointer:
    oid: str
    size_bytes: int


class LargeFiles:
    """Those of one commit. They are kept in its mirror, and go when that does."""

    def __init__(self, mirror: Mirror, sha: str, config_sha: str | None) -> None:
        """The .lfsconfig of `config_sha`, a trusted commit, may name another server."""
        self._mirror, self._config_sha = mirror, config_sha
        self._store = mirror.git_dir / "lfs"
        self.by_path = _pointers(mirror, sha)

    @property
    def size_bytes(self) -> int:
        return sum(each.size_bytes for each in self.by_path.values())

    def require_within(self, room_bytes: int) -> None:
        if self.size_bytes > room_bytes:
            raise GitError(
                f"The Git LFS files are larger than the limit of {size_text(room_bytes)}."
            )

    def fetch(self) -> None:
        lacking = {each: path for path, each in self.by_path.items() if not self._has(each)}
        if sum(each.size_bytes for each in lacking) > host_settings().fetch_limit:
            raise FetchTooLarge
        pointers = list(lacking)
        for start in range(0, len(pointers), _OBJECTS_IN_A_REQUEST):
            batch = pointers[start : start + _OBJECTS_IN_A_REQUEST]
            actions = self._where(batch)
            for pointer in batch:
                if not self._obtain(pointer, actions.get(pointer.oid)):
                    raise GitError(f"The Git LFS server has no file for `{lacking[pointer]}`.")

    def write(self, folder: Path, only: Sequence[str] = ()) -> None:
        """Over the pointers in a checkout, once they are fetched."""
        for path in self.by_path.keys() & set(only or self.by_path):
            shutil.copyfile(self._store / self.by_path[path].oid, locate_untrusted(folder, path))

    def _has(self, pointer: Pointer) -> bool:
        return _is_content(self._store / pointer.oid, pointer)

    def _endpoint(self) -> str:
        url = self._mirror.url
        if self._config_sha:
            with suppress(GitError):
                source = f"--blob={self._config_sha}:.lfsconfig"
                if self._mirror.read_file(self._config_sha, ".lfsconfig"):
                    named = self._mirror.git("config", "--no-includes", source, "lfs.url")
                    return (as_https(named := over_http(named, url)) or named).rstrip("/")
        url = (as_https(url) or url).rstrip("/")
        return f"{url.removesuffix('.git')}.git/info/lfs" if url.startswith("http") else url

    def _where(self, pointers: Sequence[Pointer]) -> Mapping[str, Any]:
        """How to download each object that the server has."""
        endpoint = self._endpoint()
        if not endpoint.startswith(("http://", "https://")):
            return {each.oid: {"folder": endpoint.removeprefix("file://")} for each in pointers}
        objects = [{"oid": each.oid, "size": each.size_bytes} for each in pointers]
        body = {"operation": "download", "transfers": ["basic"], "objects": objects}
        for is_last in (False, True):
            headers = {"Accept": _MEDIA_TYPE, "Content-Type": _MEDIA_TYPE}
            if token := self._mirror.token_for(endpoint):
                headers["Authorization"] = basic_authorization(token)
            with _request("POST", f"{endpoint}/objects/batch", headers, body) as answer:
                if answer.status_code == 401 and not is_last:
                    self._mirror.renew_token()
                    continue
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    listed = answer.json()["objects"]
                    return {e["oid"]: e.get("actions", {}).get("download") for e in listed}
                break
        raise GitError(f"The Git LFS server answered {answer.status_code}, and gave no files.")

    def _obtain(self, pointer: Pointer, action: Any) -> bool:
        if not isinstance(action, dict):
            return False
        self._store.mkdir(exist_ok=True)
        oid = pointer.oid
        with tempfile.TemporaryDirectory(dir=self._store) as scratch:
            file = Path(scratch, oid)
            if "href" in action:
                self._download(pointer, action, file)
            elif self._endpoint() == self._mirror.url.rstrip("/"):
                for within in ("lfs", ".git/lfs"):
                    with suppress(FileNotFoundError):
                        source = Path(action["folder"], within, "objects", oid[:2], oid[2:4], oid)
                        shutil.copyfile(source, file)
            if is_right := _is_content(file, pointer):
                file.replace(self._store / oid)
        return is_right

    def _download(self, pointer: Pointer, action: Mapping[str, Any], file: Path) -> None:
        # The server names the credentials for this address. Our token never goes there.
        headers = action.get("header") or {}
        with _request("GET", action["href"], headers) as answer, file.open("wb") as output:
            for chunk in answer.iter_content(_CHUNK_BYTES):
                if self._mirror.cancelled():
                    raise Cancelled
                if output.write(chunk) and output.tell() > pointer.size_bytes:
                    return


@contextmanager
def _request(
    verb: str, url: str, headers: Mapping[str, str], body: Any = None
) -> Iterator["Response"]:
    # Few projects get here, and the library is slow to load.
    import requests

    timeout_s = host_settings().fetch_stall_s
    try:
        with requests.request(
            verb, url, headers=dict(headers), json=body, stream=True, timeout=timeout_s
        ) as answer:
            if answer.status_code >= 500 or answer.status_code in (408, 429):
                raise GitUnavailable(f"The Git LFS server answered {answer.status_code}.")
            yield answer
    except requests.RequestException as error:
        # Its text would show a signed address.
        if isinstance(error, ValueError):
            raise GitError("The Git LFS server's address is not valid.") from None
        raise GitUnavailable("The Git LFS server cannot be reached, or broke off.") from None


def _is_content(file: Path, pointer: Pointer) -> bool:
    with suppress(FileNotFoundError), file.open("rb") as content:
        is_as_long = file.stat().st_size == pointer.size_bytes
        return is_as_long and hashlib.file_digest(content, "sha256").hexdigest() == pointer.oid
    return False


def _pointers(mirror: Mirror, sha: str) -> dict[str, Pointer]:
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
    tracked = [path for path, kind in zip(fields[::3], fields[2::3], strict=False) if kind == "lfs"]
    wanted = "".join(f"{blob}\n" for blob in {blobs[path] for path in tracked})
    found = _POINTER.findall(mirror.git("cat-file", "--batch", stdin=wanted))
    pointers = {blob: Pointer(oid, int(size)) for blob, oid, size in found}
    return {path: pointers[blobs[path]] for path in tracked if blobs[path] in pointers}
