"""Totals from cachegrind, which stands in where the counter cannot be built."""

import shutil
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch.core.records import Note
from phasewatch.report.notes import NoteKind
from phasewatch_workers.measure.engines import report_files
from phasewatch_workers.measure.engines.interface import Abilities, CountRequest, Counts, Tally
from phasewatch_workers.measure.engines.valgrind import Valgrind, ValgrindTool, fingerprint_of
from phasewatch_workers.measure.files.c_programs import built_once


class Cachegrind(ValgrindTool):
    abilities = Abilities(frozenset({"instructions"}))

    def _options(self, request: CountRequest, prefix: str, per_process: str) -> list[str]:
        if request.clock:
            raise MeasurementError(f"A compiler's timers cannot be made to count. {self.note}")
        output = f"--cachegrind-out-file={per_process}.cachegrind"
        return ["--tool=cachegrind", "--cache-sim=no", "--branch-sim=no", output]

    def _counts(self, report_dir: Path, request: CountRequest) -> Counts:
        return read_cachegrind(report_dir)


def find_cachegrind(valgrind: Valgrind, cache_dir: Path, note: Note) -> Cachegrind | None:
    tools = sorted(valgrind.tools.glob("cachegrind-*"))
    if not tools:
        return None
    parts = [*tools, *sorted(valgrind.tools.glob("vgpreload_core-*.so"))]
    fingerprint = fingerprint_of("cachegrind", 1, [*parts, valgrind.launcher])

    def fill(folder: Path) -> None:
        for part in parts:
            shutil.copy(part, folder)

    directory = built_once(cache_dir / f"cachegrind-{fingerprint}", fill)
    return Cachegrind(
        "cachegrind", note, fingerprint, directory, (valgrind.prefix,), valgrind.launcher
    )


def read_cachegrind(report_dir: Path) -> Counts:
    outputs = report_files.list_files(report_dir, ".cachegrind")
    # A process opens its log as it starts, and writes its counts as it ends.
    started = {name.removesuffix(".log") for name in report_files.list_files(report_dir, ".log")}
    if started - {name.removesuffix(".cachegrind") for name in outputs}:
        raise MeasurementError(report_files.UNFINISHED)
    reader = report_files.LineReader(report_dir)
    instructions = 0
    commands = set()
    for name in outputs:
        summary = None
        for line in reader.lines(name):
            if line.startswith("cmd:"):
                commands.add((name.partition(".")[0], hash(line)))
            elif line.startswith("summary:"):
                summary = report_files.parse_count(line.removeprefix("summary:").strip())
        if summary is None:
            raise report_files.damaged("it has no total")
        instructions += summary
    if instructions == 0:
        raise MeasurementError(report_files.NO_COUNT)
    warnings = [NoteKind.FORKS_COUNTED_TWICE.note()] if len(commands) < len(outputs) else []
    return Counts(Tally(instructions), warnings=warnings)
