"""Whether the edited functions of a compiled program ran: by its lines, or else by its symbols."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from pathlib import PurePosixPath
from typing import NamedTuple

from phasewatch.core.call_analysis.names import last_word
from phasewatch.core.errors import MeasurementError
from phasewatch.core.profiles import without_parameters
from phasewatch.core.records import adapter, grouped
from phasewatch.core.text import decode_leniently
from phasewatch.frozen import frozen
from phasewatch_workers.measure.explain.debug_info import ask_about_program, places_of
from phasewatch_workers.measure.explain.edits.functions import (
    EditedFile,
    Function,
    Verdicts,
    is_beside_the_compiler,
)
from phasewatch_workers.measure.explain.edits.reached import CodeThatRan, Reached
from phasewatch_workers.measure.explain.source_diff import SourceDiff
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.host.workbench import Workbench
from phasewatch_workers.measure.sides import Built

# Their compilers give inlined code few lines of its own, or none.
_WITH_FEW_LINES = (".hs", ".ml")
_MAX_ADDRESSES = 60_000
_ADDRESSES_TRIED = 24
_ADDRESSES_SEARCHED = 30_000
_ROWS_OF_FILES = 'readelf --debug-dump=decodedline --wide "$0" | grep -aF "$@"; true'
_ROW = re.compile(r"^(\S.*?) +(\d{1,9}) +0x([0-9a-f]{1,16})\b", re.MULTILINE)
_SYMBOL = re.compile(r"^([0-9a-f]{1,16}) (?:([0-9a-f]{1,16}) )?[tTwW] (\S+)", re.MULTILINE)
# What changes in a symbol from build to build: a number, or Rust's hash.
_STAMP = re.compile(r"[._]\d+|17h[0-9a-f]{16}E")


@frozen
class _Lines:
    has_debug_info: bool
    # The addresses at which each line's code starts, by file and line.
    starts: dict[str, list[tuple[int, int]]]


class _Symbol(NamedTuple):
    name: str
    start: int
    size: int


@frozen
class LinkedFile:
    """An executable or a library of one side."""

    bench: Workbench
    built: Built
    path: str
    reached: Reached

    @cached_property
    def ran(self) -> CodeThatRan:
        return CodeThatRan(self.reached.ranges.get(self.path, ()))

    def lines(self, files: Sequence[EditedFile], diff: SourceDiff) -> _Lines:
        key = cache_key(self.built.digest, self.path, [(e.path, repr(e.edited)) for e in files])
        read = partial(self._read_lines, files, diff)
        return adapter(_Lines).validate_json(self.bench.cache.text("lines", key, read)[0])

    def _read_lines(self, files: Sequence[EditedFile], diff: SourceDiff) -> str:
        by_name = grouped(files, lambda each: PurePosixPath(each.path).name)
        wanted = {name: {n for f in own for n in _edited_lines(f)} for name, own in by_name.items()}
        argv = ["sh", "-c", _ROWS_OF_FILES, self.path, *(f"--regexp={name}" for name in by_name)]
        rows = _ROW.findall(ask_about_program(self.bench, self.built.setting, "`readelf`", argv))
        found = {
            int(address, 16)
            for name, line, address in rows
            if int(line) in wanted.get(name.rpartition("/")[2], ())
        }
        if len(found) > _MAX_ADDRESSES:
            raise MeasurementError("The edited functions have too much code.")
        # The table has only a file's last name, and nothing of what a line was inlined into.
        some = self.ran.spread(_ADDRESSES_TRIED)
        places = places_of(self.bench, self.built.setting, {self.path: {*found, *some}}, diff)
        starts: dict[str, list[tuple[int, int]]] = {}
        for (_, address), chain in places.items():
            for file, line in chain if address in found else ():
                starts.setdefault(file, []).append((line, address))
        return adapter(_Lines).dump_json(_Lines(bool(places), starts)).decode()

    def lines_that_ran(self, diff: SourceDiff) -> dict[str, set[int]]:
        """With those whose only code is that of other functions, inlined there."""
        addresses = self.ran.spread(_ADDRESSES_SEARCHED)

        def read() -> str:
            lines: dict[str, set[int]] = {}
            places = places_of(self.bench, self.built.setting, {self.path: addresses}, diff)
            for file, line in (each for chain in places.values() for each in chain):
                lines.setdefault(file, set()).add(line)
            return adapter(dict[str, set[int]]).dump_json(lines).decode()

        key = cache_key(self.built.digest, self.path, addresses)
        return adapter(dict[str, set[int]]).validate_json(
            self.bench.cache.text("lines", key, read)[0]
        )

    def symbols(self) -> list[_Symbol]:
        argv = ["nm", "--defined-only", "--print-size", "--numeric-sort", self.path]
        ask = partial(ask_about_program, self.bench, self.built.setting, "`nm`", argv)
        listing = self.bench.cache.text("symbols", cache_key(self.built.digest, self.path), ask)[0]
        found = _SYMBOL.findall(listing)
        return [_Symbol(name, int(at, 16), int(size or "1", 16)) for at, size, name in found]

    def bytes_that_ran(self, symbols: Sequence[_Symbol]) -> Counter[str]:
        ran: Counter[str] = Counter()
        for name, start, size in symbols:
            ran[_STAMP.sub("", name)] += self.ran.bytes_within(start, size)
        return +ran


def verdicts(
    base: LinkedFile, head: LinkedFile, files: Sequence[EditedFile], diff: SourceDiff
) -> Verdicts:
    with_lines = [each for each in files if each.suffix not in _WITH_FEW_LINES]
    lines = head.lines(with_lines, diff) if with_lines else None
    if not (lines and lines.has_debug_info):
        return _by_symbols(base, head, files)
    found = _by_symbols(base, head, [each for each in files if each not in with_lines])
    lines_that_ran = cache(partial(head.lines_that_ran, diff))
    for file in (each for each in with_lines if each.path in lines.starts):
        found[file.path] = {}
        for function in file.edited:
            own = range(function.first_line, function.last_line + 1)
            starts = [address for line, address in lines.starts[file.path] if line in own]
            ran = any(head.ran.bytes_within(each, 1) for each in starts)
            ran = ran or not lines_that_ran().get(file.path, set()).isdisjoint(own)
            # One without any code may have been folded into a constant.
            found[file.path][function] = ran if ran or starts else None
    return found


def _edited_lines(file: EditedFile) -> Iterator[int]:
    """With the first line of each other function, which shows that the file was compiled."""
    yield from (n for each in file.edited for n in range(each.first_line, each.last_line + 1))
    yield from (n for each in file.functions[:8] for n in (each.first_line, each.body_line))


def _by_symbols(base: LinkedFile, head: LinkedFile, files: Sequence[EditedFile]) -> Verdicts:
    if not files:
        return {}
    symbols = head.symbols()
    own = {
        (file.path, function): _symbols_of(function, file, symbols)
        for file in files
        # Any test program has a `main` too.
        if any(_symbols_of(f, file, symbols) for f in file.functions if f.word != "main")
        or not is_beside_the_compiler(file.path)
        for function in file.edited
    }
    ran = {key for key, found in own.items() if head.bytes_that_ran(found)}
    # A function may have run where it was inlined. That shows as other code running there.
    before, after = base.bytes_that_ran(base.symbols()), head.bytes_that_ran(symbols)
    changed = {name for name, _ in before.items() ^ after.items()}
    changed_edits = {key for key in ran if changed & head.bytes_that_ran(own[key]).keys()}
    changed -= {name for key in ran for name in head.bytes_that_ran(own[key])}
    changed |= set() if ran else _with_other_counts(base, head, after)
    sources = {file.path: decode_leniently(file.source).split("\n") for file in files}
    mentioned = {
        word
        for path, function in changed_edits
        for line in sources[path][function.first_line - 1 : function.last_line]
        for word in re.findall(r"\w+", line)
    }
    found: Verdicts = {}
    for (path, function), of_function in own.items():
        is_known = of_function and not changed and function.word not in mentioned
        found.setdefault(path, {})[function] = (path, function) in ran or (
            False if is_known else None
        )
    return found


def _with_other_counts(base: LinkedFile, head: LinkedFile, symbols: Iterable[str]) -> set[str]:
    counts = base.reached.instructions.items() ^ head.reached.instructions.items()
    words = {last_word(without_parameters(name)) for name, _ in counts}
    return {name for name in symbols for word in words if _is_mangled(word, name)}


def _symbols_of(function: Function, file: EditedFile, symbols: Sequence[_Symbol]) -> list[_Symbol]:
    """Those with its name. Its class or its file tells it from others of that name."""
    word = function.word
    word = word.replace("z", "zz").replace("_", "zu") if file.suffix == ".hs" else word
    found = [each for each in symbols if word in each.name and _is_mangled(word, each.name)]
    for owner in (*re.findall(r"\w+", function.name)[:-1], PurePosixPath(file.path).stem):
        found = [each for each in found if owner.lower() in each.name.lower()] or found
    return found


def _is_mangled(word: str, symbol: str) -> bool:
    """After its length, as in C++, Rust, D and Swift; last, as in C, Go and OCaml; or as GHC's."""
    ways = rf"(?<!\d){len(word)}{word}|(^|[.$]|__){word}($|[.\[]|_\d+$)|_(zdw)?{word}\d*_info$"
    return bool(word and word in symbol and re.search(ways, symbol))
