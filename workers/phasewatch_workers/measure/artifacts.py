"""Cutting a built tree down to what workloads use, and sizing its compiler."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.binaries import size_bytes, stripped, with_libraries
from phasewatch_workers.measure.sandbox.base import Mount
from phasewatch_workers.measure.sources import matching, with_link_targets
from phasewatch_workers.measure.trees import follow_links, link_tree, list_tree
from phasewatch_workers.measure.workbench import Setting, Workbench


def compiler_files(tree: Path, mounted_at: str, compiler: str) -> list[str]:
    """The compiler and the shared libraries built for it, with the links that lead to them."""
    paths = list_tree(tree)
    way = follow_links(tree, mounted_at, compiler)
    if not way and (tree / compiler).is_symlink():
        # It leads to one of the system's programs, which only the sandbox may follow.
        return [compiler]
    if not way or way[-1] not in paths or (tree / way[-1]).is_dir():
        raise MeasurementError(
            f"The build made no `{compiler}`. Check `build.run` and `build.compiler`."
        )
    by_name = {PurePosixPath(path).name: path for path in reversed(paths)}

    def find(name: str, *_: object) -> Path | None:
        name = PurePosixPath(name).name
        steps = follow_links(tree, mounted_at, by_name[name]) if name in by_name else []
        if not steps or steps[-1] not in paths:
            return None
        way.extend(steps)
        return tree / steps[-1]

    with_libraries(tree / way[-1], find)
    return list(dict.fromkeys(way))


def keep_artifacts(
    tree: Path, mounted_at: str, globs: Sequence[str], also: Sequence[str], destination: Path
) -> None:
    """Workloads then cannot read a file that the count cache does not know about."""
    paths = list(list_tree(tree))
    if globs:
        paths = with_link_targets(tree, mounted_at, [*matching(paths, globs, "artifacts"), *also])
    link_tree(tree, destination, paths)


def compiler_bytes(bench: Workbench, tree: Path, files: Sequence[str]) -> int | None:
    plain = [path for path in files if not (tree / path).is_symlink()]
    with bench.room(Setting({"src": Mount(tree)})) as room:
        copies = [stripped(room, tree / path, f"{bench.path('src')}/{path}") for path in plain]
        return size_bytes(copies) if copies else None
