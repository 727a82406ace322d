"""The files that a job starts from: the base's tree, and the repositories beside it."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from phasewatch.core.config import Config
from phasewatch.core.config.globs import fixed_start, matcher, with_folders
from phasewatch.core.errors import MeasurementError
from phasewatch.frozen import frozen
from phasewatch_workers.measure.files import trees
from phasewatch_workers.measure.files.cache import Cache, cache_key
from phasewatch_workers.measure.files.untrusted import open_untrusted
from phasewatch_workers.measure.git.repository import Commit, GitError, Revision
from phasewatch_workers.measure.sandbox.interface import Mount

# A job on installed compilers never loads what fetches and checks out.
if TYPE_CHECKING:
    from phasewatch_workers.measure.git.checkout import Checkouts

_BUILD_FILES = "*makefile* *.mk *.mak *cmakelists.txt *.cmake *meson.build *.sh configure* build.*"
_MORE_BUILD_FILES = "*.cargo/config* *build.rs *dub.json *dub.sdl *.cabal *dune *.bazelrc *setup.py"
# Zig builds for the machine's own CPU unless it is told otherwise.
NATIVE_CPU = r"(arch|cpu|tune)[= ]+native|-xhost|/proc/cpuinfo|standardTargetOptions|zig (build|c)"


@frozen
class Inputs:
    folder: Path
    # None where the content is not pinned down, so that nothing made from it may be cached.
    digest: str | None


class Sources:
    def __init__(
        self,
        cache: Cache,
        base: Revision,
        config: Config,
        *,
        is_own: bool,
        log: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.skipped, self._beside = config.skip_submodules, config.repositories
        self.cache, self._is_own, self._log = cache, is_own, log
        self._base = base
        self._inputs: dict[Sequence[str], Inputs] = {}
        self._digests: dict[str, str] = {}
        self._checkouts_by_base: dict[Commit, Checkouts] = {}
        # With the base's own files, from which its dependencies follow.
        self.of_base = self

    def with_inputs_of(self, commit: Commit) -> "Sources":
        """Before any file is asked for."""
        other = copy(self)
        other._base, other._inputs, other._digests = commit, {}, {}
        return other

    @cached_property
    def repositories(self) -> dict[str, Commit]:
        """Each ref is resolved once, so that all sides get the same commit."""
        own = self._base.repository if isinstance(self._base, Commit) else None
        commits = {}
        for name, wanted in self._beside.items():
            from phasewatch_workers.measure.git.mirror import absolute_url, obtain_beside

            url = absolute_url(wanted.url, own.url if own else str(self._base_tree))
            commits[name] = Commit(*obtain_beside(self.cache.home, own, url, wanted.ref))
        return commits

    @property
    def repository_shas(self) -> dict[str, str]:
        return {name: commit.sha for name, commit in self.repositories.items()}

    def check_out(self, commit: Commit | None, parent: Path) -> dict[str, Mount]:
        """A writable tree for `commit` as `src`, and one for each repository beside it."""
        commits = {**({"src": commit} if commit else {}), **self.repositories}
        for name, each in commits.items():
            self.write(each, parent / name)
        return {name: Mount(parent / name, writable=True) for name in commits}

    def inputs(self, globs: Sequence[str]) -> Inputs:
        """The base's files that match, or all of them."""
        if globs not in self._inputs:
            self._inputs[globs] = self._gather(globs)
        return self._inputs[globs]

    def input_files(self, globs: Sequence[str]) -> list[str]:
        paths = paths_for(self._base_tree, globs)
        files = [path for path, is_folder in paths.items() if not is_folder]
        return sorted(matching(files, globs, "files", folders=False))

    def digest_of(self, path: str) -> str:
        """Of a file or folder in the base's tree. Empty if there is none."""
        if path not in self._digests:
            place = self._base_tree / path
            is_folder = self._kind_of(path) if not place.is_symlink() else None
            digest = trees.digest_tree if is_folder else trees.digest_file
            self._digests[path] = "" if is_folder is None else digest(place)
        return self._digests[path]

    def start_of(self, path: str, limit_bytes: int) -> bytes:
        """Of a file in the base's tree. Empty if there is none."""
        with (
            suppress(MeasurementError, OSError),
            open_untrusted(self._base_tree, path, trees.MAX_TREE_BYTES) as file,
        ):
            return file.read(limit_bytes)
        return b""

    def build_scripts(self, named: Iterable[str]) -> str:
        """The words of the base branch's usual build files and of those `named`, less comments."""
        if not isinstance(base := self._base, Commit):
            return ""
        tree = base.repository.tree(base.foreign_to or base.sha)
        paths = [f":(top,icase){glob}" for glob in (*_BUILD_FILES.split(), *sorted(named))]

        def search() -> str:
            with suppress(GitError):
                found = base.repository.git(
                    "grep", "--no-color", "-hIoE", "^[^#]+", tree, "--", *paths
                )
                return " ".join(set(re.findall(r"[\w+/.-]+", found, re.ASCII)))
            return ""

        return self.cache.text("scripts", cache_key(tree, paths), search)[0]

    def aims_at_this_cpu(self, commit: Commit) -> bool:
        """Whether its build files may choose instructions by the CPU that they run on."""
        names = [*_BUILD_FILES.split(), *_MORE_BUILD_FILES.split()]
        paths = [f":(top,icase){glob}" for glob in names]

        def search() -> str:
            with suppress(GitError):
                return commit.repository.git("grep", "-lIiE", NATIVE_CPU, commit.sha, "--", *paths)
            return ""

        return bool(self.cache.text("native", cache_key(commit.tree_id, paths), search)[0])

    def _gather(self, globs: Sequence[str]) -> Inputs:
        tree = self.content_id(self._base) if isinstance(self._base, Commit) else None
        if not globs:
            return Inputs(self._base_tree, tree)

        def link(folder: Path) -> None:
            root = self._base_tree
            paths = matching(paths_for(root, globs), globs, "inputs")
            trees.link_tree(root, folder, with_link_targets(root, "/", paths))

        if tree is None:
            link(folder := self.cache.new_folder())
            return Inputs(folder, None)
        entry = self.cache.folder("inputs", cache_key(tree, globs), link)
        return Inputs(entry.path, entry.digest)

    @cached_property
    def _base_tree(self) -> Path:
        base = self._base
        if not isinstance(base, Commit):
            return base.inputs
        key = self.content_id(base)
        return self.cache.folder("trees", key, lambda to: self.write(base, to)).path

    def _kind_of(self, path: str) -> bool | None:
        """Whether it is a folder of the base's tree. None if it is absent, or behind a link."""
        place, (_, *above) = self._base_tree / path, with_folders(path)
        is_plain = not {"", ".", ".."}.intersection(path.split("/"))
        if not is_plain or any(os.path.islink(self._base_tree / each) for each in above[:-1]):
            return None
        return True if os.path.isdir(place) else False if os.path.isfile(place) else None

    def write(self, commit: Commit, folder: Path, only: Collection[str] | None = None) -> None:
        if only is None:
            self._checkouts(commit).write(commit.repository, commit.sha, folder)
        else:
            self._checkouts(commit).write_some(commit.repository, commit.sha, folder, only)

    def content_id(self, commit: Commit) -> str:
        """For the key of what is made from a checkout."""
        return self._checkouts(commit).content_id(commit)

    def files_of(self, commit: Commit) -> dict[str, str]:
        return self._checkouts(commit).files(commit.repository, commit.sha)

    def _checkouts(self, commit: Commit) -> "Checkouts":
        from phasewatch_workers.measure.git.checkout import Checkouts

        base = self._base if isinstance(self._base, Commit) else commit
        if base not in self._checkouts_by_base:
            self._checkouts_by_base[base] = Checkouts(
                self.cache.home, base, trust_all=self._is_own, skipped=self.skipped, log=self._log
            )
        return self._checkouts_by_base[base]


