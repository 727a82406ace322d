"""Running a command under the counter, and reading what it leaves."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from phasewatch.core.errors import InputError, MeasurementError
from phasewatch_workers.measure.engines.cachegrind import read_cachegrind
from phasewatch_workers.measure.engines.counter.patterns import patterns_of
from phasewatch_workers.measure.engines.counter.report import read_report
from phasewatch_workers.measure.engines.interface import CountRequest, Counts
from phasewatch_workers.measure.engines.valgrind.messages import explain_failure, read_messages

TOOL_NAME = "phasewatch"
MAX_NS_PER_COUNT = 10**9
COMMON_OPTIONS = (
    "--command-line-only=yes",  # No .valgrindrc and no VALGRIND_OPTS.
    "--quiet",
    "--sigill-diagnostics=yes",
    "--trace-children=yes",
    "--vex-guest-chase=no",
    "--fair-sched=try",
    "--vgdb=no",
    "--run-libc-freeres=no",
    "--run-cxx-freeres=no",
    "--main-stacksize=1000000000",  # Valgrind stops at 16 MB, whatever `ulimit -s` says.
    "--valgrind-stacksize=4194304",  # For demangling long names.
)


@dataclass(frozen=True)
class Counter:
    kind: Literal["counter", "cachegrind"]
    note: str | None  # why cachegrind stands in
    fingerprint: str
    directory: Path  # serves as VALGRIND_LIB
    folders: tuple[Path, ...]  # needed at their own paths
    launcher: Path

    def wrap(
        self, argv: Sequence[str], request: CountRequest, *, directory: str, report_dir: str
    ) -> tuple[list[str], dict[str, str]]:
        """The command and extra environment. Both paths are as the counted process sees them."""
        # Process ids repeat between sandboxes, so each command's files get a name of their own.
        prefix = f"{report_dir}/{secrets.token_hex(8)}"
        per_process = f"{prefix.replace('%', '%%')}.%p"
        if self.kind == "counter":
            options = [f"--tool={TOOL_NAME}", f"--report-prefix={prefix}", *_options(request)]
        elif request.clock is None:
            output = f"--cachegrind-out-file={per_process}.cachegrind"
            options = ["--tool=cachegrind", "--cache-sim=no", "--branch-sim=no", output]
        else:
            raise MeasurementError(f"A compiler's timers cannot be made to count. {self.note}")
        log = f"--log-file={per_process}.log"
        command = [str(self.launcher), *options, *COMMON_OPTIONS, log, "--", *argv]
        return command, {"VALGRIND_LIB": directory}

    def read(self, report_dir: Path, request: CountRequest) -> Counts:
        """The sum over every command and process that reported to `report_dir`."""
        messages = read_messages(report_dir)
        if failure := explain_failure(messages):
            raise MeasurementError(failure, messages)
        try:
            if self.kind == "cachegrind":
                return read_cachegrind(report_dir)
            return read_report(report_dir, request)
        except MeasurementError as error:
            raise MeasurementError(str(error), messages) from error

    def log(self, report_dir: Path) -> str:
        """Valgrind's own messages, without the harmless ones."""
        return read_messages(report_dir)


def _options(request: CountRequest) -> list[str]:
    options = [pattern.option for pattern in patterns_of(request)]
    if request.clock is not None:
        if not 1 <= request.ns_per_count <= MAX_NS_PER_COUNT:
            raise InputError(f"A count must last from 1 to {MAX_NS_PER_COUNT:,} ns.")
        options += [f"--clock={request.clock}", f"--ns-per-count={request.ns_per_count}"]
    switches = {
        "functions": request.functions,
        "heap": request.heap,
        "pages": request.pages,
        "readings": request.readings,
    }
    return options + [f"--{name}=yes" for name, is_on in switches.items() if is_on]
