"""Recognises the lists of prerequisites that compilers write for make, ninja and cargo.

A build system reads them only to decide when to rebuild. If that counted as using them, every edit
would make the build system itself stale, and with it the whole build.
"""

import posixpath
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.files.untrusted import open_untrusted

_MAX_BYTES = 64 << 20
# Targets and their prerequisites, with no recipe, variable or function.
_RULE = re.compile(r"[^\s:=;$\0][^:=;$\0]*:[^:=;$\0]*")
_FIRST_TARGET = re.compile(r"([^\s:=;$\0]++)[^:=;$\0\n]*:")


def is_prerequisite_list(folder: Path, path: str, names_made: Collection[str]) -> bool:
    """Its first target must be among the files that the build made, since YAML looks alike."""
    with suppress(MeasurementError), open_untrusted(folder, path, _MAX_BYTES) as file:
        start = file.read(4096)
        target = _FIRST_TARGET.match(start.decode(errors="surrogateescape"))
        if target and posixpath.basename(target[1]) in names_made:
            text = (start + file.read()).decode(errors="replace").replace("\\\n", " ")
            lines = (line for line in text.split("\n") if line.strip() and line[0] != "#")
            return all(map(_RULE.fullmatch, lines))
    return False
