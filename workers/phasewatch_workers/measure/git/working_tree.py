"""A checkout's files as they are now, made into a commit that is stored outside its repository."""

import os
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from phasewatch.core.text import size_text
from phasewatch.frozen import frozen
from phasewatch_workers.measure.git.repository import (
    Commit,
    GitError,
    Repository,
    quoted_path,
    run_git,
)

LABEL = "working tree"
# Beyond these, a build's folder is most likely missing from .gitignore.
MAX_NEW_FILES, MAX_NEW_BYTES = 10_000, 1 << 30
# So that the same files always make the same commit.
_SIGNATURE = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in {"NAME": "phasewatch", "EMAIL": "", "DATE": "@1 +0000"}.items()
}
# Each of these would write into the repository, or run one of its hooks.
_UNOBTRUSIVE = (
    *("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"),
    *("-c", "core.hooksPath=/dev/null", "-c", "index.sparse=false", "-c", "core.safecrlf=false"),
)
# How many fields come before the path, by the kind of a line of `git status --porcelain=v2`.
_FIELDS = {"1": 8, "u": 10, "?": 1}


@frozen
class Edit:
    """A file or submodule that is not as HEAD has it."""

    path: str
    is_new: bool
    is_submodule: bool


def edits_in(root: Path, ignored: Collection[Path] = ()) -> list[Edit]:
    """None in a repository without files. What git ignores is left out too."""
    if _git(root, "rev-parse", "--is-inside-work-tree") != "true":
        return []
    options = "--porcelain=v2", "-z", "--no-renames", "-uall", "--ignore-submodules=none"
    edits = _parsed(_git(root, "status", *options))
    return [each for each in edits if not any(map((root / each.path).is_relative_to, ignored))]


def _parsed(status: str) -> Iterator[Edit]:
    for line in status.split("\0"):
        # A path that ends in a slash is another repository, which is no part of this one.
        if line[:1] in _FIELDS and not line.endswith("/"):
            *fields, path = line.split(" ", _FIELDS[line[0]])
            yield Edit(path, line[0] == "?", line[0] != "?" and fields[2].startswith("S"))


def snapshot(head: Commit, root: Path, edits: Collection[Edit], store: Path) -> Commit:
    """`head` with the edits. Its repository reads them from `store`, from now on."""
    if not edits:
        return head
    head.repository.also_read(store)
    sha = _commit(head.repository, root, head.sha, edits, store)
    return replace(head, sha=sha, label=LABEL, trusted=False, is_working_tree=True)


def _commit(top: Repository, root: Path, parent: str, edits: Collection[Edit], store: Path) -> str:
    _require_few_new(root, [each.path for each in edits if each.is_new])
    objects = root / _git(root, "rev-parse", "--git-path", "objects")
    checked_out = [e.path for e in edits if e.is_submodule and (root / e.path / ".git").exists()]
    paths = "".join(f"{each.path}\0" for each in edits if each.path not in checked_out)
    with tempfile.TemporaryDirectory() as scratch:
        # Git would touch an object that it finds in the repository, so the files are stored blind.
        blind = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_OBJECT_DIRECTORY": str(store)}
        env = {**blind, "GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted_path(objects), **_SIGNATURE}
        _git(root, "read-tree", "--no-sparse-checkout", parent, env=env)
        options = "--add", "--remove", "--replace"
        _git(root, "update-index", *options, "-z", "--stdin", env=blind, stdin=paths)
        for path in checked_out:
            entry = f"160000,{_of_submodule(top, root / path, store)},{path}"
            _git(root, "update-index", *options, "--cacheinfo", entry, env=blind)
        tree = _git(root, "write-tree", "--missing-ok", env=env)
        return _git(root, "commit-tree", "--no-gpg-sign", "-p", parent, "-m", LABEL, tree, env=env)


def _of_submodule(top: Repository, root: Path, store: Path) -> str:
    sha = _git(root, "rev-parse", "HEAD")
    if edits := edits_in(root):
        sha = _commit(top, root, sha, edits, store)
    top.submodule_folders[sha] = Path(_git(root, "rev-parse", "--absolute-git-dir"))
    return sha


def _require_few_new(root: Path, paths: Collection[str]) -> None:
    sizes = {path: os.lstat(root / path).st_size for path in paths if os.path.lexists(root / path)}
    if len(sizes) > MAX_NEW_FILES or sum(sizes.values()) > MAX_NEW_BYTES:
        raise GitError(
            f"The working tree has more than {MAX_NEW_FILES:,} new files or "
            f"{size_text(MAX_NEW_BYTES)} of them, such as `{max(sizes, key=sizes.__getitem__)}`. "
            "List what is not source in .gitignore."
        )


def _git(root: Path, *arguments: str, env: dict[str, str] | None = None, stdin: str = "") -> str:
    output = run_git(["-C", str(root), *_UNOBTRUSIVE, *arguments], env, os.fsencode(stdin))
    return os.fsdecode(output).rstrip("\n")
