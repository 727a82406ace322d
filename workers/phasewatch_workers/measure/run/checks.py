"""Commands that must succeed, and may have to print a given text."""

from collections.abc import Iterator, Sequence
from difflib import unified_diff
from itertools import islice

from phasewatch.core.config.placeholders import expand_script
from phasewatch.core.config.tables import Check
from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.results import CheckResult, Failure
from phasewatch.core.text import decode_output
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench
from phasewatch_workers.measure.run.job import JobContext
from phasewatch_workers.measure.run.runnable import task_setting
from phasewatch_workers.measure.sides import Built, Entry, SideBuild, failure_of

_MAX_PRINTED_BYTES = 1 << 20
_LINES_COMPARED, _DIFF_LINES, _DIFF_LINE_LENGTH = 2000, 30, 200


def run_checks(job: JobContext, builds: Sequence[SideBuild]) -> Iterator[Entry]:
    for check, variant in job.plan.checks:
        alike = [each for each in builds if each.variant.name == variant.for_build.name]
        with job.bench.tracker.step(f"Checking {check.name}"):
            # Without the base's result, a failure could not be told from a new one.
            for build in alike if alike[0].built else ():
                if build.built:
                    yield build.side, _result_of(job, check, variant, build.built)


def _result_of(
    job: JobContext, check: Check, variant: Combination, built: Built
) -> CheckResult | Failure:
    try:
        setting, _ = task_setting(check, variant, built, job.sources)
        return _run(job.bench, check, variant, setting)
    except PhasewatchError as error:
        return failure_of("workload", error, check.name, variant)


def _run(bench: Workbench, check: Check, variant: Combination, setting: RunSetting) -> CheckResult:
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
