"""The file that `go tool compile -bench=FILE` appends a report to."""

import re
from decimal import Decimal

from phasewatch_workers.measure.phases.lines import NUMBER, Lines, squeezed
from phasewatch_workers.measure.phases.model import PhaseOf, Timing, truncated
from phasewatch_workers.measure.phases.tally import ZERO, PhaseTally, plain

MARKER = re.compile(r"^BenchmarkCompile:")

_ROW = re.compile(rf"(BenchmarkCompile:\S++) [0-9]{{1,20}}+ ({NUMBER}) ?ns/op")


def read(lines: Lines, fold: PhaseOf) -> Timing:
    tally = PhaseTally(fold)
    rows: list[tuple[str, Decimal]] = []
    total, report_count, is_open = ZERO, 0, False
    for line in map(squeezed, lines):
        if line.startswith("goos:") and rows:
            raise truncated('a report has no "total" row')
        is_open |= line.startswith(("goos:", "BenchmarkCompile:"))
        if not (found := _ROW.match(line)):
            continue
        label, time = found[1], Decimal(found[2])
        if label.endswith(":total"):
            # Only the total shows where the package's path ends and a phase's name begins.
            prefix = label.removesuffix("total")
            for row_label, row_time in rows:
                if not row_label.startswith(prefix):
                    raise truncated('a package has no "total" row')
                tally.add(row_label.removeprefix(prefix), row_time)
            total, report_count, rows, is_open = total + time, report_count + 1, [], False
        elif not label.endswith(":subtotal"):
            rows.append((label, time))
    if is_open:
        raise truncated('its last report has no "total" row')
    return Timing("go-bench", "ns", plain(total), tally.phases(), details={"reports": report_count})
