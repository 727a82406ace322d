"""Our copies of remote repositories, and the URLs that they are fetched from."""

import base64
import hashlib
import os
import re
import time
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from phasewatch.core.errors import DiskFull, GitHubUnavailable, GitUnavailable, MirrorDamaged
from phasewatch_workers.measure.files.disk import is_full, require_home, says_full
from phasewatch_workers.measure.files.locks import locked
from phasewatch_workers.measure.files.trees import remove_tree
from phasewatch_workers.measure.git.fetching import (
    FetchRefused,
    FetchTooLarge,
    OtherHash,
    run_fetch,
)
from phasewatch_workers.measure.git.repository import GitError, Repository, git_error, run_git

_ALL_REFS = ("+HEAD:refs/default", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
_ONLY_NOT_THERE = ("", "fatal: Needed a single revision")
# Each fetch adds one, and every command opens them all.
_MOST_PACKS = 50
_HASH_OF_ID_LENGTH = {40: "sha1", 64: "sha256"}
_FULL_ID = "[0-9a-f]{40}|[0-9a-f]{64}"
_SSH_URL = re.compile(r"(?:ssh|git)://(?:[^@/]*@)?([^:/]+)(?::\d+)?/(.+)|[^@/:]+@([^:/]+):/?(.+)")


class GitTokens(Protocol):
    def git_token(self) -> str | None: ...
    def forget_git_token(self) -> None: ...


class Mirror(Repository):
    """Our own bare copy of a remote repository. A damaged one throws itself away."""

    def __init__(self, home: Path, key: str) -> None:
        require_home(home, "mirrors")
        name = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:24]
        super().__init__(home.resolve() / "mirrors" / f"{name}.git", url="")
        self._token: str | None = None
        # Asked each time in place of the token of the last fetch, which a long job outlives.
        self.tokens: GitTokens | None = None
        self.cancelled: Callable[[], bool] = lambda: False
        # How long to wait for another job's fetch, before the thread is wanted for other work.
        self.patience_s = float("inf")
        # While this object lives, eviction leaves the mirror alone.
        holding, hold = ExitStack(), self.git_dir.with_suffix(".held")
        holding.enter_context(locked(hold, exclusive=False))
        weakref.finalize(self, holding.close)
        os.utime(hold)
        if not os.path.isdir(self.git_dir / "objects"):
            with self.writing():
                if not os.path.isdir(self.git_dir / "objects"):
                    self._start_afresh()
        self._identity = self._identity_now()

    def fetch(
        self,
        url: str,
        refspecs: Sequence[str],
        token: str | None = None,
        limited_by: Sequence[str] = (),
    ) -> None:
        """`limited_by` takes git's options for fetching less, such as --depth."""
        self.url, self._token = url, token
        settings = {"protocol.ext.allow": "never"}
        if token and url.startswith(("https://", "http://")):
            # Through the environment, the token is neither on disk nor in a process listing.
            settings[f"http.{url}.extraHeader"] = f"Authorization: {basic_authorization(token)}"
        env = {"GIT_CONFIG_COUNT": str(len(settings))}
        for number, (key, value) in enumerate(settings.items()):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        options = ["--no-tags", "--force", "--no-recurse-submodules", *limited_by]
        # Pruning clears the way for a branch a/b where a was. It also drops a ref that was
        # fetched by a short name.
        if all(refspec.lstrip("+").startswith("refs/") for refspec in refspecs):
            options.append("--prune")
        with self._suspecting_damage(), self.writing():
            # We are the only writer, so any of git's own locks was left by a killed fetch.
            for stale in (*self.git_dir.glob("*.lock"), *self.git_dir.glob("refs/**/*.lock")):
                stale.unlink(missing_ok=True)
            arguments = [*options, "--end-of-options", url, *refspecs]
            self._expect_hash_of(refspecs)
            try:
                run_fetch(self.git_dir, arguments, env, self.cancelled)
            except OtherHash:
                self._change_hash()
                run_fetch(self.git_dir, arguments, env, self.cancelled)
            if len([*self.git_dir.glob("objects/pack/*.pack")]) > _MOST_PACKS:
                self._ask("-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")

    def obtain(
        self,
        url: str,
        ref: str,
        token: str | None,
        along_with: str | None = None,
        *,
        with_history: bool = True,
    ) -> str:
        """The commit that `ref` names at `url`, fetched unless it is a commit that we have.

        `along_with` is a ref that will be wanted next. If it exists, one fetch brings both.
        """
        self.url, self._token = url, token
        is_commit = re.fullmatch(_FULL_ID, ref)
        if is_commit and self.has(ref):
            return ref
        if not with_history:
            with suppress(FetchRefused):
                return self._fetch_and_keep([ref], ["--depth=1"])
        if along_with:
            with suppress(FetchRefused):
                return self._fetch_and_keep([ref, along_with])
        try:
            return self._fetch_and_keep([ref])
        except FetchRefused:
            # Not every server gives out commits by id, and none by a shortened one.
            if not re.fullmatch("[0-9a-f]{7,64}", ref):
                raise
        self.fetch(url, _ALL_REFS, token, ["--unshallow"] * (self.git_dir / "shallow").exists())
        return self._just_fetched(ref)

    def token_for(self, url: str) -> str | None:
        if not same_server(url, self.url):
            return None
        try:
            return self.tokens.git_token() if self.tokens else self._token
        except GitHubUnavailable as error:
            raise GitUnavailable("GitHub gives no token for fetching just now.") from error

    def renew_token(self) -> None:
        if self.tokens:
            self.tokens.forget_git_token()

    def read_file(self, sha: str, path: str) -> bytes | None:
        data = super().read_file(sha, path)
        # Git says "missing" of a file that is not in the commit, and of one that it has lost.
        if data is None and self.git("ls-tree", "--full-tree", sha, "--", path).startswith("100"):
            with self._suspecting_damage():
                raise git_error(f"cannot read {path}")
        return data

    @contextmanager
    def writing(self) -> Iterator[None]:
        deadline = time.monotonic() + self.patience_s

        def is_cancelled() -> bool:
            if time.monotonic() > deadline:
                raise GitUnavailable("Another job is fetching this repository.")
            return self.cancelled()

        with locked(self.git_dir.with_suffix(".lock"), cancelled=is_cancelled):
            yield

    @property
    def _hash(self) -> str:
        return super()._bytes("rev-parse", "--show-object-format").decode().strip()

    @property
    def _is_empty(self) -> bool:
        return not any(self.git_dir.glob("objects/pack/*.pack"))

    def _expect_hash_of(self, refspecs: Sequence[str]) -> None:
        """Git would take an id of the other hash for the name of a branch."""
        ids = re.findall(rf"^\+?({_FULL_ID}):", "\n".join(refspecs), re.MULTILINE)
        if ids and self._is_empty and self._hash != _HASH_OF_ID_LENGTH[len(ids[0])]:
            self._change_hash()

    def _change_hash(self) -> None:
        """A mirror is made before its server is known, and must have the same hash."""
        other = "sha256" if self._hash == "sha1" else "sha1"
        if not self._is_empty:
            self._start_afresh(other)
            raise MirrorDamaged
        # No job loses anything by this.
        self._start_afresh(other, self._identity_now())

    def _fetch_and_keep(self, refs: Sequence[str], limited_by: Sequence[str] = ()) -> str:
        """Returns the commit of the first."""
        kept = {ref: f"refs/wanted/{hashlib.sha256(ref.encode()).hexdigest()[:24]}" for ref in refs}
        refspecs = [f"+{ref}:{name}" for ref, name in kept.items()]
        self.fetch(self.url, refspecs, self._token, limited_by)
        return self._just_fetched(kept[refs[0]])

    def _just_fetched(self, name: str) -> str:
        try:
            return self.resolve(name)
        except GitError as error:
            self._refuse_if_damaged(error)
            raise

    def _bytes(
        self, *arguments: str, env: Mapping[str, str] | None = None, stdin: str = ""
    ) -> bytes:
        with self._suspecting_damage():
            return super()._bytes(*arguments, env=env, stdin=stdin)

    def _ask(self, *arguments: str) -> None:
        super()._bytes(*arguments)

    @contextmanager
    def _suspecting_damage(self) -> Iterator[None]:
        """Git's words can be a pull request's, so the disk and the mirror are looked at."""
        home = self.git_dir.parents[1]
        try:
            yield
        except (FetchRefused, FetchTooLarge):
            raise
        except GitError as error:
            if self._identity_now() != self._identity:
                raise MirrorDamaged from error
            if error.complaint.strip() in _ONLY_NOT_THERE:
                raise
            if is_full(home) and says_full(error.complaint):
                raise DiskFull from error
            self._refuse_if_damaged(error)
            raise git_error(error.complaint.replace(str(home), "...")) from error

    def _refuse_if_damaged(self, error: GitError) -> None:
        if not self._is_sound():
            with self.writing():
                if self._identity_now() == self._identity:
                    self._start_afresh()
        # Another job may have been quicker to notice.
        if self._identity_now() != self._identity:
            raise MirrorDamaged from error

    def _is_sound(self) -> bool:
        with suppress(GitError):
            self._ask("fsck", "--no-dangling", "--no-progress")
            return True
        return False

    def _identity_now(self) -> bytes:
        """It changes when the mirror is made anew, and so loses what this job has fetched."""
        with suppress(OSError):
            return (self.git_dir / "identity").read_bytes()
        return b""

    def _start_afresh(self, hash_name: str = "sha1", identity: bytes = b"") -> None:
        # These beat the user's settings and git's own defaults. An older git ignores the second.
        formats = {"GIT_DEFAULT_HASH": hash_name, "GIT_DEFAULT_REF_FORMAT": "files"}
        staged = self.git_dir.with_suffix(".new")
        for folder in (staged, self.git_dir):
            remove_tree(folder)
        try:
            run_git(["init", "--quiet", "--bare", "--template=", str(staged)], formats)
        except GitError as error:
            raise DiskFull if says_full(error.complaint) else error from None
        (staged / "identity").write_bytes(identity or os.urandom(16))
        staged.rename(self.git_dir)


