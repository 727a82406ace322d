"""Commands that must succeed, and may have to print a given text."""

from collections.abc import Sequence
from difflib import unified_diff
from itertools import islice

from phasewatch.core.config.placeholders import expand_script
from phasewatch.core.config.tables import Check
from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.results import CheckResult
from phasewatch.core.text import decode_output
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench
from phasewatch_workers.measure.run.runnable import task_setting
from phasewatch_workers.measure.sides import Side

_MAX_PRINTED_BYTES = 1 << 20
_LINES_COMPARED, _DIFF_LINES, _DIFF_LINE_LENGTH = 2000, 30, 200


def check_sides(
    bench: Workbench, sources: Sources, sides: Sequence[Side], check: Check, variant: Combination
) -> None:
    # Without the base's result, a failure could not be told from a new one.
    for side in sides if variant.for_build.name in sides[0].builds else ():
        if built := side.builds.get(variant.for_build.name):
            try:
                setting, _ = task_setting(check, variant, built, sources)
                side.checks.append(run_check(bench, check, variant, setting))
            except PhasewatchError as error:
                side.fail("workload", error, check.name, variant.name)


def run_check(
    bench: Workbench, check: Check, variant: Combination, setting: RunSetting
) -> CheckResult:
    log = ""
    try:
        with bench.cpu(), bench.workdir(setting) as workdir:
            _, streams = workdir.run("The check", expand_script(check.run, workdir.values))
            if check.expect is not None:
                with streams.stdout.open("rb") as file:
                    printed = decode_output(file.read(_MAX_PRINTED_BYTES))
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
