"""A commit's files with its submodules', and without any .git."""

import os
import posixpath
import shutil
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.files.trees import walk
from phasewatch_workers.measure.files.untrusted import locate_untrusted
from phasewatch_workers.measure.git.mirror import Mirror, absolute_url, same_server
from phasewatch_workers.measure.git.repository import Commit, Repository
from phasewatch_workers.measure.sandbox.interface import Quota

# Every file has this date, and builds are told that it is today, so no side looks newer.
FIXED_TIME_S = 1_700_000_000
_MAX_SUBMODULE_DEPTH = 8
_MAX_SUBMODULES = 500


@dataclass(frozen=True)
class _Submodule:
    name: str
    path: str
    url: str
    sha: str


class Checkouts:
    """Checks out commits of one job. The base branch decides which submodule URLs are trusted."""

    def __init__(self, home: Path, base: Commit, *, trust_all: bool) -> None:
        self._home = home
        self._repository = base.repository
        self._trusted_sha = base.foreign_to or base.sha
        self._trust_all = trust_all

    def write(self, repository: Repository, sha: str, folder: Path) -> None:
        """`repository` is the job's own, or one that the base's config names."""
        limits = Quota.from_environment(self._home)
        room_bytes = min(limits.disk_bytes, shutil.disk_usage(self._home).free)
        for path, source, commit in self.parts(repository, sha):
            # Git writes outside the sandbox, where no watchdog would stop it.
            if not self._trust_all:
                room_bytes -= source.require_within_limits(commit, room_bytes)
            _write_files(source, commit, locate_untrusted(folder, path) if path else folder)
        for path, _ in walk(folder):
            os.utime(folder / path, (FIXED_TIME_S, FIXED_TIME_S), follow_symlinks=False)

    def files(self, repository: Repository, sha: str) -> dict[str, str]:
        """Each file's mode and blob, by its path."""
        files = {}
        for folder, source, commit in self.parts(repository, sha):
            for line in source.git("ls-tree", "-rz", "--full-tree", commit).split("\0"):
                summary, _, path = line.partition("\t")
                if " blob " in summary:
                    files[posixpath.join(folder, path)] = summary.replace(" blob", "")
        return files

    def write_some(
        self, repository: Repository, sha: str, folder: Path, paths: Collection[str]
    ) -> None:
        """Of a commit that the user chose. They are dated now."""
        left = set(paths)
        # A submodule comes after its parent, and its files are not the parent's.
        for path, source, commit in reversed([*self.parts(repository, sha)]):
            prefix = posixpath.join(path, "")
            if own := {each for each in left if each.startswith(prefix)}:
                left -= own
                _write_files(source, commit, folder / path, [e.removeprefix(prefix) for e in own])

    def parts(self, repository: Repository, sha: str) -> Iterator[tuple[str, Repository, str]]:
        """The commit, then each of its submodules, which are fetched on the way."""
        trusted = self._trust_all or repository is not self._repository or sha == self._trusted_sha
        yield "", repository, sha
        for number, (path, source, submodule) in enumerate(self._nested(repository, sha, trusted)):
            if number >= _MAX_SUBMODULES:
                raise MeasurementError(f"There are more than {_MAX_SUBMODULES} submodules.")
            yield path, source, submodule.sha

    def _nested(
        self, parent: Repository, sha: str, trusted: bool, depth: int = 1
    ) -> Iterator[tuple[str, Repository, _Submodule]]:
        for submodule in _submodules(parent, sha):
            if depth > _MAX_SUBMODULE_DEPTH:
                raise MeasurementError(f"Submodules nest more than {_MAX_SUBMODULE_DEPTH} deep.")
            source = self._obtain(parent, submodule, trusted or submodule.url in self._trusted_urls)
            yield submodule.path, source, submodule
            below = self._nested(source, submodule.sha, trusted, depth + 1)
            for path, inner_source, inner in below:
                yield f"{submodule.path}/{path}", inner_source, inner

    @cached_property
    def _trusted_urls(self) -> set[str]:
        submodules = self._nested(self._repository, self._trusted_sha, trusted=True)
        return {each.url for _, _, each in submodules}

    def _obtain(self, parent: Repository, submodule: _Submodule, trusted: bool) -> Repository:
        if self._trust_all:
            local = parent.local_submodule(submodule.name, submodule.url, submodule.sha)
            if local.has(submodule.sha):
                return local
        # A pull request could name a folder of the worker, a host on its network, or a private
        # repository that our token opens, and then print the files in its build log.
        if not trusted and not same_server(submodule.url, self._repository.url):
            raise MeasurementError(
                f"The submodule `{submodule.path}` comes from `{submodule.url}`, which the base "
                "branch does not use. A new one must be a public repository on the same server."
            )
        mirror = Mirror(self._home, f"{'trusted' if trusted else 'public'} {submodule.url}")
        mirror.url, sha = submodule.url, submodule.sha
        if trusted:
            mirror.obtain(submodule.url, sha, self._repository.token_for(submodule.url))
        elif not mirror.has(sha):
            # Without its history, or naming the largest public repositories would fill the disk.
            mirror.fetch(submodule.url, [f"+{sha}:refs/wanted/{sha}"], None, ["--depth=1"])
        return mirror


def _write_files(
    repository: Repository, sha: str, folder: Path, only: Collection[str] = ()
) -> None:
    # Unlike `git archive`, this leaves out nothing and writes no revision into the files.
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        git = partial(
            repository.git,
            *("-c", "core.autocrlf=false", "-c", "core.sparseCheckout=false"),
            *("-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"),
            *("-c", "core.hooksPath=/dev/null", "-c", "core.symlinks=true"),
            *(("-C", str(folder)) if only else ()),
            f"--work-tree={folder}",
            env={"GIT_INDEX_FILE": f"{scratch}/index"},
        )
        git("read-tree", "--reset", *([] if only else ["-u"]), "--no-recurse-submodules", sha)
        if only:
            git("checkout-index", "-z", "--stdin", stdin="".join(f"{path}\0" for path in only))


def _submodules(repository: Repository, sha: str) -> Iterator[_Submodule]:
    if not repository.read_file(sha, ".gitmodules"):
        return
    listing = repository.git("config", "-z", "--no-includes", f"--blob={sha}:.gitmodules", "--list")
    settings = dict(line.partition("\n")[::2] for line in listing.split("\0"))
    keys = [key for key in settings if key.startswith("submodule.") and key.endswith(".path")]
    if len(keys) > _MAX_SUBMODULES:
        raise MeasurementError(f"There are more than {_MAX_SUBMODULES} submodules.")
    for key in keys:
        path = settings[key]
        name = key.removeprefix("submodule.").removesuffix(".path")
        entry = repository.git("ls-tree", "--full-tree", sha, "--", path.rstrip("/")).split()
        url = settings.get(f"submodule.{name}.url")
        is_wanted = settings.get(f"submodule.{name}.update") != "none"
        if url and is_wanted and entry[1:2] == ["commit"]:
            yield _Submodule(name, path, absolute_url(url, repository.url), entry[2])
