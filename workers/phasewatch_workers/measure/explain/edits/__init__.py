"""Says which of the functions that a change edits have run."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from phasewatch.core.results import EditedFunction
from phasewatch.frozen import frozen
from phasewatch_workers.measure.explain.edits import compiled, interpreted
from phasewatch_workers.measure.explain.edits.functions import (
    EditedFile,
    Verdicts,
    edited_files,
    is_beside_the_compiler,
    suffix_of,
)
from phasewatch_workers.measure.explain.edits.outline import GRAMMARS
from phasewatch_workers.measure.explain.edits.reached import Reached
from phasewatch_workers.measure.explain.source_diff import SourceDiff
from phasewatch_workers.measure.host.workbench import Workbench
from phasewatch_workers.measure.sides import Built

_MAX_FILES = 100
_MAX_FUNCTIONS = 1000
_MAX_PROGRAMS = 16


@frozen
class Runs:
    """One build of one side, with all that its counted runs reached."""

    built: Built
    reached: Reached


@dataclass(eq=False)
class SourceChange:
    """What a head changes. All stages of a job share it, so it is read once."""

    bench: Workbench
    diff: SourceDiff

    @cached_property
    def files(self) -> list[EditedFile]:
        """The compiler's own come first, in case there are too many."""
        sources = (path for path in self.diff.changed_files if suffix_of(path) in GRAMMARS)
        paths = sorted(sources, key=is_beside_the_compiler)[:_MAX_FILES]
        files = edited_files(self.bench, self.diff, paths)
        totals = accumulate(len(each.edited) for each in files)
        return [each for each, total in zip(files, totals, strict=True) if total <= _MAX_FUNCTIONS]

    def read(self) -> list[EditedFile]:
        """The paths come first, since they refuse a tree that is too large to compare."""
        return self.files if self.diff.changed_paths else []


def edits_of(
    bench: Workbench,
    diff: SourceDiff,
    files: Sequence[EditedFile],
    pair: tuple[Runs, Runs],
    runtimes: Collection[str],
) -> Iterator[EditedFunction]:
    """An edit may come several times, once for each program that has it."""
    head, files = pair[1], [each for each in files if each.edited]
    scripts = [each for each in files if interpreted.RUNTIMES.get(each.suffix) in runtimes]
    found: list[Verdicts] = [interpreted.verdicts(bench, head.built, head.reached, scripts, diff)]
    native = [each for each in files if each.suffix not in interpreted.RUNTIMES]
    programs = [path for path in head.reached.ranges if path.startswith(f"{bench.path('src')}/")]

    def verdicts_in(path: str) -> Verdicts:
        both = (compiled.LinkedFile(bench, s.built, path, s.reached) for s in pair)
        return compiled.verdicts(next(both), next(both), native, diff)

    found += bench.on_all_cores(verdicts_in, programs[:_MAX_PROGRAMS] if native else ())
    for path, functions in (item for each in found for item in each.items()):
        for function, ran in functions.items():
            is_sure = ran or len(programs) <= _MAX_PROGRAMS
            yield EditedFunction(file=path, function=function.name, ran=ran if is_sure else None)


def changes_more(
    diff: SourceDiff, files: Sequence[EditedFile], edits: Sequence[EditedFunction]
) -> bool:
    """Whether the change may touch the compiler in other ways than by these edits."""
    listed = {each.file for each in edits}
    told = {e.path for e in files if not e.changes_more and (e.path in listed or not e.edited)}
    others = (path for path in diff.changed_paths if path not in told)
    return any(path in listed or not is_beside_the_compiler(path) for path in others)