def mirror_beside(home: Path, own: Repository | None, url: str) -> Mirror:
    url = over_http(url, own.url) if own and isinstance(own, Mirror) else url
    mirror = Mirror(home, f"trusted {url}")
    mirror.url = url
    return mirror


def obtain_beside(home: Path, own: Repository | None, url: str, ref: str) -> tuple[Mirror, str]:
    """A commit of a repository that the base branch names, without its history."""
    mirror = mirror_beside(home, own, url)
    url = mirror.url
    if own is None:
        return mirror, mirror.obtain(url, ref, None, with_history=False)
    if isinstance(own, Mirror):
        mirror.cancelled = own.cancelled
        mirror.tokens = own.tokens if same_server(url, own.url) else None
    try:
        return mirror, mirror.obtain(url, ref, own.token_for(url), with_history=False)
    except FetchRefused as refusal:
        if refusal.is_about_access and mirror.tokens:
            own.renew_token()
            return mirror, mirror.obtain(url, ref, own.token_for(url), with_history=False)
        if isinstance(own, Mirror) and (public := as_https(url)):
            # A runner has no key for another server, where the repository is usually public.
            return obtain_beside(home, own, public, ref)
        raise


def basic_authorization(token: str) -> str:
    return f"Basic {base64.b64encode(f'x-access-token:{token}'.encode()).decode()}"


def as_https(url: str) -> str | None:
    """None unless it is an ssh or git URL."""
    match = _SSH_URL.fullmatch(url)
    return "https://" + "/".join(filter(None, match.groups())) if match else None


def over_http(url: str, own_url: str) -> str:
    """An ssh URL of our own server becomes one that our token opens. Others stay."""
    with suppress(ValueError):
        own, other = urlsplit(own_url), urlsplit(as_https(url) or "")
        if own.scheme in ("http", "https") and other.hostname == own.hostname:
            return f"{own.scheme}://{own.netloc}{other.path}"
    return url


def same_server(first: str, second: str) -> bool:
    try:
        one, other = urlsplit(first), urlsplit(second)
    except ValueError:
        return False
    return one.scheme in ("http", "https") and one[:2] == other[:2]


def absolute_url(url: str, parent: str) -> str:
    """Git's rule: ./ and ../ start from the parent repository's URL, taken as a folder."""
    if not url.startswith(("./", "../")):
        return url
    result = parent.rstrip("/")
    for part in url.split("/"):
        if part == "..":
            result = re.sub(r"(/[^/:]*|(?<=:)[^/:]*)$", "", result, count=1)
        elif part not in ("", "."):
            result += part if result.endswith(":") else f"/{part}"
    return result