def paths_for(root: Path, globs: Sequence[str]) -> dict[str, bool]:
    """Those that may match, each with whether it is a folder."""
    return trees.list_names(root, [*map(fixed_start, globs)])


def matching(
    paths: Iterable[str], globs: Sequence[str], key: str, *, folders: bool = True
) -> list[str]:
    """A glob that matches nothing is a mistake, and would hide the files that were meant."""
    found = list(filter(matcher(globs, folders=folders), paths))
    # A config may list thousands of plain paths, and each is then looked up at once.
    named = {each for path in found for each in (with_folders(path) if folders else [path])}
    for glob in globs:
        if glob not in named and not any(map(matcher([glob], folders=folders), found)):
            raise MeasurementError(f"`{glob}` in `{key}` matches no file. Correct or remove it.")
    return found


def with_link_targets(root: Path, mounted_at: str, paths: Sequence[str]) -> list[str]:
    """Adds what the links among `paths` lead to within `root`, so that none is left dangling."""
    ways = (trees.follow_links(root, mounted_at, path) for path in paths)
    targets = {target for way in ways for target in way if target}
    linked_folders = tuple(f"{target}/" for target in targets.difference(paths))
    wanted = targets.union(paths)
    near = trees.list_names(root, wanted)
    return [path for path in near if path in wanted or path.startswith(linked_folders)]
