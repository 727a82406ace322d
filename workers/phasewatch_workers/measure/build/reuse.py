"""What a build reuses of earlier ones: the base's built tree, and caches such as ccache's."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from phasewatch.core.config.globs import matcher
from phasewatch.core.config.tables import Build
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.files.locks import locked
from phasewatch_workers.measure.files.trees import copy_tree, list_tree
from phasewatch_workers.measure.files.untrusted import locate_untrusted
from phasewatch_workers.measure.git.checkout import FIXED_TIME_S
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench
from phasewatch_workers.measure.sandbox.interface import Mount

_PLAIN_FILE_MODES = ("100644", "100755")
_BEFORE_SOURCES_S = FIXED_TIME_S - 86_400
_VARIABLES = {"ccache": "CCACHE_DIR", "sccache": "SCCACHE_DIR"}


@dataclass(frozen=True)
class Start:
    """The base's whole built tree, and the files in which the head differs from it."""

    built: Path
    changed: Sequence[str]

    def lay_out(self, head_tree: Path, work: Path) -> None:
        copy_tree(self.built, work)
        for path in self.changed:
            file = locate_untrusted(work / "src", path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink(missing_ok=True)
            # The copy is dated now, which is what tells the build system to look at it.
            shutil.copy(head_tree / path, file)


def safe_changes(base: Commit, head: Commit, globs: Sequence[str]) -> list[str] | None:
    """The changed files, if the head only adds or edits plain files that match `globs`.

    Build systems overlook a removed file, and often a change to their own rules.
    """
    options = ("-r", "-z", "--raw", "--no-renames")
    fields = head.repository.git("diff-tree", *options, base.sha, head.sha).split("\0")[:-1]
    is_allowed = matcher(globs)
    for summary, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, *_, status = summary.split()
        if status not in ("A", "M") or mode not in _PLAIN_FILE_MODES or not is_allowed(path):
            return None
    return fields[1::2] or None


@contextmanager
def with_compiler_caches(
    bench: Workbench, build: Build, commit: Commit, setting: RunSetting, *, empty: bool
) -> Iterator[RunSetting]:
    """Mounts `build.caches`. Only the base branch's builds fill them; others get a copy."""
    if not (names := build.caches):
        yield setting
        return
    # An upgraded host compiler starts afresh: ccache's own check of it can be turned off.
    facts = bench.testbed.unused | bench.testbed.facts
    tools = sorted(each for each in facts.items() if not each[0].startswith("cpu"))
    key = cache_key(ascii(commit.repository.git_dir), tools)
    lasting = bench.machine.home / "cache/compiler-caches" / key
    fills = commit.trusted and not empty
    with (
        locked(lasting.with_suffix(".lock"), exclusive=fills, cancelled=bench.cancelled) as lock,
        bench.cache.temporary_folder() as throwaway,
    ):
        os.utime(lock.fileno())
        lasting.mkdir(exist_ok=True)
        if not fills:
            if not empty:
                copy_tree(lasting, throwaway)
            lock.close()
        folder = lasting if fills else throwaway
        for name in names:
            if not (folder / name).is_symlink():
                (folder / name).mkdir(exist_ok=True)
                if name in build.caches_by_date:
                    _date_before_the_sources(folder / name)
        env = {_VARIABLES[name]: f"{{caches}}/{name}" for name in names if name in _VARIABLES}
        yield setting.adding({"caches": Mount(folder, writable=True)}, env=env)


def _date_before_the_sources(cache: Path) -> None:
    """Every revision's files have one date, so a newer product would pass for this revision's."""
    for path in list_tree(cache):
        os.utime(cache / path, (_BEFORE_SOURCES_S, _BEFORE_SOURCES_S), follow_symlinks=False)
