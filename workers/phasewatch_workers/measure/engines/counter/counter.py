"""Running a command under the counter, and reading what it leaves."""

from pathlib import Path

from phasewatch.core.errors import InputError
from phasewatch_workers.measure.engines.counter.patterns import patterns_of
from phasewatch_workers.measure.engines.counter.report import read_report
from phasewatch_workers.measure.engines.interface import Abilities, CountRequest, Counts, Tally
from phasewatch_workers.measure.engines.valgrind import ValgrindTool

TOOL_NAME = "phasewatch"
MAX_NS_PER_COUNT = 10**9


class Counter(ValgrindTool):
    abilities = Abilities(
        frozenset({*Tally(0).by_metric(), "code-pages"}),
        timer_formats=None,
        sees_functions=True,
        logs_readings=True,
    )

    def _options(self, request: CountRequest, prefix: str, per_process: str) -> list[str]:
        options = [f"--tool={TOOL_NAME}", f"--report-prefix={prefix}"]
        options += [pattern.option for pattern in patterns_of(request)]
        if request.clock is not None:
            if not 1 <= request.ns_per_count <= MAX_NS_PER_COUNT:
                raise InputError(f"A count must last from 1 to {MAX_NS_PER_COUNT:,} ns.")
            options += [f"--clock={request.clock}", f"--ns-per-count={request.ns_per_count}"]
        switches = "functions", "heap", "pages", "readings"
        return options + [f"--{name}=yes" for name in switches if getattr(request, name)]

    def _counts(self, report_dir: Path, request: CountRequest) -> Counts:
        return read_report(report_dir, request)
