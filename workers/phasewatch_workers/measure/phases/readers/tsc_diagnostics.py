"""What the TypeScript compiler prints for --extendedDiagnostics or --diagnostics."""

import re
from decimal import Decimal

from phasewatch.core.notes.kinds import NoteKind
from phasewatch_workers.measure.phases.lines import NUMBER, Lines, squeezed
from phasewatch_workers.measure.phases.model import Names, PhaseOf, Timing, truncated
from phasewatch_workers.measure.phases.tally import ZERO, PhaseTally, plain

MARKER = re.compile(
    rf"^(?:Parse|Program|Bind|Check) time ?: ?{NUMBER} ?s$|^Instantiations ?: ?\d+$"
)

_ROW = re.compile(rf"(?:([^:]{{1,80}}) time|(I/O \w{{1,5}})) ?: ?({NUMBER}) ?s")
_PROJECTS_BUILT = re.compile(r"Projects built ?: ?([0-9]{1,9})")
_PHASES = {"Config", "BuildInfo read", "Parse", "Bind", "Check", "Emit", "Changes compute"}
# Where there is a "Program" row, it contains "Parse".
_PHASES_WITH_PROGRAM = {"Program", "Bind", "Check", "Emit"}


def read(lines: Lines, fold: PhaseOf) -> Timing:
    tally, names = PhaseTally(fold), Names()
    rows: dict[str, Decimal] = {}
    overlapping: dict[str, Decimal] = {}
    is_open = False
    # Each report's total, of which a build's last ones give way to its own.
    totals: list[Decimal] = []
    projects, has_overlap = 0, False
    for line in map(squeezed, lines):
        is_open |= bool(MARKER.search(line))
        if built := _PROJECTS_BUILT.fullmatch(line):
            projects = int(built[1])
        if not (found := _ROW.fullmatch(line)):
            continue
        name, time = found[1] or found[2], Decimal(found[3])
        if name.startswith("Aggregate "):
            # `tsc --build` ends with the sums of its projects' reports. Only 7 has this one, which
            # is no sum: its projects run at once, and their totals include waiting for each other.
            if name == "Aggregate Total":
                totals[max(0, len(totals) - projects) :] = [time]
                projects, has_overlap = 0, tally.total > sum(totals)
        elif name != "Total":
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
            totals.append(time)
            rows, is_open = {}, False
    if is_open:
        raise truncated('its last report has no "Total time"')
    listed = {name: {"inclusive": plain(time)} for name, time in overlapping.items()}
    warnings = (NoteKind.PROJECTS_OVERLAP.note(),) if has_overlap else ()
    details = {"overlapping": listed}
    total = sum(totals, ZERO)
    return Timing("tsc-diagnostics", "s", plain(total), tally.phases(), warnings, details=details)
