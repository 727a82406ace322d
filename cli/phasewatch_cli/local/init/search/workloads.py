"""Searches for a way to call a compiler, and for the largest files that it then compiles."""

import math
import posixpath
import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import filterfalse, product
from pathlib import PurePosixPath

from phasewatch.core.config.placeholders import expand
from phasewatch.frozen import frozen
from phasewatch.resources import table_beside
from phasewatch_cli.local.init.reading.samples import is_benchmark, is_own_code
from phasewatch_cli.local.init.search.documented import shapes_in_help, shapes_in_readme
from phasewatch_cli.local.init.search.library import missed_folders, searching
from phasewatch_cli.local.init.search.runner import (
    Attempt,
    CallShape,
    ProgramRunner,
    compiles,
    quoted,
)

WorkloadKeys = Mapping[str, str | Sequence[str] | Mapping[str, str]]

_USUAL = [CallShape(**each) for each in table_beside(__file__, "shapes.toml")["shape"]]
KEPT = 3
# Compiling less than this rarely costs more than starting does.
SMALL_BYTES = 4096
_ENDINGS, _PROBES, _WATCHED_SHAPES, _FILES = 6, 6, 12, 60
# A longer run takes minutes to count.
LONG_S = 2


@frozen
class FoundWorkload:
    """A way to call the compiler, and the runs in which that worked."""

    runner: ProgramRunner
    shape: CallShape
    runs: Sequence[Attempt]
    # How many of the last runs are too small to stand alone, and make one workload together.
    together: int = 0

    @property
    def files(self) -> list[str]:
        return [each.file for each in self.runs]

    def tables(self, inputs: Sequence[str] = ()) -> list[WorkloadKeys]:
        alone = self.runs[: len(self.runs) - self.together]
        env = {"env": self.runner.setting.env} if self.runner.setting.env else {}
        tables: list[WorkloadKeys] = []
        if alone:
            tables.append({**self._suite(alone), **env, **({"inputs": inputs} if inputs else {})})
        if self.together:
            # With `inputs`, its history would break whenever any file among those changes.
            tables.append({**self._as_one(self.files[len(alone) :]), **env})
        return tables

    def _as_one(self, files: Sequence[str]) -> WorkloadKeys:
        keys = self.shape.keys(self.runner.program, PurePosixPath(files[0]).suffix)

        def call(line: str, file: str) -> str:
            values = {"file": f"{{inputs}}/{file}", "stem": PurePosixPath(file).stem}
            words = (word.replace("{out}/out", "{out}/{stem}.out") for word in shlex.split(line))
            words = (word.replace(".out.", ".") for word in words)
            return " ".join(quoted(expand(word, values)) for word in words)

        copies = " ".join(quoted(f"{{inputs}}/{file}") for file in files)
        setup = {"setup": f"cp {copies} {{out}}"} if "setup" in keys else {}
        name = f"{posixpath.commonpath(files) or 'files'} together"
        return {"name": name, **keys, **setup, "run": [call(keys["run"], each) for each in files]}

    def _suite(self, runs: Sequence[Attempt]) -> WorkloadKeys:
        files = [each.file for each in runs if each.file]
        suffix = PurePosixPath(runs[0].file).suffix
        table: dict[str, str | list[str]] = {}
        if self.shape.takes_any_file:
            are_distinct = len({PurePosixPath(file).stem for file in files}) == len(files)
            name = "{stem}" if are_distinct else "{file}"
            suite = "benchmarks" if all(map(is_benchmark, files)) else "samples"
            table |= {"name": name, "suite": suite, "files": files}
        else:
            table["name"] = f"compile {PurePosixPath(files[0]).name}" if files else "example"
        table |= self.shape.keys(self.runner.program, suffix)
        outputs = {each.output for each in runs}
        if len(outputs) > 1:
            outputs = {_by_stem(each) for each in runs}
        if len(outputs) == 1 and (output := outputs.pop()):
            table["output"] = f"{{out}}/{output}"
        return table


def _by_stem(run: Attempt) -> str | None:
    if run.output is None:
        return None
    before, stem, after = run.output.rpartition(PurePosixPath(run.file).stem + ".")
    return f"{before}{{stem}}.{after}" if stem else run.output


