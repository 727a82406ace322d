"""Totals from cachegrind, which stands in where the counter cannot be built."""

from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.engines.interface import Counts, Tally
from phasewatch_workers.measure.engines.report_files import (
    NO_COUNT,
    UNFINISHED,
    LineReader,
    damaged,
    list_files,
    parse_count,
)

FORK_WARNING = (
    "Several processes ran one command line. If they were forks, cachegrind counted "
    "the work before each fork again, and the total is too high."
)


def read_cachegrind(report_dir: Path) -> Counts:
    outputs = list_files(report_dir, ".cachegrind")
    # A process opens its log as it starts, and writes its counts as it ends.
    started = {name.removesuffix(".log") for name in list_files(report_dir, ".log")}
    if started - {name.removesuffix(".cachegrind") for name in outputs}:
        raise MeasurementError(UNFINISHED)
    reader = LineReader(report_dir)
    instructions = 0
    commands = set()
    for name in outputs:
        summary = None
        for line in reader.lines(name):
            if line.startswith("cmd:"):
                commands.add((name.partition(".")[0], hash(line)))
            elif line.startswith("summary:"):
                summary = parse_count(line.removeprefix("summary:").strip())
        if summary is None:
            raise damaged("it has no total")
        instructions += summary
    if instructions == 0:
        raise MeasurementError(NO_COUNT)
    warnings = [FORK_WARNING] if len(commands) < len(outputs) else []
    return Counts(Tally(instructions), warnings=warnings)
