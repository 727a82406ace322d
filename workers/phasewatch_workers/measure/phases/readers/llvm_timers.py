"""LLVM's timers: -ftime-report of clang and Zig, clang's JSON, and -time-passes of opt and llc."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import Note, grouped
from phasewatch.frozen import frozen
from phasewatch_workers.measure.phases.lines import NUMBER, Lines, squeezed
from phasewatch_workers.measure.phases.model import Names, PhaseOf, Timing, truncated
from phasewatch_workers.measure.phases.tally import (
    ZERO,
    PhaseTally,
    TimeTable,
    clocks_differ,
    plain,
)

_HEADING = re.compile(r"--- Name ---$|^Total Execution Time: \S+ seconds \(\S+ wall clock\)")
# Its group, name and clock. Keys repeat, once for each run of a pass, so no JSON parser will do.
_JSON_ROW = re.compile(
    rf'"time\.([^".]{{1,100}}+)\.([^"]{{1,999}})\.(wall|user|sys)" ?: ?({NUMBER})'
)
MARKER = re.compile(f"{_HEADING.pattern}|{_JSON_ROW.pattern}")

_RULE = re.compile(r"===-{10,}+===")
_TIME_COLUMN = re.compile(r"User Time|System Time|User\+System|Wall Time")
_COUNT_COLUMN = re.compile(r"-(?:Mem|Instr)-")
# Dashes stand for a time whose column adds up to almost nothing.
_TIME_CELL = rf" ?(?:({NUMBER}) ?\([^()]{{1,16}}+\)|-----)"
_REPEAT = re.compile(r" #[0-9]{1,20}$")
_ROUNDING = Decimal("0.0001")

_PASS_TABLE = "Pass execution timing report"
# Rows of that table whose time is also in other rows: in LLVM 14, those that run passes, and
# the analyses that passes ask for. Later versions give analyses a table of their own.
_OVERLAPPING_ROW = re.compile(
    r"(?:ModuleInlinerWrapperPass|DevirtSCCRepeatedPass|PassManager<.*|\w+PassAdaptor"
    r"|\w*(?:Analysis|AA|AAManager)|\w*AnalysisManager\w{0,16}Proxy.*)"
)
_BESIDE_PASSES = {"Parse IR", "Front end", "LLVM IR generation", "LLVM IR Generation Time"}
_AROUND_PASSES = {"Code Generation Time", "Optimizer", "Machine code generation"}
_AROUND_ALL = "Clang front-end timer"
_TABLES_INSIDE_PASSES = {
    "Analysis execution timing report",
    "CodeView Line Tables",
    "Control Flow Guard",
    "DWARF Emission",
    "Instruction Selection and Scheduling",
    "Register Allocation",
}
# JSON has the short names of what the tables call so.
_TITLES = {
    "pass": _PASS_TABLE,
    "analysis": "Analysis execution timing report",
    "sdag": "Instruction Selection and Scheduling",
    "regalloc": "Register Allocation",
    "dwarf": "DWARF Emission",
    "clang": "Clang time report",
}
_CLANG_ROWS = {
    "frontend": "Front end",
    "irgen": "LLVM IR generation",
    "optimizer": "Optimizer",
    "codegen": "Machine code generation",
}


@frozen
class _Row:
    name: str
    wall: Decimal
    cpu: Decimal


@frozen
class _Timers:
    title: str
    rows: tuple[_Row, ...]
    total: _Row
    style: str | None = None


def read(lines: Lines, fold: PhaseOf) -> Timing:
    names = Names()
    tables, listed = [], []
    for table in _tables(lines):
        tables.append(table)
        listed.append(_as_json(table, names))
    tally = _without_overlap(_without_reprints(tables), fold)
    warnings: tuple[Note, ...] = ()
    if not tally.phases():
        warnings = (NoteKind.NOT_PASSES.note(),)
        for row in (row for table in tables for row in table.rows):
            tally.add(row.name, row.wall)
    elif unknown_count := sum(map(_is_unknown, tables)):
        warnings = (NoteKind.UNKNOWN_NESTING.note(count=unknown_count),)
    wall = sum((table.total.wall for table in tables), ZERO)
    cpu = sum((table.total.cpu for table in tables), ZERO)
    mixed, details = clocks_differ(wall, cpu, _ROUNDING * len(tables)), {"tables": listed}
    total, style = plain(tally.total), tables[0].style if tables else None
    return Timing("llvm-timers", "s", total, tally.phases(), warnings, mixed, style, details)


def _tables(lines: Lines) -> Iterator[_Timers]:
    title, most_indented = "", (0, "")
    columns: list[str] = []
    row_pattern = None
    rows: list[_Row] = []
    is_open = ends_in_heading = False
    in_json: list[tuple[str, ...]] = []
    for raw in lines:
        line = squeezed(raw)
        if (cells_in_json := _JSON_ROW.findall(line)) or in_json:
            in_json += cells_in_json
            if line.endswith("}"):
                yield from _json_tables(in_json)
                in_json = []
        elif _RULE.fullmatch(line):
            if row_pattern:
                raise truncated('a table has no "Total" row')
            title, most_indented, ends_in_heading = most_indented[1], (0, ""), True
        elif _HEADING.search(line):
            is_open = True
            if columns := _TIME_COLUMN.findall(line):
                counts = r" ?-?[0-9]{1,20}+" * min(len(_COUNT_COLUMN.findall(line)), 2)
                row_pattern = re.compile(_TIME_CELL * min(len(columns), 4) + counts + " (.+)")
        elif row_pattern and (found := row_pattern.fullmatch(line)):
            *cells, name = found.groups("0")
            times = dict(zip(columns, map(Decimal, cells), strict=False))
            wall, cpu = times.get("Wall Time", ZERO), times.get("User+System", ZERO)
            row = _Row(_REPEAT.sub("", name), wall, cpu)
            if name == "Total":
                yield _Timers(title.strip(". "), tuple(rows), row)
                rows, row_pattern, is_open, ends_in_heading = [], None, False, False
            else:
                rows.append(row)
        else:
            # A title stands between two rules, centred, unlike any output that strays there.
            most_indented = max(most_indented, (len(raw) - len(raw.lstrip()), line))
            # Statistics have the same heading as timers, and no total.
            ends_in_heading &= not title.startswith("... Statistics")
    if in_json:
        raise truncated("its JSON has no end")
    if is_open or ends_in_heading:
        raise truncated('its last table has no "Total" row')


def _json_tables(cells: Sequence[tuple[str, ...]]) -> Iterator[_Timers]:
    for group, own in grouped(cells, lambda each: each[0]).items():
        rows: list[_Row] = []
        for _, name, clock, printed in own:
            time = Decimal(printed)
            if clock == "wall":
                shown = _CLANG_ROWS.get(name, name) if group == "clang" else name
                rows.append(_Row(_REPEAT.sub("", shown), time, ZERO))
            elif rows:
                rows[-1] = replace(rows[-1], cpu=rows[-1].cpu + time)
        total = _Row("Total", sum((e.wall for e in rows), ZERO), sum((e.cpu for e in rows), ZERO))
        yield _Timers(_TITLES.get(group, group), tuple(rows), total, "json")


def _is_unknown(table: _Timers) -> bool:
    if _PASS_TABLE in table.title or table.title in _TABLES_INSIDE_PASSES:
        return False
    known_rows = {*_BESIDE_PASSES, *_AROUND_PASSES, _AROUND_ALL}
    return all(row.name not in known_rows for row in table.rows)


def _without_reprints(tables: list[_Timers]) -> Iterator[_Timers]:
    """Zig prints some tables twice. If all repeat, the compiler ran twice on an exact clock."""
    copies = min(Counter(tables).values(), default=1)
    seen: Counter[_Timers] = Counter()
    for table in tables:
        seen[table] += 1
        if seen[table] <= copies:
            yield table


def _without_overlap(tables: Iterator[_Timers], fold: PhaseOf) -> PhaseTally:
    """The passes, what runs beside them, and what is left of the timers around them."""
    tally = PhaseTally(fold)
    in_passes = beside = ZERO
    around: dict[str, Decimal] = {}
    for table in tables:
        for row in table.rows:
            if _PASS_TABLE in table.title:
                if not _OVERLAPPING_ROW.fullmatch(row.name):
                    tally.add(row.name, row.wall)
                    in_passes += row.wall
            elif row.name in _BESIDE_PASSES:
                tally.add(row.name, row.wall)
                beside += row.wall
            elif row.name in _AROUND_PASSES or row.name == _AROUND_ALL:
                around[row.name] = around.get(row.name, ZERO) + row.wall
    whole = around.pop(_AROUND_ALL, None)
    back_end = sum(around.values(), ZERO)
    if around:
        tally.add(" + ".join(sorted(around)), back_end - in_passes, back_end)
    if whole is not None:
        tally.add(_AROUND_ALL, whole - beside - max(back_end, in_passes), whole)
    return tally


def _as_json(timers: _Timers, names: Names) -> dict[str, object]:
    table = TimeTable(names)
    for row in timers.rows:
        table.add(row.name, wall=row.wall, cpu=row.cpu)
    return {
        "title": timers.title,
        "total": plain(timers.total.wall),
        "sum_of_rows": plain(sum((row.wall for row in timers.rows), ZERO)),
        "phases": table.as_json(),
    }
