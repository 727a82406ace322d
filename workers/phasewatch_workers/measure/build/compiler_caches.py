"""`build.caches`: the folders that last from one clean build to the next, such as ccache's."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from phasewatch.core.config.tables import Build
from phasewatch_workers.measure.build.observed.ledger import Ledger
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.files.locks import locked
from phasewatch_workers.measure.files.trees import copy_tree, list_tree, remove_tree
from phasewatch_workers.measure.git.repository import FIXED_TIME_S, Commit
from phasewatch_workers.measure.host.workbench import FailedExit, RunSetting, Workbench
from phasewatch_workers.measure.sandbox.interface import Mount

_BEFORE_SOURCES_S = FIXED_TIME_S - 86_400
_VARIABLES = {"ccache": "CCACHE_DIR", "sccache": "SCCACHE_DIR"}
# No cache can have this name.
_LEDGER = ".ledger.json"


def without_shortcuts(build: Build) -> Build:
    """Turns off what lets a cache answer without looking at the sources.

    In their direct modes, ccache and sccache overlook a new header that hides another. Go's index
    knows a file by its size and date, and the files of all revisions have one date.
    """
    env = {"CCACHE_NODIRECT": "1", "SCCACHE_DIRECT": "false"}
    env |= {"GODEBUG": "goindex=0"} if build.caches_by_date else {}
    return build.model_copy(update={"env": env | build.env})


@contextmanager
def lasting_caches(
    bench: Workbench, build: Build, commit: Commit, setting: RunSetting, *, empty: bool = False
) -> Iterator[Path]:
    """The folder for {caches}. Only the base branch's builds fill it; others get a copy."""
    # An upgraded host compiler starts afresh: ccache's own check of it can be turned off.
    facts = bench.testbed.unused | bench.testbed.facts
    parts: list[object] = [sorted(each for each in facts.items() if not each[0].startswith("cpu"))]
    if build.caches_by_date:
        # A ledger knows the files that a step used, and not the flags and variables that it got.
        parts += [build.run, build.env, build.caches, setting.values, setting.env]
        parts += [bench.testbed.timeless and bench.testbed.stamp]
    key = cache_key(ascii(commit.repository.git_dir), *parts)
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
        yield lasting if fills else throwaway


def with_caches(setting: RunSetting, build: Build, folder: Path) -> RunSetting:
    for name in build.caches:
        if not (folder / name).is_symlink():
            (folder / name).mkdir(exist_ok=True)
    env = {_VARIABLES[name]: f"{{caches}}/{name}" for name in build.caches if name in _VARIABLES}
    return setting.adding({"caches": Mount(folder, writable=True)}, env=env)


def take_ledger(folder: Path) -> Ledger | None:
    """It is gone until `keeping_ledger` ends, so a build that is killed leaves none."""
    ledger = Ledger.load(folder / _LEDGER)
    (folder / _LEDGER).unlink(missing_ok=True)
    return ledger


@contextmanager
def keeping_ledger(folder: Path, ledger: Ledger) -> Iterator[None]:
    try:
        yield
    except FailedExit:
        ledger.save(folder / _LEDGER)
        raise
    ledger.save(folder / _LEDGER)


def empty_all_but_stores(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_symlink() or not path.is_dir():
            path.unlink()
        elif path.name not in _VARIABLES:
            remove_tree(path)


def date_before_the_sources(folder: Path) -> None:
    """Every revision's files have one date, so a newer product would pass for this revision's."""
    for path in list_tree(folder):
        if path.partition("/")[0] not in _VARIABLES:
            os.utime(folder / path, (_BEFORE_SOURCES_S, _BEFORE_SOURCES_S), follow_symlinks=False)
