"""A commit's files with its submodules', and without any .git."""

import os
import posixpath
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from phasewatch.core.config.globs import matcher
from phasewatch.core.errors import DiskFull, GitUnavailable, MeasurementError
from phasewatch.frozen import frozen
from phasewatch.report.text_safety import printable, shorten
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.files.disk import free_bytes
from phasewatch_workers.measure.files.trees import walk
from phasewatch_workers.measure.files.untrusted import locate_untrusted
from phasewatch_workers.measure.git.large_files import LargeFiles, LfsSettings
from phasewatch_workers.measure.git.mirror import (
    Mirror,
    absolute_url,
    mirror_beside,
    obtain_beside,
    over_http,
    same_server,
)
from phasewatch_workers.measure.git.repository import (
    FIXED_TIME_S,
    Commit,
    GitError,
    Repository,
    without_credentials,
)
from phasewatch_workers.measure.sandbox.interface import Quota

_MAX_SUBMODULE_DEPTH = 8
_MAX_SUBMODULES = 500
_WITHOUT_LFS = (
    *("-c", "filter.lfs.process=", "-c", "filter.lfs.smudge="),
    *("-c", "filter.lfs.required=false"),
)


@frozen
class _Submodule:
    name: str
    path: str
    url: str
    sha: str

    @property
    def described(self) -> str:
        path, url = (shorten(printable(e)) for e in (self.path, without_credentials(self.url)))
        return f"submodule `{path}` from `{url}`"


