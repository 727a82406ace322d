"""Turns bytes into text, finds the format, and hands over to its reader."""

import codecs
import io
from typing import BinaryIO

from phasewatch.core.errors import InputError
from phasewatch_workers.measure.timing.model import Fold, Timing, Unreadable


def read_timing(
    file: BinaryIO,
    *,
    name: str,
    format: str | None = None,
    fold: Fold | None = None,
    pattern: str | None = None,
    unit: str | None = None,
) -> Timing:
    """Read a seekable, untrusted file. `fold` maps each name in it to its phase."""
    from phasewatch_workers.measure.timing import chrome_trace

    file.seek(0)
    is_utf16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    file.seek(0)
    text = io.TextIOWrapper(file, "utf-16" if is_utf16 else "utf-8-sig", "replace", newline="")
    try:
        return chrome_trace.read(text, fold or str)
    except Unreadable as error:
        raise InputError(f"{name} {error}") from error
    finally:
        text.detach()
