"""Commands that must succeed, and may have to print a given text."""

from difflib import unified_diff
from itertools import islice

from phasewatch.core.config.placeholders import expand_script
from phasewatch.core.config.tables import Check
from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import MeasurementError
from phasewatch.core.results import CheckResult
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench

_MAX_PRINTED_BYTES = 1 << 20
_LINES_COMPARED, _DIFF_LINES, _DIFF_LINE_LENGTH = 2000, 30, 200


def run_check(
    bench: Workbench, check: Check, variant: Combination, setting: RunSetting
) -> CheckResult:
    log = ""
    try:
        with bench.cpu(), bench.workdir(setting) as workdir:
            _, streams = workdir.run("The check", expand_script(check.run, workdir.values))
            if check.expect is not None:
                with streams.stdout.open("rb") as file:
                    printed = file.read(_MAX_PRINTED_BYTES).decode("utf-8-sig", errors="replace")
                log = _difference(_lines(check.expect), _lines(printed))
    except MeasurementError as error:
        log = f"{error.log}\n{error}".strip()
    return CheckResult(name=check.name, variant=variant.name, passed=not log, log=log)


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.strip().splitlines()]


def _difference(expected: list[str], printed: list[str]) -> str:
    if expected == printed:
        return ""
    diff = unified_diff(
        expected[:_LINES_COMPARED], printed[:_LINES_COMPARED], "expected", "printed", lineterm=""
    )
    shown = "\n".join(line[:_DIFF_LINE_LENGTH] for line in islice(diff, _DIFF_LINES))
    return shown or "The output differs from the expected one."
