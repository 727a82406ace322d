"""Git repositories: a user's own, and our mirrors of remote ones."""

import base64
import hashlib
import os
import re
import subprocess
import weakref
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

from phasewatch.core.errors import InputError
from phasewatch.core.sizes import size_text
from phasewatch.report.text_safety import printable, shorten
from phasewatch_workers.measure.locks import locked
from phasewatch_workers.measure.trees import MAX_FILES

_TIMEOUT_S = 3600
_MAX_FILE_BYTES = 8 << 20
_MAX_LISTING_BYTES = 512 << 20
_SHAS_IN_A_CALL = 500
_LATEST_DATE_S = 2**37
_ALL_REFS = ("+HEAD:refs/default", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
# Git sets these for a hook, where they would point us at another repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


class GitError(InputError):
    pass


@dataclass(frozen=True)
class Described:
    sha: str
    committed_at: datetime
    title: str


class Repository:
    """Reads a repository, and never changes it."""

    def __init__(self, git_dir: Path, url: str) -> None:
        self.git_dir = git_dir
        # What relative URLs of submodules start from.
        self.url = url
        # A commit never changes, and each question to git costs a process.
        self._known_commits: set[str] = set()
        self._trees: dict[str, str] = {}

    @classmethod
    def containing(cls, folder: Path) -> tuple["Repository", Path]:
        """The repository that `folder` belongs to, and the root of its files."""
        try:
            git_dir = Path(_text(_run(["-C", str(folder), "rev-parse", "--absolute-git-dir"])))
        except GitError as error:
            raise GitError(f"{folder} is not in a git repository. Name one with --repo.") from error
        up = _text(_run(["-C", str(folder), "rev-parse", "--show-cdup"]))
        root = (folder / up).resolve()
        repository = cls(git_dir, str(root))
        repository.url = repository.git("config", "--default", str(root), "remote.origin.url")
        return repository, root

    def git(self, *arguments: str, env: Mapping[str, str] | None = None) -> str:
        return _text(self._bytes(*arguments, env=env))

    def resolve(self, name: str) -> str:
        if name in self._known_commits:
            return name
        try:
            sha = self.git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        except GitError as error:
            raise GitError(f"The repository has no commit `{name}`.") from error
        self._known_commits.add(sha)
        return sha

    def has(self, sha: str) -> bool:
        try:
            return self.resolve(sha) == sha
        except GitError:
            return False

    def merge_base(self, first: str, second: str) -> str:
        commits = self.resolve(first), self.resolve(second)
        try:
            sha = self.git("merge-base", *commits)
        except GitError as error:
            raise GitError(f"{first[:7]} and {second[:7]} have no common ancestor.") from error
        self._known_commits.add(sha)
        return sha

    def tree(self, sha: str) -> str:
        sha = self.resolve(sha)
        if sha not in self._trees:
            self._trees[sha] = self.git("rev-parse", "--verify", f"{sha}^{{tree}}")
        return self._trees[sha]

    def read_file(self, sha: str, path: str) -> bytes | None:
        listing = self.git(
            "ls-tree", "--long", "--full-tree", self.resolve(sha), "--", path
        ).split()
        if not listing or listing[1] != "blob":
            return None
        if int(listing[3]) > _MAX_FILE_BYTES:
            raise GitError(f"`{path}` is larger than the limit of {_MAX_FILE_BYTES >> 20} MiB.")
        return self._bytes("cat-file", "blob", listing[2])

    def require_within_limits(self, sha: str, max_bytes: int | None = None) -> int:
        """A few small objects can stand for a billion files, so they are counted as they come.

        With `max_bytes`, returns the size of a checkout.
        """
        sizes = [] if max_bytes is None else ["--long"]
        command = ["git", f"--git-dir={self.git_dir}", "ls-tree", "-r", "-t", "--full-tree", *sizes]
        listing_bytes = total_bytes = 0
        with subprocess.Popen(
            [*command, self.resolve(sha)],
            env=_environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as git:
            for files, line in enumerate(git.stdout or (), start=1):
                listing_bytes += len(line)
                if sizes and (size := line.split(maxsplit=4)[3]).isdigit():
                    total_bytes += int(size)
                if files > MAX_FILES or listing_bytes > _MAX_LISTING_BYTES:
                    problem = f"has more than {MAX_FILES:,} files, or too long paths"
                elif max_bytes is not None and total_bytes > max_bytes:
                    problem = f"is larger than the limit of {size_text(max_bytes)}"
                else:
                    continue
                git.kill()
                raise GitError(f"The tree of {sha[:7]} {problem}.")
        return total_bytes

    def changed_paths(self, first: str, second: str) -> list[str]:
        commits = self.resolve(first), self.resolve(second)
        self.require_within_limits(second)
        listing = self.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", *commits)
        return [path for path in listing.split("\0") if path]

    def describe(self, shas: Collection[str]) -> list[Described]:
        listed, described = list(shas), []
        options = ("-z", "--no-walk", "--no-show-signature", "--format=%H %ct %s")
        for start in range(0, len(listed), _SHAS_IN_A_CALL):
            log = self.git("log", *options, *listed[start : start + _SHAS_IN_A_CALL])
            for sha, seconds, title in (line.split(" ", 2) for line in log.split("\0") if line):
                moment = datetime.fromtimestamp(min(int(seconds or 0), _LATEST_DATE_S), UTC)
                described.append(Described(sha, moment, shorten(printable(title))))
        return described

    def token_for(self, url: str) -> str | None:
        """The credentials that also open `url`."""
        return None

    def _bytes(self, *arguments: str, env: Mapping[str, str] | None = None) -> bytes:
        return _run([f"--git-dir={self.git_dir}", *arguments], env)


class Mirror(Repository):
    """Our own bare copy of a remote repository."""

    def __init__(self, home: Path, key: str) -> None:
        name = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:24]
        super().__init__(home.resolve() / "mirrors" / f"{name}.git", url="")
        self._token: str | None = None
        # While this object lives, eviction leaves the mirror alone.
        holding, hold = ExitStack(), self.git_dir.with_suffix(".held")
        holding.enter_context(locked(hold, exclusive=False))
        weakref.finalize(self, holding.close)
        os.utime(hold)
        with locked(self.git_dir.with_suffix(".lock")):
            if not (self.git_dir / "objects").exists():
                _run(["init", "--quiet", "--bare", "--template=", str(self.git_dir)])

    def fetch(
        self,
        url: str,
        refspecs: Sequence[str],
        token: str | None = None,
        limited_by: Sequence[str] = (),
    ) -> None:
        """`limited_by` takes git's options for fetching less, such as --depth."""
        self.url, self._token = url, token
        settings = {"gc.autoDetach": "false", "protocol.ext.allow": "never"}
        if token and url.startswith(("https://", "http://")):
            # Through the environment, the token is neither on disk nor in a process listing.
            secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            settings[f"http.{url}.extraHeader"] = f"Authorization: Basic {secret}"
        env = {"GIT_CONFIG_COUNT": str(len(settings))}
        for number, (key, value) in enumerate(settings.items()):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        with locked(self.git_dir.with_suffix(".lock")):
            # We are the only writer, so any of git's own locks was left by a killed fetch.
            for stale in (*self.git_dir.glob("*.lock"), *self.git_dir.glob("refs/**/*.lock")):
                stale.unlink()
            options = ["--quiet", "--no-tags", "--force", "--no-recurse-submodules"]
            # Pruning clears the way for a branch a/b where a was. It also drops a ref that was
            # fetched by a short name.
            if all(refspec.lstrip("+").startswith("refs/") for refspec in refspecs):
                options.append("--prune")
            self.git("fetch", *options, *limited_by, "--end-of-options", url, *refspecs, env=env)

    def obtain(self, url: str, ref: str, token: str | None, along_with: str | None = None) -> str:
        """The commit that `ref` names at `url`, fetched unless it is a commit that we have.

        `along_with` is a ref that will be wanted next. If it exists, one fetch brings both.
        """
        self.url, self._token = url, token
        is_commit = re.fullmatch("[0-9a-f]{40}", ref)
        if is_commit and self.has(ref):
            return ref
        if along_with:
            with suppress(GitError):
                return self._fetch_and_keep(ref, along_with)
        try:
            return self._fetch_and_keep(ref)
        except GitError:
            # Not every server gives out commits by id, and none by a shortened one.
            if not re.fullmatch("[0-9a-f]{7,40}", ref):
                raise
        self.fetch(url, _ALL_REFS, token)
        return self.resolve(ref)

    def token_for(self, url: str) -> str | None:
        return self._token if same_server(url, self.url) else None

    def _fetch_and_keep(self, *refs: str) -> str:
        """Returns the commit of the first."""
        kept = {ref: f"refs/wanted/{hashlib.sha256(ref.encode()).hexdigest()[:24]}" for ref in refs}
        self.fetch(self.url, [f"+{ref}:{name}" for ref, name in kept.items()], self._token)
        return self.resolve(kept[refs[0]])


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


def _text(output: bytes) -> str:
    return os.fsdecode(output).rstrip("\n")


def _environment() -> dict[str, str]:
    inherited = {
        key: value for key, value in os.environ.items() if key not in _REPOSITORY_VARIABLES
    }
    return {**inherited, "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}


def _run(arguments: Sequence[str], env: Mapping[str, str] | None = None) -> bytes:
    try:
        done = subprocess.run(
            ["git", *arguments],
            env={**_environment(), **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_S,
            check=False,
        )
    except FileNotFoundError as error:
        raise GitError("git is not installed.") from error
    except (subprocess.TimeoutExpired, ValueError) as error:
        raise GitError(f"git could not run: {type(error).__name__}.") from error
    if done.returncode:
        message = re.sub(r"://[^/@\s]*@", "://", done.stderr.decode(errors="replace"))
        raise GitError(f"git failed: {' '.join(message.split())[-500:]}")
    return done.stdout
