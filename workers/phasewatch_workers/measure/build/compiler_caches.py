"""Folders such as ccache's, which last between builds. Only the base branch's builds fill them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.files.locks import locked
from phasewatch_workers.measure.files.trees import copy_tree
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench
from phasewatch_workers.measure.sandbox.interface import Mount

_VARIABLES = {"ccache": "CCACHE_DIR", "sccache": "SCCACHE_DIR"}


@contextmanager
def with_compiler_caches(
    bench: Workbench, names: Sequence[str], commit: Commit, setting: RunSetting, *, empty: bool
) -> Iterator[RunSetting]:
    if not names:
        yield setting
        return
    # An upgraded host compiler starts afresh: ccache's own check of it can be turned off.
    key = cache_key(ascii(commit.repository.git_dir), bench.testbed.info.former_id)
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
        env = {_VARIABLES[name]: f"{{caches}}/{name}" for name in names if name in _VARIABLES}
        yield setting.adding({"caches": Mount(folder, writable=True)}, env=env)
