"""The manifests and lock files that the fetch step takes from a side other than the base."""

import os
import shutil
import stat
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from phasewatch.core.config.globs import matcher
from phasewatch.core.config.tables import Fetch
from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.files.trees import digest_file, list_tree
from phasewatch_workers.measure.git.repository import FIXED_TIME_S, Commit
from phasewatch_workers.measure.git.sources import Sources

_SUBMODULE_MODE = "160000"


def require_seen(step: Fetch, sources: Sources) -> None:
    """Refuses manifests that the fetch step cannot see, and globs that together match none.

    One glob may match nothing, since a lock file appears with the first dependency.
    """
    everything, seen = (sources.inputs(globs).folder for globs in ((), step.inputs))
    manifests = _manifests_in(everything, step.manifests)
    if not manifests:
        raise MeasurementError("`fetch.manifests` matches no file. Correct or remove it.")
    for path in manifests:
        if not os.path.lexists(seen / path):
            raise MeasurementError(f"The fetch step cannot see `{path}`. Add it to `fetch.inputs`.")


def may_differ(base: Commit, side: Commit, globs: Sequence[str]) -> bool:
    """Whether the side may have other manifests. A submodule that moved may hold some too."""
    side.repository.require_within_limits(side.sha)
    options = ("-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
    fields = side.repository.git("diff-tree", *options, base.sha, side.sha).split("\0")[:-1]
    is_manifest = matcher(globs, folders=False)
    return any(
        is_manifest(path) or _SUBMODULE_MODE in summary.lstrip(":").split()[:2]
        for summary, path in zip(fields[::2], fields[1::2], strict=True)
    )


def take_manifests(side_tree: Path, into: Path, globs: Sequence[str]) -> bool:
    """Makes the manifests in a copy of the base's tree the side's. False if they were already."""
    before, after = _manifests_in(into, globs), _manifests_in(side_tree, globs)
    kept = {path for path in before if path in after and _are_same(into / path, side_tree / path)}
    for path in before.keys() - kept:
        (into / path).unlink()
    for path in sorted(after.keys() - kept):
        way = [into / each for each in PurePosixPath(path).parents]
        # Through a link, it could read the worker's files, or replace one of the base's scripts.
        is_diverted = any(each.is_symlink() or each.is_file() for each in way)
        if not stat.S_ISREG(after[path]) or is_diverted or os.path.lexists(into / path):
            raise MeasurementError(
                f"The manifest `{path}` is a link, or lies where the base has something else. "
                "Make it a plain file, or merge that change first."
            )
        (into / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(side_tree / path, into / path)
        os.utime(into / path, (FIXED_TIME_S, FIXED_TIME_S))
    return kept != before.keys() | after.keys()


def _manifests_in(tree: Path, globs: Sequence[str]) -> dict[str, int]:
    """Each manifest's path and mode. A folder that is named like one is left out."""
    is_manifest = matcher(globs, folders=False)
    modes = {path: status.st_mode for path, status in list_tree(tree).items()}
    return {
        path: mode for path, mode in modes.items() if is_manifest(path) and not stat.S_ISDIR(mode)
    }


def _are_same(first: Path, second: Path) -> bool:
    if first.is_symlink() or second.is_symlink():
        return first.is_symlink() == second.is_symlink() and first.readlink() == second.readlink()
    return digest_file(first) == digest_file(second)
