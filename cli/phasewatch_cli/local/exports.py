"""Writing files for other profilers."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from phasewatch.core.errors import InputError
from phasewatch.core.results import RevisionResult
from phasewatch.report.trees.callgrind import callgrind_lines
from phasewatch.report.trees.folded import folded_lines
from phasewatch.report.trees.merged import profiles_by_case
from phasewatch.report.trees.pprof import pprof_bytes
from phasewatch_cli.local.progress import say


class Exports:
    def __init__(self, callgrind: Path | None, pprof: Path | None, folded: Path | None) -> None:
        """Refuses a path that would fail only once all is measured."""
        writers = (
            (callgrind, _text(callgrind_lines)),
            (pprof, pprof_bytes),
            (folded, _text(folded_lines)),
        )
        self._writers = {path: write for path, write in writers if path}
        for path in self._writers:
            if not os.access(path if path.exists() else path.absolute().parent, os.W_OK):
                raise InputError(f"Cannot write to {path}. Check its folder.")
        if len(self._writers) < sum(path is not None for path, _ in writers):
            raise InputError("Give --callgrind, --pprof and --folded each a file of its own.")

    def write(self, results: Sequence[RevisionResult]) -> None:
        counted = [side for sides in profiles_by_case(results).values() for side in sides]
        for path, write in self._writers.items():
            if counted:
                path.write_bytes(write(results))
            else:
                say(f"{path} was not written, since no function was counted.")
        if not all(side.is_tree for side in counted):
            say("Not every run's calls could be recorded, so some functions stand without callers.")


def _text(
    lines_of: Callable[[Sequence[RevisionResult]], Iterator[str]],
) -> Callable[[Sequence[RevisionResult]], bytes]:
    return lambda results: "".join(f"{line}\n" for line in lines_of(results)).encode()
