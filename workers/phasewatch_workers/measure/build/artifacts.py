"""Cutting a built tree down to what workloads use, and sizing its compiler."""

import os
import re
from collections.abc import Mapping, Sequence
from mmap import ACCESS_READ, mmap
from pathlib import Path, PurePosixPath
from stat import S_ISDIR

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.files.binaries import read_elf, size_of, with_libraries
from phasewatch_workers.measure.files.trees import follow_links, link_tree, list_names, list_tree
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.git.sources import matching, paths_for, with_link_targets
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench, Workdir
from phasewatch_workers.measure.sandbox.interface import Mount

_FILE_IN_GIT = re.compile(r"\d+ blob \w+ +(\d+)\t(.*)", re.DOTALL)


def compiler_files(tree: Path, mounted_at: str, compiler: str) -> list[str]:
    """The compiler and the shared libraries built for it, with the links that lead to them."""
    paths = list_names(tree)
    way = follow_links(tree, mounted_at, compiler)
    if not way and (tree / compiler).is_symlink():
        # It leads to one of the system's programs, which only the sandbox may follow.
        return [compiler]
    if not way or way[-1] not in paths or (tree / way[-1]).is_dir():
        raise MeasurementError(
            f"The build made no `{compiler}`. Check `build.run` and `build.compiler`."
        )
    by_name = {path.rpartition("/")[2]: path for path in reversed(paths)}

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
    """Keeps only the named files, so that workloads read nothing that a count's key leaves out."""
    paths = None
    if globs:
        named = matching(paths_for(tree, globs), globs, "artifacts")
        paths = with_link_targets(tree, mounted_at, [*named, *also])
    link_tree(tree, destination, paths)


def was_built_in(tree: Path, commit: Commit) -> bool:
    """Whether a build left files in this checkout of `commit`."""
    entries = commit.repository.git("ls-tree", "-rlz", commit.sha).split("\0")
    sizes = {found[2]: int(found[1]) for found in map(_FILE_IN_GIT.fullmatch, entries) if found}
    files = (each for each in list_tree(tree).items() if not S_ISDIR(each[1].st_mode))
    return any(sizes.get(path) != status.st_size for path, status in files)


def compiler_bytes(bench: Workbench, tree: Path, files: Sequence[str]) -> int | None:
    plain = {tree / p: f"{bench.path('src')}/{p}" for p in files if not (tree / p).is_symlink()}
    return size_of_program(bench, RunSetting({"src": Mount(tree)}, is_tool=True), plain)


def size_of_program(bench: Workbench, setting: RunSetting, files: Mapping[Path, str]) -> int | None:
    """The program comes first, and each file with its path under `setting`.

    None for a script, which only starts the code that would have to be sized.
    """

    def stripped_bytes(file: Path) -> int:
        with bench.workdir(setting) as workdir:
            return size_of(stripped(workdir, file, files[file]))[0]

    if not files:
        return None
    with next(iter(files)).open("rb") as program:
        return (
            None if program.read(2) == b"#!" else sum(bench.on_all_cores(stripped_bytes, [*files]))
        )


def installations_named(tree: Path, files: Sequence[str], search_path: str) -> list[str]:
    """The installations on PATH that these files name. The next runner may have them elsewhere."""
    folders = {each.removesuffix("/bin") for each in search_path.split(os.pathsep)}
    named = set()
    for file in (tree / path for path in files):
        if not file.is_symlink() and file.stat().st_size:
            with file.open("rb") as opened, mmap(opened.fileno(), 0, access=ACCESS_READ) as data:
                named |= {each for each in folders if data.find(os.fsencode(each + "/")) >= 0}
    return sorted(filter(os.path.isdir, named))


def stripped(workdir: Workdir, file: Path, seen_at: str) -> Path:
    """A stripped copy of a linked program. Any other file, such as an object, stays as it is."""
    elf = read_elf(file)
    if elf is None or not elf.is_linked:
        return file
    folder = workdir.add_folder("stripped")
    name = f"copy-{len(os.listdir(folder))}"
    failure = None
    # GNU strip knows only the machine's own architecture.
    for program in ("strip", "llvm-strip"):
        try:
            workdir.run(
                "Stripping", [program, "-o", f"{workdir.bench.path('stripped')}/{name}", seen_at]
            )
            return folder / name
        except MeasurementError as error:
            failure = failure or error
    raise MeasurementError(f"`strip` cannot read `{file.name}`.", failure.log if failure else "")
