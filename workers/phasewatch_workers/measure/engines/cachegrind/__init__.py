"""Totals from cachegrind, which stands in where the counter cannot be built."""

import shutil
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import Note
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


def _files_of(valgrind: Valgrind) -> list[Path]:
    tools = sorted(valgrind.tools.glob("cachegrind-*"))
    return [*tools, *sorted(valgrind.tools.glob("vgpreload_core-*.so"))]


def cachegrinds_fingerprint(valgrind: Valgrind, counting_version: int = 1) -> str:
    return fingerprint_of("cachegrind", counting_version, [*_files_of(valgrind), valgrind.launcher])


def find_cachegrind(valgrind: Valgrind, cache_dir: Path, note: Note | None) -> Cachegrind | None:
    if not any(valgrind.tools.glob("cachegrind-*")):
        return None
    fingerprint = cachegrinds_fingerprint(valgrind)

    def fill(folder: Path) -> None:
        for part in _files_of(valgrind):
            shutil.copy(part, folder)

    directory = built_once(cache_dir / f"cachegrind-{fingerprint}", fill)
    where = directory, (valgrind.prefix,), valgrind.launcher
    return Cachegrind("cachegrind", note, fingerprint, *where, valgrind.options)


def read_cachegrind(report_dir: Path) -> Counts:
    (instructions,), warnings = read_summaries(report_dir, events=1)
    return Counts(Tally(instructions), warnings=warnings)


def read_summaries(report_dir: Path, events: int) -> tuple[list[int], list[Note]]:
    """The sum of each event over all processes. The first is the instructions."""
    outputs = report_files.list_files(report_dir, ".cachegrind")
    # A process opens its log as it starts, and writes its counts as it ends.
    started = {name.removesuffix(".log") for name in report_files.list_files(report_dir, ".log")}
    if started - {name.removesuffix(".cachegrind") for name in outputs}:
        raise MeasurementError(report_files.UNFINISHED)
    reader = report_files.LineReader(report_dir)
    sums, commands = [0] * events, set()
    for name in outputs:
        summary = []
        for line in reader.lines(name):
            if line.startswith("cmd:"):
                commands.add((name.partition(".")[0], hash(line)))
            elif line.startswith("summary:"):
                summary = [report_files.parse_count(word) for word in line.split()[1:]]
        if len(summary) != events:
            raise report_files.damaged("it has no total")
        sums = [before + more for before, more in zip(sums, summary, strict=True)]
    if sums[0] == 0:
        raise MeasurementError(report_files.NO_COUNT)
    return sums, [NoteKind.FORKS_COUNTED_TWICE.note()] if len(commands) < len(outputs) else []
