"""GCC's -ftime-report, which prints one report for each source file."""

import re
from decimal import Decimal

from phasewatch.core.results import OTHER_PHASE
from phasewatch_workers.measure.phases import tally
from phasewatch_workers.measure.phases.lines import Lines, squeezed
from phasewatch_workers.measure.phases.model import Names, PhaseOf, Timing, truncated

# The second heading is that of GCC 7 and older.
MARKER = re.compile(r"^Time variable (?:usr|wall)|^Execution times \(seconds\)")

_COLUMNS = ("usr", "sys", "wall")
# Times have two decimals, which tells them from memory and parts columns that have met.
_TIME = re.compile(r"[0-9]{1,20}+\.[0-9]{2}")
_OVERLAPPING = {"callgraph functions expansion", "callgraph ipa passes"}
_ROUNDING = Decimal("0.02")


def read(lines: Lines, fold: PhaseOf, by_pass: bool = False) -> Timing:
    names = Names()
    phases, passes = tally.PhaseTally(fold), tally.TimeTable(names)
    reports: list[dict[str, object]] = []
    columns: list[str] = []
    tables: dict[str, tally.TimeTable] = {}
    total, mixed_clocks = tally.ZERO, False
    for line in map(squeezed, lines):
        if MARKER.search(line):
            if tables:
                raise truncated('a report has no "TOTAL" row')
            columns = [word for word in _COLUMNS if word in line.split()] or list(_COLUMNS)
            tables = {kind: tally.TimeTable(names) for kind in ("phases", "passes", "overlapping")}
            continue
        name, _, cells = (part.strip() for part in line.rpartition(":"))
        if not (tables and name and _TIME.match(cells)) or name.startswith("`-"):
            continue
        times = dict(zip(columns, map(Decimal, _TIME.findall(cells)), strict=False))
        if "wall" not in times or (name != "TOTAL" and "%" not in cells):
            continue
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
    if tables:
        raise truncated('its last report has no "TOTAL" row')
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
