"""Which of the compiler's own functions a call runs, and how many it has."""

import posixpath
import re
import time
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from phasewatch.core.call_analysis.names import last_word
from phasewatch.core.errors import MeasurementError
from phasewatch_cli.local.init.reading.files import start_of
from phasewatch_cli.local.init.reading.samples import is_own_code
from phasewatch_cli.local.init.search.runner import CallShape, ProgramRunner
from phasewatch_workers.measure.engines.interface import CountRequest, Reach
from phasewatch_workers.measure.explain.debug_info import ask_about_program
from phasewatch_workers.measure.explain.edits.functions import Function, outlines, suffix_of
from phasewatch_workers.measure.explain.edits.interpreted import RUNTIMES
from phasewatch_workers.measure.explain.edits.reached import CodeThatRan
from phasewatch_workers.measure.sandbox.interface import Mount

_TIMEOUT_S = 180
_MAX_SOURCES, _MAX_SOURCE_BYTES = 2000, 1 << 20
_SYMBOL = re.compile(r"^([0-9a-f]{1,16}) (?:[0-9a-f]{1,16} )?[tTwW] [^$.]", re.MULTILINE)
# addr2line prints an address, and then the place of each inlined function, the outermost last.
_OUTERMOST = re.compile(r"^0x([0-9a-f]+)\n(?:(?!0x)(.*):.*\n)+", re.MULTILINE)
_OF_A_LIBRARY = re.compile(r"/(?:node_modules|site-packages|vendor|third.?party)/")
# Dune writes this in place of the tree's root.
_DUNES_ROOT = "/workspace_root/"


Functions = frozenset[Hashable]


class ReachMeter:
    """Runs calls under the counter, until `patience_s` are used up."""

    def __init__(self, runner: ProgramRunner, committed: Sequence[str], patience_s: float) -> None:
        self._runner, self._committed = runner, committed
        engine = runner.bench.machine.engine
        self._engine = engine if engine and engine.abilities.sees_functions else None
        self.left_s = patience_s if self._engine else 0
        self._probes: dict[tuple[CallShape, str], Functions] = {}
        self._starts: dict[str, list[int]] = {}
        self._runtimes: set[str] = set()

    def known(self, shape: CallShape, file: str) -> Functions:
        """Empty for a call that was not probed, or that the counter could not follow."""
        return self._probes.get((shape, file), frozenset())

    def probe(self, calls: Sequence[tuple[CallShape, str]], share: float = 1) -> None:
        """As many of the first calls as that share of the time left allows."""
        machine, keep_s = self._runner.bench.machine, self.left_s * (1 - share)
        width = machine.cores if machine.sandbox.confines else 1
        calls = [each for each in dict.fromkeys(calls) if each not in self._probes]
        with ThreadPoolExecutor(width) as pool:
            while calls and self.left_s > keep_s:
                some, calls, started = calls[:width], calls[width:], time.monotonic()
                counted = list(pool.map(lambda call: self._count(*call), some))
                self.left_s -= time.monotonic() - started
                for call, reach in zip(some, counted, strict=True):
                    self._probes[call] = self._functions(reach) if reach else frozenset()
                if not any(self._probes.values()):
                    # Such as a compiler on an interpreter that the counter cannot see into.
                    self.left_s = 0

    @property
    def total(self) -> int:
        """Of the programs, or the languages, that the probes have met."""
        if self._runtimes:
            return sum(
                len(e) for path, e in self._sources.items() if _runtime(path) in self._runtimes
            )
        return sum(map(len, self._starts.values()))

    def _count(self, shape: CallShape, file: str) -> Reach | None:
        bench, engine = self._runner.bench, self._engine
        assert engine, "without one, there is no time left"
        request = CountRequest(seed=1, reach_paths=[bench.path("src")], source_functions=True)
        with suppress(MeasurementError), self._runner.prepared(shape, file) as (workdir, argv, io):
            reports = workdir.add_folder("reports")
            workdir.setting = workdir.setting.adding({"counter": Mount(engine.directory)})
            places = {"directory": bench.path("counter"), "report_dir": bench.path("reports")}
            command, env = engine.wrap(argv, request, **places)
            workdir.run("It", command, env=env, timeout_s=_TIMEOUT_S, io=io)
            workdir.reclaim()
            return engine.read(reports, request).reach
        return None

    def _functions(self, reach: Reach) -> Functions:
        with suppress(MeasurementError):
            interpreted = frozenset(self._interpreted(reach) if reach.entered else ())
            return interpreted or frozenset(self._compiled(reach))
        return frozenset()

    def _compiled(self, reach: Reach) -> Iterator[Hashable]:
        for program, ranges in reach.code.items():
            if program.startswith(self._runner.bench.path("src/")):
                if program not in self._starts:
                    self._starts[program] = self._own_symbols(program)
                ran = CodeThatRan(ranges.split(","))
                yield from (
                    (program, at) for at in self._starts[program] if ran.bytes_within(at, 1)
                )

    def _own_symbols(self, program: str) -> list[int]:
        """Where its functions start. Line tables tell them from those of the language's library."""
        bench, setting = self._runner.bench, self._runner.setting
        listing = ask_about_program(bench, setting, "`nm`", ["nm", "--defined-only", program])
        starts = sorted({int(each, 16) for each in _SYMBOL.findall(listing)})
        argv, asked = ["addr2line", "-aie", program], "".join(f"{each:x}\n" for each in starts)
        places = _OUTERMOST.findall(ask_about_program(bench, setting, "`addr2line`", argv, asked))
        roots = bench.path("src/"), _DUNES_ROOT
        own = [
            at for at, file in places if file.startswith(roots) and not _OF_A_LIBRARY.search(file)
        ]
        return [int(each, 16) for each in own] or starts

    @cached_property
    def _sources(self) -> dict[str, list[Function]]:
        tree = self._runner.setting.mounts["inputs"].source
        paths = [each for each in self._committed if is_own_code(each) and _runtime(each)]
        paths = paths[:_MAX_SOURCES]
        texts = [(suffix_of(path), start_of(tree, path, _MAX_SOURCE_BYTES)) for path in paths]
        found = outlines(self._runner.bench, texts)
        return {path: each.functions for path, each in zip(paths, found, strict=True)}

    def _interpreted(self, reach: Reach) -> Iterator[Hashable]:
        """A file may have been installed or compiled elsewhere, so it goes by its stem."""
        stems = {PurePosixPath(path).stem for path in self._sources}
        file_names = {PurePosixPath(path).name for path in self._sources}
        names, lines = defaultdict[str, set[str]](set), defaultdict[str, set[int]](set)
        for file, line, name in reach.entered:
            # Java's methods have no file, but their class is named like it.
            places = [PurePosixPath(file).stem] if file else name.split(".")[:-1]
            stem = next((each for each in reversed(places) if each in stems), "")
            # A bundle, and code that was evaluated, keep only the names.
            if stem or not _OF_A_LIBRARY.search(posixpath.normpath(file)):
                names[stem].add(last_word(name))
                is_source = f"{stem}{suffix_of(file)}" in file_names and "<module>" not in name
                lines[stem].update([line] if name and is_source else ())
        for path, functions in self._sources.items():
            stem = PurePosixPath(path).stem
            for each in functions:
                has_line = not lines[stem].isdisjoint(range(each.first_line, each.body_line + 1))
                has_name = each.word in names.get(stem, names[""])
                # Many classes of one file may have a method of that name.
                if has_line if lines[stem] else has_name:
                    self._runtimes.add(_runtime(path))
                    yield path, each


def _runtime(path: str) -> str:
    return RUNTIMES.get(suffix_of(path), "")
