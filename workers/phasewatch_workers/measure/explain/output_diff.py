"""How the code that a compiler wrote differs between two sides."""

import subprocess
from pathlib import Path

from phasewatch.core.text import decode_output

MAX_OUTPUT_BYTES = 8 << 20
MAX_DIFF_LINES = 200
MAX_LINE_LENGTH = 200
_TIMEOUT_S = 30


def output_diff(base: Path, head: Path) -> tuple[str | None, bool]:
    """The hunks, and whether they are cut short. None for files that are not text."""
    options = "--no-index", "--no-color", "--no-ext-diff", "--no-textconv", "--unified=3"
    try:
        done = subprocess.run(
            ["git", "diff", *options, "--", base, head], capture_output=True, timeout=_TIMEOUT_S
        )
    except (OSError, subprocess.TimeoutExpired):
        return None, False
    _, start, rest = decode_output(done.stdout).partition("\n@@ ")
    if not start:
        return None, False
    lines = f"@@ {rest}".removesuffix("\n").split("\n")
    shown = [line[:MAX_LINE_LENGTH] for line in lines[:MAX_DIFF_LINES]]
    return "\n".join(shown), shown != lines
