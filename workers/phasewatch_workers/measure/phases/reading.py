"""Turns bytes into text, finds the format, and hands over to its reader."""

import io
import re
from dataclasses import replace
from typing import BinaryIO, Protocol, TextIO

from phasewatch.core.errors import InputError
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.text import encoding_of
from phasewatch_workers.measure.phases import model
from phasewatch_workers.measure.phases.lines import MAX_LINE_CHARACTERS, Lines, squeezed
from phasewatch_workers.measure.phases.readers import (
    binaryen_pass_debug,
    gcc_time_report,
    go_bench,
    llvm_timers,
    mlir_timing,
    rustc_time_passes,
    tsc_diagnostics,
)


class _TextFormat(Protocol):
    MARKER: re.Pattern[str]  # finds a line that only this format has, its spaces squeezed

    def read(self, lines: Lines, fold: model.PhaseOf) -> model.Timing: ...


_TEXT_FORMATS: dict[str, _TextFormat] = {
    "llvm-timers": llvm_timers,
    "gcc-time-report": gcc_time_report,
    "rustc-time-passes": rustc_time_passes,
    "binaryen-pass-debug": binaryen_pass_debug,
    "go-bench": go_bench,
    "mlir-timing": mlir_timing,
    "tsc-diagnostics": tsc_diagnostics,
}
_FORMATS = ("chrome-trace", *_TEXT_FORMATS, "regex")
_UNITS: dict[str, model.Unit] = {"s": "s", "ms": "ms", "us": "us", "µs": "us", "ns": "ns"}

_HEAD_CHARACTERS = 1 << 16
_JSON_START = re.compile(r'\s*+(?:\{\s*+(?:"|$)|\[\s*+(?:[{\]]|$))')
_SARIF_KEY = re.compile(r'"runs"\s*+:\s*+\[\s*+\{\s*+"(?:tool|invocations)"')
_TRACE_KEY = re.compile(r'"(?:traceEvents|ph)"\s*+:')


def read_timing(
    file: BinaryIO,
    *,
    name: str,
    format: str | None = None,
    fold: model.PhaseOf | None = None,
    pattern: str | None = None,
    unit: str | None = None,
    by_pass: bool = False,
) -> model.Timing:
    """Read a seekable, untrusted file, which messages call `name`.

    Without a `format`, the content decides. `fold` maps each name in the file to its phase.
    `pattern` has the named groups `phase` and `value`, and `unit` is that of its values.
    `by_pass` prefers passes to the file's own phases: GCC's `phase` rows, LLVM's `RunPass`,
    and Binaryen's top-level passes.
    """
    _check_options(format, pattern, unit)
    file.seek(0)
    encoding = encoding_of(file.read(4))
    file.seek(0)
    # Compilers copy file names into their reports byte for byte, valid UTF-8 or not.
    text = io.TextIOWrapper(file, encoding, "replace")
    try:
        format = "regex" if pattern is not None else format
        return _read(text, format, fold or str, pattern, unit, by_pass)
    except model.Unreadable as error:
        raise (model.NoReport if isinstance(error, model.Absent) else InputError)(
            f"{name} {error}"
        ) from error
    finally:
        text.detach()


def _check_options(format: str | None, pattern: str | None, unit: str | None) -> None:
    if format is not None and format not in _FORMATS:
        raise InputError(f"Unknown timing format {format!r}. Choose from {', '.join(_FORMATS)}.")
    if format is not None and (format == "regex") != (pattern is not None):
        raise InputError("A pattern goes with the format regex. Give both, or the pattern alone.")
    if unit is not None and unit.strip().lower() not in _UNITS:
        raise InputError(f"Unknown unit {unit!r}. Choose from s, ms, us and ns.")


def _read(
    text: TextIO,
    format: str | None,
    fold: model.PhaseOf,
    pattern: str | None,
    unit: str | None,
    by_pass: bool,
) -> model.Timing:
    head = text.read(_HEAD_CHARACTERS)
    if not head.strip() and len(head) < _HEAD_CHARACTERS:
        raise model.Absent("is empty. Check that the compiler was given its timing flag.")
    warnings = []
    if format is None:
        format, *others = _detect(text, head)
        warnings += [NoteKind.OTHER_FORMAT.note(format=other) for other in others]

    text.seek(0)
    lines = Lines(text)
    # These two readers load large libraries, which the others should not wait for.
    if pattern is not None:
        from phasewatch_workers.measure.phases.readers import user_pattern

        timing = user_pattern.read(lines, fold, pattern, _UNITS[(unit or "s").strip().lower()])
    elif format == "chrome-trace":
        from phasewatch_workers.measure.phases.readers import chrome_trace

        timing = chrome_trace.read(text, fold, by_pass)
    elif format == "gcc-time-report" and by_pass:
        timing = gcc_time_report.read(lines, fold, by_pass=True)
    elif format == "binaryen-pass-debug" and by_pass:
        timing = binaryen_pass_debug.read(lines, fold, by_pass=True)
    else:
        timing = _TEXT_FORMATS[format].read(lines, fold)

    if not timing.phases:
        raise model.Absent(
            f"has no phases in the format {format}. Check that the compiler was given its "
            "timing flag, and that it ran long enough for its clock to tick."
        )
    if lines.too_long_count:
        warnings.append(
            NoteKind.LONG_LINES.note(limit=MAX_LINE_CHARACTERS, count=lines.too_long_count)
        )
    if not timing.total:
        warnings.append(NoteKind.ZERO_TOTAL.note())
    return replace(timing, warnings=(*timing.warnings, *warnings))


def _detect(text: TextIO, head: str) -> list[str]:
    """The formats that the file holds, in the order in which they first appear."""
    is_json, has_trace_key = _JSON_START.match(head), _TRACE_KEY.search(head)
    if is_json and has_trace_key:
        return ["chrome-trace"]
    text.seek(0)
    found: list[str] = []
    unseen = dict(_TEXT_FORMATS)
    for line in map(squeezed, Lines(text)):
        for name in [name for name, reader in unseen.items() if reader.MARKER.search(line)]:
            found.append(name)
            del unseen[name]
    if found:
        return found
    # SARIF may be one line, too long to be read as such.
    if _SARIF_KEY.search(head):
        if any(Lines(text).following(gcc_time_report.IN_SARIF, _HEAD_CHARACTERS)):
            return ["gcc-time-report"]
        raise model.Absent("is SARIF without timers. Give GCC -ftime-report as well.")
    if is_json or has_trace_key:
        return ["chrome-trace"]
    raise model.Absent(
        f"is in an unknown format. The known ones are {', '.join(_FORMATS[:-1])}. "
        "For another, give a pattern with the named groups `phase` and `value`."
    )
