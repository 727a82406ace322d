"""GCC's -ftime-report, which prints one report for each source file, or puts it in its SARIF."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from phasewatch.core.results import OTHER_PHASE
from phasewatch_workers.measure.phases import tally
from phasewatch_workers.measure.phases.lines import Lines, squeezed
from phasewatch_workers.measure.phases.model import Names, PhaseOf, Timing, Unreadable, truncated

# The second heading is that of GCC 7 and older.
_HEADING = re.compile(r"^Time variable (?:usr|wall)|^Execution times \(seconds\)")
IN_SARIF = re.compile(r'"gcc/timeReport"\s{0,99}+:\s{0,999}+')
MARKER = re.compile(f"{_HEADING.pattern}|{IN_SARIF.pattern}")

_COLUMNS = ("usr", "sys", "wall")
# Times have two decimals, which tells them from memory and parts columns that have met.
_TIME = re.compile(r"[0-9]{1,20}+\.[0-9]{2}")
_OVERLAPPING = {"callgraph functions expansion", "callgraph ipa passes"}
_ROUNDING = Decimal("0.02")
# GCC has about 350 timers, each with its children.
_LONGEST_IN_SARIF = 1 << 20
_LONGEST_S = 10**9

# A timer's name and its times by column. A report ends with TOTAL.
_Row = tuple[str, dict[str, Decimal]]


def read(lines: Lines, fold: PhaseOf, by_pass: bool = False) -> Timing:
    timing = _added_up(_printed_rows(lines), fold, by_pass)
    if timing.details["reports"]:
        return timing
    return replace(_added_up(_sarif_rows(lines), fold, by_pass), style="sarif")


def _printed_rows(lines: Lines) -> Iterator[_Row]:
    columns: list[str] = []
    for line in map(squeezed, lines):
        if _HEADING.search(line):
            if columns:
                raise truncated('a report has no "TOTAL" row')
            columns = [word for word in _COLUMNS if word in line.split()] or list(_COLUMNS)
            continue
        name, _, cells = (part.strip() for part in line.rpartition(":"))
        if not (columns and name and _TIME.match(cells)) or name.startswith("`-"):
            continue
        times = dict(zip(columns, map(Decimal, _TIME.findall(cells)), strict=False))
        if "wall" in times and (name == "TOTAL" or "%" in cells):
            yield name, times
            columns = [] if name == "TOTAL" else columns
    if columns:
        raise truncated('its last report has no "TOTAL" row')


def _sarif_rows(lines: Lines) -> Iterator[_Row]:
    """Only the report is parsed, since the diagnostics around it can be many."""
    decoder = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal)
    for text in lines.following(IN_SARIF, _LONGEST_IN_SARIF):
        try:
            rows = [_sarif_row(each) for each in decoder.raw_decode(text)[0]["timevars"]]
        except json.JSONDecodeError as error:
            raise truncated("its `gcc/timeReport` is not whole") from error
        except (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
            raise Unreadable(
                "has a `gcc/timeReport` that is no list of `timevars`, each with a name and its "
                "`wall` time. Check what wrote it."
            ) from error
        if not rows or rows[-1][0] != "TOTAL":
            raise truncated('a report has no "TOTAL" row')
        yield from rows


def _sarif_row(timer: Any) -> _Row:
    elapsed = timer["elapsed"]
    named = {"usr": elapsed.get("user"), "sys": elapsed.get("sys")}
    times = {k: time for k, time in named.items() if time is not None} | {"wall": elapsed["wall"]}
    if not all(isinstance(each, Decimal) and abs(each) < _LONGEST_S for each in times.values()):
        raise TypeError
    return timer["name"].strip(), times


def _added_up(rows: Iterable[_Row], fold: PhaseOf, by_pass: bool) -> Timing:
    names = Names()
    phases, passes = tally.PhaseTally(fold), tally.TimeTable(names)
    reports: list[dict[str, object]] = []
    tables: dict[str, tally.TimeTable] = {}
    total, mixed_clocks = tally.ZERO, False
    for name, times in rows:
        kinds = "phases", "passes", "overlapping"
        tables = tables or {kind: tally.TimeTable(names) for kind in kinds}
        if name == "TOTAL":
            total += times["wall"]
            if "usr" in times:
                cpu = times["usr"] + times.get("sys", tally.ZERO)
                mixed_clocks |= tally.clocks_differ(times["wall"], cpu, _ROUNDING)
            reports.append(
                {
                    "total": tally.plain(times["wall"]),
                    **{kind: table.as_json() for kind, table in tables.items()},
                    "total_columns": {column: tally.plain(time) for column, time in times.items()},
                }
            )
            tables = {}
        elif name.startswith("phase "):
            tables["phases"].add(name, **times)
            if not by_pass:
                phases.add(name, times["wall"])
        elif name.startswith("|") or name in _OVERLAPPING:
            tables["overlapping"].add(name, **times)
        else:
            tables["passes"].add(name, **times)
            passes.add(name, **times)
            if by_pass:
                phases.add(name, times["wall"])
    if by_pass and reports:
        # GCC leaves out the passes that took almost nothing, which may be all of them.
        phases.add(OTHER_PHASE, total - phases.total)
    return Timing(
        "gcc-time-report",
        "s",
        tally.plain(total),
        phases.phases(),
        mixed_clocks=mixed_clocks,
        details={"passes": passes.as_json(), "reports": reports},
    )
