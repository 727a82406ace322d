"""Any compiler's report, through a regular expression that the user gives."""

import re
import time
from decimal import Decimal

# Unlike `re`, it can give up. The pattern is the user's, but the text may be a pull request's.
import regex

from phasewatch.core.config.patterns import compile_regex
from phasewatch.core.errors import InputError
from phasewatch_workers.measure.phases.lines import NUMBER, Lines, squeezed
from phasewatch_workers.measure.phases.model import Absent, PhaseOf, Timing, Unit, Unreadable
from phasewatch_workers.measure.phases.tally import PhaseTally, plain

LINE_TIMEOUT_S = 1.0
FILE_TIMEOUT_S = 60.0

_VALUE = re.compile(rf"(?!-){NUMBER}|\.[0-9]{{1,20}}")


def read(lines: Lines, fold: PhaseOf, pattern: str, unit: Unit) -> Timing:
    compiled = _compile(pattern)
    tally = PhaseTally(fold)
    deadline = time.monotonic() + FILE_TIMEOUT_S
    for line in lines:
        try:
            if time.monotonic() > deadline:
                raise TimeoutError
            matches = _matches(compiled, line) or _matches(compiled, squeezed(line))
        except TimeoutError as error:
            raise Unreadable(
                f"took too long to search, at line {lines.number}. Make the pattern simpler: "
                "begin it with ^, and repeat no group that itself repeats."
            ) from error
        for found in matches:
            name, value = squeezed(found["phase"] or ""), (found["value"] or "").strip()
            if not name or not _VALUE.fullmatch(value):
                raise Unreadable(
                    f"matches the pattern at line {lines.number} with the phase {name[:40]!a} "
                    f"and the value {value[:40]!a}. The pattern must capture a name, and a "
                    "number such as 1234.5."
                )
            tally.add(name, Decimal(value))
    phases = tally.phases()
    if not phases:
        raise Absent("has no phases: no line matches the pattern. Compare the two.")
    return Timing("regex", unit, plain(tally.total), phases)


def _matches(compiled: "regex.Pattern[str]", line: str) -> "list[regex.Match[str]]":
    return list(compiled.finditer(line, timeout=LINE_TIMEOUT_S))


def _compile(pattern: str) -> "regex.Pattern[str]":
    try:
        compiled = compile_regex(pattern)
    except ValueError as error:
        raise InputError(f"The pattern cannot be used: {error}.") from error
    if not {"phase", "value"} <= compiled.groupindex.keys():
        raise InputError(
            "The pattern needs the named groups `phase` and `value`, as in "
            r"(?P<phase>\w+): (?P<value>[\d.]+)"
        )
    return compiled
