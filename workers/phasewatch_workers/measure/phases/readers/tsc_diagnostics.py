"""What the TypeScript compiler prints for --extendedDiagnostics or --diagnostics."""

import re
from decimal import Decimal

from phasewatch_workers.measure.phases.lines import NUMBER, Lines, squeezed
from phasewatch_workers.measure.phases.model import Names, PhaseOf, Timing, truncated
from phasewatch_workers.measure.phases.tally import ZERO, PhaseTally, plain

MARKER = re.compile(
    rf"^(?:Parse|Program|Bind|Check) time ?: ?{NUMBER} ?s$|^Instantiations ?: ?\d+$"
)

_ROW = re.compile(rf"(?:([^:]{{1,80}}) time|(I/O \w{{1,5}})) ?: ?({NUMBER}) ?s")
_PHASES = {"Config", "BuildInfo read", "Parse", "Bind", "Check", "Emit", "Changes compute"}
# Where there is a "Program" row, it contains "Parse".
_PHASES_WITH_PROGRAM = {"Program", "Bind", "Check", "Emit"}


def read(lines: Lines, fold: PhaseOf) -> Timing:
    tally, names = PhaseTally(fold), Names()
    rows: dict[str, Decimal] = {}
    overlapping: dict[str, Decimal] = {}
    total, is_open = ZERO, False
    for line in map(squeezed, lines):
        is_open |= bool(MARKER.search(line))
        # `tsc --build` ends with the sums of its projects' reports.
        if not (found := _ROW.fullmatch(line)) or line.startswith("Aggregate "):
            continue
        name, time = found[1] or found[2], Decimal(found[3])
        if name != "Total":
            if name in rows and name in _PHASES:
                raise truncated('a report has no "Total time"')
            names.number(name)
            rows[name] = time
        elif is_open:
            phases = _PHASES_WITH_PROGRAM if "Program" in rows else _PHASES
            for row_name, row_time in rows.items():
                if row_name in phases:
                    tally.add(row_name, row_time)
                else:
                    overlapping[row_name] = overlapping.get(row_name, ZERO) + row_time
            total, rows, is_open = total + time, {}, False
    if is_open:
        raise truncated('its last report has no "Total time"')
    listed = {name: {"inclusive": plain(time)} for name, time in overlapping.items()}
    return Timing(
        "tsc-diagnostics", "s", plain(total), tally.phases(), details={"overlapping": listed}
    )
