"""Reading a git repository, be it a user's own or our mirror, and naming what to measure."""

import os
import re
import subprocess
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from phasewatch.core.errors import ConfigError, InputError
from phasewatch.core.text import size_text
from phasewatch.frozen import frozen
from phasewatch.report.text_safety import printable, shorten
from phasewatch_workers.measure.files.trees import MAX_FILES

# A checkout's files have this date, and builds are told that it is today, so no side looks newer.
FIXED_TIME_S = 1_700_000_000
_TIMEOUT_S = 3600
_MAX_FILE_BYTES = 8 << 20
_MAX_LISTING_BYTES = 512 << 20
_SHAS_IN_A_CALL = 500
_LATEST_DATE_S = 2**37
# Git sets these for a hook, where they would point us at another repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


class GitError(InputError):
    # All that git printed, where it was git that failed.
    complaint = ""


@frozen
class Described:
    sha: str
    committed_at: datetime
    title: str


class Repository:
    """Reads a repository, and never changes it."""

    def __init__(self, git_dir: Path, url: str) -> None:
        self.git_dir = git_dir
        # Of the user's own checkout.
        self.root: Path | None = None
        # What relative URLs of submodules start from.
        self.url = url
        # A commit never changes, and each question to git costs a process.
        self._known_commits: set[str] = set()
        self._trees: dict[str, str] = {}
        self._last_changes = ("", ""), ""
        self._env: dict[str, str] = {}
        # The git folders that hold some commits of submodules, besides the usual ones.
        self.submodule_folders: dict[str, Path] = {}

    def also_read(self, objects: Path) -> None:
        self._env = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted_path(objects)}

    def local_submodule(self, name: str, path: str, url: str, sha: str) -> "Repository | None":
        """The user's own copy, if it has the commit."""
        root = self.root / path if self.root else None
        places = [self.submodule_folders.get(sha), self.git_dir / "modules" / name]
        # One that was cloned into place, and that of the main checkout of a `git worktree`.
        places += [root and root / ".git"]
        if self.git_dir.parent.name == "worktrees":
            places.append(self.git_dir.parents[1] / "modules" / name)
        for git_dir in filter(os.path.exists, filter(None, places)):
            inner = Repository(git_dir, url)
            inner._env, inner.submodule_folders = self._env, self.submodule_folders
            inner.root = root
            if inner.has(sha):
                return inner
        return None

    @classmethod
    def containing(cls, folder: Path) -> tuple["Repository", Path]:
        """The repository that `folder` belongs to, and the root of its files."""
        try:
            git_dir = Path(_text(run_git(["-C", str(folder), "rev-parse", "--absolute-git-dir"])))
        except GitError as error:
            raise GitError(f"{folder} is not in a git repository. Name one with --repo.") from error
        up = _text(run_git(["-C", str(folder), "rev-parse", "--show-cdup"]))
        root = (folder / up).resolve()
        repository = cls(git_dir, str(root))
        repository.root = root
        repository.url = repository.git("config", "--default", str(root), "remote.origin.url")
        return repository, root

    def git(self, *arguments: str, env: Mapping[str, str] | None = None, stdin: str = "") -> str:
        return _text(self._bytes(*arguments, env=env, stdin=stdin))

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
            # With --verify, a tree that was lost would sound like a name that does not exist.
            self._trees[sha] = self.git("rev-parse", f"{sha}^{{tree}}")
        return self._trees[sha]

    def read_file(self, sha: str, path: str) -> bytes | None:
        """Follows links, as long as they stay inside the repository."""
        ask = "cat-file", "--batch-check", "--follow-symlinks"
        match self.git(*ask, stdin=f"{self.resolve(sha)}:{path}\n").split():
            case [_, "blob", size] if int(size) > _MAX_FILE_BYTES:
                raise GitError(f"`{path}` is larger than the limit of {_MAX_FILE_BYTES >> 20} MiB.")
            case [blob, "blob", _]:
                return self._bytes("cat-file", "blob", blob)
            case ["symlink" | "dangling" | "loop", *_]:
                raise ConfigError(f"`{path}` is a link that leads to no file in the repository.")
        return None

    def read_blob(self, blob: str) -> bytes:
        if int(self.git("cat-file", "-s", blob)) > _MAX_FILE_BYTES:
            raise GitError(f"A file is larger than the limit of {_MAX_FILE_BYTES >> 20} MiB.")
        return self._bytes("cat-file", "blob", blob)

    def settings_in(self, sha: str, path: str) -> dict[str, str]:
        """Of a file in git's config format, such as .gitmodules. Empty if there is none."""
        if not self.read_file(sha, path):
            return {}
        listing = self.git("config", "-z", "--no-includes", f"--blob={sha}:{path}", "--list")
        return dict(line.partition("\n")[::2] for line in listing.split("\0"))

    def require_within_limits(self, sha: str, max_bytes: int | None = None) -> int:
        """A few small objects can stand for a billion files, so they are counted as they come.

        With `max_bytes`, returns the size of a checkout.
        """
        sizes = [] if max_bytes is None else ["--long"]
        command = ["git", f"--git-dir={self.git_dir}", "ls-tree", "-r", "-t", "--full-tree", *sizes]
        listing_bytes = total_bytes = 0
        with subprocess.Popen(
            [*command, self.resolve(sha)],
            env=git_environment() | self._env,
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
        known, listing = self._last_changes
        if known != commits:
            self.require_within_limits(second)
            listing = self.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", *commits)
            self._last_changes = commits, listing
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

    def renew_token(self) -> None:
        """After it was refused. The next one may be another."""

    def _bytes(
        self, *arguments: str, env: Mapping[str, str] | None = None, stdin: str = ""
    ) -> bytes:
        env = {**self._env, **(env or {})}
        return run_git([f"--git-dir={self.git_dir}", *arguments], env, os.fsencode(stdin))


def quoted_path(path: Path) -> str:
    """For a list that git would split at each colon."""
    return '"' + re.sub(r'["\\]', r"\\\g<0>", str(path)) + '"'


def _text(output: bytes) -> str:
    return os.fsdecode(output).rstrip("\n")


def git_environment() -> dict[str, str]:
    inherited = {
        key: value for key, value in os.environ.items() if key not in _REPOSITORY_VARIABLES
    }
    return {**inherited, "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}


def run_git(
    arguments: Sequence[str], env: Mapping[str, str] | None = None, stdin: bytes = b""
) -> bytes:
    argv, env = ["git", *arguments], {**git_environment(), **(env or {})}
    try:
        done = subprocess.run(argv, env=env, input=stdin, capture_output=True, timeout=_TIMEOUT_S)
    except FileNotFoundError as error:
        raise GitError("git is not installed.") from error
    except (subprocess.TimeoutExpired, ValueError) as error:
        raise GitError(f"git could not run: {type(error).__name__}.") from error
    if done.returncode:
        raise git_error(done.stderr.decode(errors="replace"))
    return done.stdout


def without_credentials(text: str) -> str:
    return re.sub(r"://[^/@\s]*@", "://", text)


def git_error(complaint: str) -> GitError:
    message = without_credentials(complaint)
    error = GitError(f"git failed: {' '.join(message.split())[-500:]}")
    error.complaint = complaint
    return error


@frozen
class Commit:
    repository: Repository
    sha: str
    label: str = ""
    # Both the code and the config come from the base branch. Only then may its build fill the
    # compiler caches that other builds read.
    trusted: bool = False
    # For a base from outside the base branch, such as a fork's commit: that branch's tip.
    foreign_to: str | None = None
    # Made from uncommitted files, so that its sha means nothing to anyone else.
    is_working_tree: bool = False

    @property
    def short_name(self) -> str:
        return f"the {self.label}" if self.is_working_tree else self.sha[:7]

    @property
    def tree_id(self) -> str:
        return self.repository.tree(self.sha)


@frozen
class Installed:
    # A program, or a folder that holds build.compiler. None if workloads name their own programs.
    path: Path | None
    # Stands in for the base's tree.
    inputs: Path
    label: str = ""


Revision = Commit | Installed
