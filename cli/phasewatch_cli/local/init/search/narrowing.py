"""Finds `artifacts` and `inputs`, by taking files away while the workload still does the same."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from phasewatch_cli.local.init.reading.files import is_plain
from phasewatch_cli.local.init.search.runner import Attempt, ProgramRunner
from phasewatch_cli.local.init.search.workloads import FoundWorkload
from phasewatch_workers.measure.build.artifacts import compiler_files, keep_artifacts
from phasewatch_workers.measure.files.trees import follow_links, list_tree

_PATIENCE_S = 45
# A longer list is harder to read than it is worth.
_MAX_GLOBS = 8


def needed_files(choice: FoundWorkload) -> tuple[list[str], list[str]]:
    """`artifacts` and `inputs`. An empty list stands for the whole tree."""
    inputs = _inputs(choice)
    # Both trees have the sources, so a file that may go from either must not go from both.
    with _cut(choice.runner, "inputs", inputs, []) as runner:
        return _artifacts(replace(choice, runner=runner)), inputs


def _artifacts(choice: FoundWorkload) -> list[str]:
    program, bench = choice.runner.program, choice.runner.bench
    if program.path is None:
        return []
    tree = choice.runner.setting.mounts["src"].source
    own = compiler_files(tree, bench.path("src"), program.path)
    # A class or a module is started by its name, and the next commit may give it neighbours.
    first = program.path if "{compiler}" in program.words else program.path.partition("/")[0]
    if _works_with(choice, "src", [first], own):
        return [first]
    # A script's neighbours are its modules, and their caches change its cost but not its result.
    real = follow_links(tree, bench.path("src"), program.path)[-1:] or [program.path]
    opened = PurePosixPath(real[0]).parents if program.is_native else [PurePosixPath()]
    needed = _fewest(choice, "src", _parts(tree, opened, [*own, first]), own, [first])
    if needed is None:
        return []
    is_covered = any(program.path.startswith(f"{glob}/") for glob in needed)
    return needed[1:] if is_covered else needed


def _inputs(choice: FoundWorkload) -> list[str]:
    tree = choice.runner.setting.mounts["inputs"].source
    folders = sorted({file.partition("/")[0] for file in choice.files if file})
    if not (folders and all(map(is_plain, folders))):
        return []
    if _works_with(choice, "inputs", folders, []):
        return folders
    rest = [each for each in _parts(tree, [PurePosixPath()], folders) if each not in folders]
    return _fewest(choice, "inputs", rest, [], folders) or []


def _parts(tree: Path, opened: Sequence[PurePosixPath], kept: Sequence[str]) -> list[str]:
    """Globs that cover the `opened` folders: one for each subfolder and each file ending."""
    names = defaultdict(list)
    for name in list_tree(tree):
        path = PurePosixPath(name)
        if path.parent in opened and path not in opened and name not in kept and is_plain(name):
            is_grouped = path.suffix and not (tree / name).is_dir()
            names[str(path.with_name(f"*{path.suffix}")) if is_grouped else name].append(name)
    return [each[0] if len(each) == 1 else glob for glob, each in names.items()]


def _fewest(
    choice: FoundWorkload, mount: str, parts: list[str], also: Sequence[str], always: list[str]
) -> list[str] | None:
    deadline, kept, pending = time.monotonic() + _PATIENCE_S, parts, [parts]
    while pending and time.monotonic() < deadline:
        some = pending.pop()
        rest = [each for each in kept if each not in some]
        if rest and _works_with(choice, mount, always + rest, also):
            kept = rest
        elif len(some) > 1:
            pending += [some[: len(some) // 2], some[len(some) // 2 :]]
    return always + kept if len(kept) < min(len(parts), _MAX_GLOBS) else None


def _works_with(
    choice: FoundWorkload, mount: str, globs: Sequence[str], also: Sequence[str]
) -> bool:
    with _cut(choice.runner, mount, globs, also) as runner:
        runs = runner.run_all([(choice.shape, file) for file in choice.files])
        return all(map(_are_alike, choice.runs, runs))


def _are_alike(first: Attempt, again: Attempt) -> bool:
    """The output of some compilers differs a little from run to run."""
    # A benchmark prints its own time, in a few digits more or less.
    slack_bytes = 0 if first.output else 16
    sizes = first.made_bytes, again.made_bytes
    has_same_size = math.isclose(*sizes, rel_tol=0.02, abs_tol=slack_bytes)
    return not again.problem and has_same_size and first.written.keys() == again.written.keys()


@contextmanager
def _cut(
    runner: ProgramRunner, mount: str, globs: Sequence[str], also: Sequence[str]
) -> Iterator[ProgramRunner]:
    with runner.bench.cache.temporary_folder() as folder:
        tree = runner.setting.mounts[mount].source
        keep_artifacts(tree, runner.bench.path(mount), globs, also, folder)
        yield runner.seeing(mount, folder)