class Search:
    def __init__(
        self, runner: ProgramRunner, sizes: Mapping[str, int], readme: str, patience_s: float
    ) -> None:
        """Each stage may take `patience_s`: the tests' calls, the first ending, the large files."""
        self._patience_s = patience_s
        self._runner, self._sizes, self._readme = runner, sizes, readme
        self.help = runner.help()
        self.runs = 0
        self._failures: list[Attempt] = []

    @property
    def failure(self) -> Attempt | None:
        """The plainest call that failed, for the user to learn from."""
        return next(iter(self._failures), None)

    def ways(
        self, watched: Mapping[CallShape, Sequence[str]], groups: Sequence[Sequence[str]]
    ) -> list[FoundWorkload]:
        """The most promising first."""
        choices = [*self._as_watched(watched, groups), *self._as_usual(groups)]
        return sorted(choices, key=self._worth, reverse=True)

    def _worth(self, choice: FoundWorkload) -> tuple[bool, int, bool]:
        """Best is one that only compiles, then one with larger inputs, then one that writes a
        known kind of file: stopping at assembly starts no other program.
        """
        size_bytes = sum(self._sizes[file] for file in choice.files)
        return not choice.shape.may_run, size_bytes.bit_length(), bool(choice.shape.writes)

    def _as_watched(
        self, watched: Mapping[CallShape, Sequence[str]], groups: Sequence[Sequence[str]]
    ) -> Iterator[FoundWorkload]:
        def promise(shape: CallShape) -> tuple[bool, int]:
            return shape.may_run, -sum(self._sizes[file] for file in watched[shape])

        deadline = time.monotonic() + self._patience_s
        for shape in sorted(watched, key=promise)[:_WATCHED_SHAPES]:
            files = sorted(watched[shape], key=lambda file: -self._sizes[file])
            for placed in (shape, replace(shape, cwd=".")):
                if time.monotonic() < deadline and self._first([placed], files[-1]):
                    # Larger samples of the same kind may be called in that way too.
                    alike = next((group for group in groups if files[0] in group), [])
                    pool = sorted({*files, *alike[: _FILES // 2]}, key=self._largest_first)
                    yield from self._largest(placed, pool, files[-1])
                    return

    def _largest_first(self, file: str) -> tuple[int, str]:
        return -self._sizes[file], file

    def _as_usual(self, groups: Sequence[Sequence[str]]) -> Iterator[FoundWorkload]:
        end, checking = time.monotonic() + 2 * self._patience_s, shapes_in_help(self.help)
        texts = f"{self.help}\n{self._readme}"
        # From the repository's root, a compiler may find its library.
        for cwd, group in product(("{out}", "."), groups[:_ENDINGS]):
            # The likeliest ending may be wrong, so each leaves half of the time to the next ones.
            deadline, suffix = (time.monotonic() + end) / 2, PurePosixPath(group[0]).suffix
            told = shapes_in_readme(texts, self._runner.program.path or "", suffix)
            known = sorted([*checking, *_USUAL, *told], key=lambda each: each.may_run)
            shapes = [replace(each, cwd=cwd) for each in dict.fromkeys(known)]
            for tried in self._plain_and_with_library(shapes):
                if found := self._probe(tried, group, deadline):
                    yield from self._with_large_files(*found, group, groups)
                    return

    def _plain_and_with_library(self, shapes: list[CallShape]) -> Iterator[list[CallShape]]:
        before = len(self._failures)
        yield shapes
        for folder in missed_folders(self._failures[before:], self._sizes):
            yield [searching(folder, each) for each in shapes]

    def _probe(
        self, shapes: list[CallShape], group: Sequence[str], deadline: float
    ) -> tuple[CallShape, str] | None:
        """The best shape that works, and a file that it compiles."""
        found = None
        for number, file in enumerate(spread(group, _PROBES)):
            if time.monotonic() > deadline or (found and number > 2):
                break
            # A better shape may have failed only because of that file.
            if shape := self._first(shapes, file):
                shapes, found = shapes[: shapes.index(shape)], (shape, file)
        return found

    def _with_large_files(
        self, shape: CallShape, known: str, group: Sequence[str], groups: Sequence[Sequence[str]]
    ) -> Iterator[FoundWorkload]:
        """Tries the largest samples. If those are small, it also tries other groups of files."""
        deadline, found_bytes = time.monotonic() + self._patience_s, 0
        for choice in self._largest(shape, [*group[:_FILES], known], known):
            found_bytes = self._sizes[choice.files[0]]
            yield choice
        for other in groups[: 2 * _ENDINGS] if found_bytes < SMALL_BYTES else ():
            large = [file for file in other[:_FILES] if self._sizes[file] > 2 * found_bytes]
            large = list(filterfalse(is_own_code, large)) if other is not group else []
            for file in spread(large, _PROBES):
                if time.monotonic() < deadline and self._first([shape], file):
                    yield from self._largest(shape, large, file)
                    return

    def _first(self, shapes: Sequence[CallShape], file: str) -> CallShape | None:
        runs = self._runner.run_all([(shape, file) for shape in shapes])
        for shape, done in zip(shapes, runs, strict=False):
            self.runs += 1
            if compiles(done) and self._runner.reads(shape, done):
                return shape
            if shape.run == "{file}" or done.timed_out:
                self._failures.append(done)
            if done.timed_out:
                # It is probably being run, and would be in the next shapes too.
                break
        return None

    def _largest(
        self, shape: CallShape, files: Sequence[str], known: str
    ) -> Iterator[FoundWorkload]:
        """Keeps the largest files that compile quickly. `files` are sorted, and include `known`."""
        deadline = time.monotonic() + self._patience_s
        suffix, good = PurePosixPath(known).suffix, list[Attempt]()
        most_bytes = math.inf
        for file in dict.fromkeys(files):
            is_in_reach = self._sizes[file] <= most_bytes or (file == known and not good)
            if not (file.endswith(suffix) and is_in_reach):
                continue
            done = self._runner.run(shape, file)
            good += [done] if compiles(done) else []
            took_s = self._runner.timeout_s if done.timed_out else done.cpu_s
            if took_s >= LONG_S:
                most_bytes = self._sizes[file] * LONG_S / took_s / 2
            is_enough = sum(each.cpu_s < LONG_S for each in good) >= KEPT
            if is_enough or (good and time.monotonic() > deadline):
                break
        quick = [each for each in good if each.cpu_s < LONG_S]
        if kept := quick[:KEPT] or sorted(good, key=lambda each: each.cpu_s)[:1]:
            # A tiny file beside a large one would measure nothing but the start.
            least_bytes = self._sizes[kept[0].file] / 20
            kept = [each for each in kept if self._sizes[each.file] >= least_bytes]
            yield FoundWorkload(self._runner, shape, kept)


def spread(files: Sequence[str], count: int) -> list[str]:
    """Picks files of all sizes, the middle one first, since many tests are meant to fail."""
    places = [(2 * number + 1) * len(files) // (2 * count) for number in range(count)]
    picks = [files[place] for place in places if files]
    return list(dict.fromkeys([*picks[count // 2 :: -1], *picks]))
