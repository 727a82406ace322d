"""Downloads files from a Git LFS server, through its batch API.

The git-lfs program would obey a pull request's .lfsconfig, and cannot refuse a download by its
size.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from pydantic import ValidationError

from phasewatch.core.errors import Cancelled, GitUnavailable
from phasewatch.core.records import Record
from phasewatch.frozen import frozen
from phasewatch.host_settings import host_settings
from phasewatch.report.text_safety import printable, shorten
from phasewatch_workers.measure.git.mirror import Mirror, basic_authorization
from phasewatch_workers.measure.git.repository import GitError

if TYPE_CHECKING:
    from requests import Response

_OBJECTS_IN_A_REQUEST = 100
_MEDIA_TYPE = "application/vnd.git-lfs+json"
_CHUNK_BYTES = 1 << 16
_MAX_ANSWER_BYTES = 4 << 20
_MAX_MESSAGE_LENGTH = 300
_MAX_REDIRECTS = 5
_QUOTA_USED_UP = 509


@frozen
class Pointer:
    oid: str
    size_bytes: int


class _Link(Record):
    href: str
    # The credentials for this address. Our token never goes there.
    header: dict[str, str] | None = None


class _Problem(Record):
    message: str = ""


class _Object(Record):
    oid: str
    actions: dict[str, _Link | None] | None = None
    error: _Problem | None = None


class _Batch(Record):
    objects: list[_Object]


class _LinkRefused(GitError):
    pass


class LfsServer:
    def __init__(self, url: str, mirror: Mirror) -> None:
        """`mirror` has the token."""
        self._url, self._mirror = url, mirror

    def download(self, paths: Mapping[Pointer, str], folder: Path) -> Iterator[Pointer]:
        """Gives each once it is in `folder`, named by its oid. `paths` are for messages."""
        pointers = list(paths)
        for start in range(0, len(pointers), _OBJECTS_IN_A_REQUEST):
            batch = pointers[start : start + _OBJECTS_IN_A_REQUEST]
            listed = self._ask_for(batch)
            for number, pointer in enumerate(batch):
                try:
                    self._save(pointer, paths[pointer], listed.get(pointer.oid), folder)
                except _LinkRefused:
                    # Links expire while earlier files download, and each server says so its way.
                    listed = self._ask_for(batch[number:])
                    self._save(pointer, paths[pointer], listed.get(pointer.oid), folder)
                yield pointer

    def _ask_for(self, pointers: Sequence[Pointer]) -> dict[str, _Object]:
        objects = [{"oid": each.oid, "size": each.size_bytes} for each in pointers]
        body = {"operation": "download", "transfers": ["basic"], "objects": objects}
        status, text = self._post(body)
        if status == 401:
            self._mirror.renew_token()
            status, text = self._post(body)
        with suppress(ValidationError):
            return {each.oid: each for each in _Batch.model_validate_json(text).objects}
        raise GitError(f"The Git LFS server answered {status}, and gave no files.{_says(text)}")

    def _post(self, body: object) -> tuple[int, bytes]:
        """After a 301 or 302, the library would ask again with GET, and without the body."""
        url = f"{self._url}/objects/batch"
        for _ in range(_MAX_REDIRECTS + 1):
            headers = {"Accept": _MEDIA_TYPE, "Content-Type": _MEDIA_TYPE}
            if token := self._mirror.token_for(url):
                headers["Authorization"] = basic_authorization(token)
            with _request("POST", url, headers, json=body, allow_redirects=False) as answer:
                if not answer.is_redirect:
                    return answer.status_code, _start_of(answer)
                url = urljoin(url, answer.headers["Location"])
        raise GitError(f"The Git LFS server redirects more than {_MAX_REDIRECTS} times.")

    def _save(self, pointer: Pointer, path: str, listed: _Object | None, folder: Path) -> None:
        link = listed and listed.actions and listed.actions.get("download")
        if not link:
            why = _quoted(listed.error.message) if listed and listed.error else ""
            raise GitError(f"The Git LFS server has no file for `{path}`.{why}")
        with _request("GET", link.href, link.header or {}) as answer:
            if not answer.ok:
                raise _LinkRefused(
                    f"The Git LFS server answered {answer.status_code} for `{path}`."
                    f"{_says(_start_of(answer))}"
                )
            with (folder / pointer.oid).open("wb") as file:
                for chunk in answer.iter_content(_CHUNK_BYTES):
                    if self._mirror.cancelled():
                        raise Cancelled
                    file.write(chunk)
                    if file.tell() > pointer.size_bytes:
                        return


@contextmanager
def _request(verb: str, url: str, headers: Mapping[str, str], **more: Any) -> Iterator["Response"]:
    # Few projects get here, and the library is slow to load.
    import requests

    timeout_s = host_settings().fetch_stall_s
    try:
        with requests.request(
            verb, url, headers=dict(headers), stream=True, timeout=timeout_s, **more
        ) as answer:
            status = answer.status_code
            if status in (408, 429) or (status >= 500 and status != _QUOTA_USED_UP):
                says = _says(_start_of(answer))
                raise GitUnavailable(f"The Git LFS server answered {status}.{says}")
            yield answer
    except ValueError:
        # The library's text would show a signed address.
        raise GitError("The Git LFS server's address is not valid.") from None
    except requests.RequestException:
        raise GitUnavailable("The Git LFS server cannot be reached, or broke off.") from None


def _start_of(answer: "Response") -> bytes:
    text = bytearray()
    for chunk in answer.iter_content(_CHUNK_BYTES):
        text += chunk
        if len(text) > _MAX_ANSWER_BYTES:
            break
    return bytes(text)


def _says(answer: bytes) -> str:
    with suppress(ValidationError):
        return _quoted(_Problem.model_validate_json(answer).message)
    return ""


def _quoted(message: str) -> str:
    """As code, so that a comment shows it as text."""
    line = printable(" ".join(message.replace("`", "'").split()))
    return f" It says: `{shorten(line, _MAX_MESSAGE_LENGTH)}`" if line else ""