class Checkouts:
    """Checks out commits of one job. The base branch decides which submodule URLs are trusted."""

    def __init__(
        self,
        home: Path,
        base: Commit,
        *,
        trust_all: bool,
        skipped: Sequence[str] = (),
        log: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`skipped` are globs on the paths of submodules to leave out."""
        self._skipped, self._is_skipped, self._log = skipped, matcher(skipped), log
        self._home = home
        self._repository = base.repository
        self._trusted_sha = base.foreign_to or base.sha
        self._trust_all = trust_all

    def write(self, repository: Repository, sha: str, folder: Path) -> None:
        """`repository` is the job's own, or one that the base's config names."""
        for path, source, commit, large_files in self.checked_parts(repository, sha):
            place = locate_untrusted(folder, path) if path else folder
            _write_files(source, commit, place)
            if large_files:
                large_files.write(place)
        for path, _ in walk(folder):
            os.utime(folder / path, (FIXED_TIME_S, FIXED_TIME_S), follow_symlinks=False)

    def checked_parts(
        self, repository: Repository, sha: str
    ) -> Iterator[tuple[str, Repository, str, LargeFiles | None]]:
        """As `parts`, within the size limits, and with their Git LFS files, not yet fetched."""
        room_bytes = Quota.from_environment(self._home).disk_bytes
        for path, source, commit in self.parts(repository, sha):
            large_files = None
            # Git writes outside the sandbox, where no watchdog would stop it.
            size_bytes = 0 if self._trust_all else source.require_within_limits(commit, room_bytes)
            # In a user's own repository, git-lfs does this as it does in any checkout.
            if isinstance(source, Mirror):
                is_own = source is self._repository
                settings = self._lfs_settings if is_own else LfsSettings.of(source, commit)
                if not (is_own or self._is_trusted(repository, sha)):
                    # Only the base may name a server. A submodule still chooses its own files.
                    settings = replace(settings, url="")
                large_files = LargeFiles(source, commit, settings)
                large_files.require_within(room_bytes - size_bytes)
                size_bytes += large_files.size_bytes
            if size_bytes > free_bytes(self._home):
                raise DiskFull
            room_bytes -= size_bytes
            yield path, source, commit, large_files

    def files(self, repository: Repository, sha: str) -> dict[str, str]:
        """Each file's mode and blob, by its path."""
        files = {}
        for folder, source, commit in self.parts(repository, sha):
            prefix = posixpath.join(folder, "")
            for line in source.git("ls-tree", "-rz", "--full-tree", commit).split("\0"):
                summary, _, path = line.partition("\t")
                if " blob " in summary:
                    files[prefix + path] = summary.replace(" blob", "")
        return files

    def write_some(
        self, repository: Repository, sha: str, folder: Path, paths: Collection[str]
    ) -> None:
        """Of a commit that the user chose. They are dated now."""
        left = set(paths)
        # A submodule comes after its parent, and its files are not the parent's.
        for path, source, commit, large_files in reversed([*self.checked_parts(repository, sha)]):
            prefix = posixpath.join(path, "")
            if own := {each for each in left if each.startswith(prefix)}:
                left -= own
                within = [each.removeprefix(prefix) for each in own]
                _write_files(source, commit, folder / path, within)
                if large_files:
                    large_files.write(folder / path, within)

    def parts(self, repository: Repository, sha: str) -> Iterator[tuple[str, Repository, str]]:
        """The commit, then each of its submodules, which are fetched on the way."""
        trusted = self._is_trusted(repository, sha)
        yield "", repository, sha
        for number, (path, source, submodule) in enumerate(self._nested(repository, sha, trusted)):
            if number >= _MAX_SUBMODULES:
                raise MeasurementError(f"There are more than {_MAX_SUBMODULES} submodules.")
            yield path, source, submodule.sha

    def content_id(self, commit: Commit) -> str:
        """Equal for two checkouts only if their files are. The base chooses among LFS files."""
        chosen = self._lfs_settings.include, self._lfs_settings.exclude
        if any(chosen) or self._skipped:
            return cache_key(commit.tree_id, chosen, *self._skipped)
        return commit.tree_id

    @cached_property
    def _lfs_settings(self) -> LfsSettings:
        own = self._repository
        return LfsSettings.of(own, self._trusted_sha) if isinstance(own, Mirror) else LfsSettings()

    def _is_trusted(self, repository: Repository, sha: str) -> bool:
        return self._trust_all or repository is not self._repository or sha == self._trusted_sha

    def _nested(
        self, parent: Repository, sha: str, trusted: bool, above: tuple[str, ...] = ()
    ) -> Iterator[tuple[str, Repository, _Submodule]]:
        for submodule in _submodules(parent, sha):
            way = (*above, submodule.path)
            if self._is_skipped(path := "/".join(way)):
                continue
            if len(way) > _MAX_SUBMODULE_DEPTH:
                raise MeasurementError(f"Submodules nest more than {_MAX_SUBMODULE_DEPTH} deep.")
            is_trusted = trusted or submodule.url in self._trusted_urls
            try:
                source = self._obtain(parent, submodule, is_trusted)
            except (GitError, GitUnavailable) as error:
                # Its kind decides whether the job is tried again, so only the text changes.
                error.args = (
                    f"Cannot fetch the {replace(submodule, path=path).described}. {error} "
                    "If it is not needed, list it in `skip_submodules`.",
                )
                raise
            yield path, source, submodule
            yield from self._nested(source, submodule.sha, trusted, way)

    @cached_property
    def _trusted_urls(self) -> set[str]:
        submodules = self._nested(self._repository, self._trusted_sha, trusted=True)
        return {each.url for _, _, each in submodules}

    def _obtain(self, parent: Repository, submodule: _Submodule, trusted: bool) -> Repository:
        if self._trust_all:
            if local := _local(parent, submodule):
                return local
            if not mirror_beside(self._home, self._repository, submodule.url).has(submodule.sha):
                self._log(f"Fetching the {submodule.described}")
        if trusted:
            return obtain_beside(self._home, self._repository, submodule.url, submodule.sha)[0]
        # A pull request could name a folder of the worker, a host on its network, or a private
        # repository that our token opens, and then print the files in its build log.
        if not same_server(
            url := over_http(submodule.url, self._repository.url), self._repository.url
        ):
            raise MeasurementError(
                f"The submodule `{submodule.path}` comes from `{submodule.url}`, which the base "
                "branch does not use. A new one must be a public repository on the same server."
            )
        mirror, sha = Mirror(self._home, f"public {url}"), submodule.sha
        mirror.url = url
        if not mirror.has(sha):
            # Without its history, or naming the largest public repositories would fill the disk.
            mirror.fetch(url, [f"+{sha}:refs/wanted/{sha}"], None, ["--depth=1"])
        return mirror


def absent_submodules(repository: Repository, sha: str, depth: int = 1) -> Iterator[str]:
    """The paths of those that a user's own checkout does not have."""
    for submodule in _submodules(repository, sha) if depth <= _MAX_SUBMODULE_DEPTH else ():
        if local := _local(repository, submodule):
            below = absent_submodules(local, submodule.sha, depth + 1)
            yield from (f"{submodule.path}/{path}" for path in below)
        else:
            yield submodule.path


def _local(parent: Repository, submodule: _Submodule) -> Repository | None:
    return parent.local_submodule(submodule.name, submodule.path, submodule.url, submodule.sha)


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
            *(_WITHOUT_LFS if isinstance(repository, Mirror) else ()),
            *(("-C", str(folder)) if only else ()),
            f"--work-tree={folder}",
            env={"GIT_INDEX_FILE": f"{scratch}/index"},
        )
        git("read-tree", "--reset", *([] if only else ["-u"]), "--no-recurse-submodules", sha)
        if only:
            git("checkout-index", "-z", "--stdin", stdin="".join(f"{path}\0" for path in only))


def _submodules(repository: Repository, sha: str) -> Iterator[_Submodule]:
    settings = repository.settings_in(sha, ".gitmodules")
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
