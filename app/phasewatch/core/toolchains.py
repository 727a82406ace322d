"""What phasewatch knows about each compiler's own timers. A toolchain is data alone."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from phasewatch.core.results import OTHER_PHASE


@dataclass(frozen=True)
class Toolchain:
    name: str
    # The reader for its report. None: recognise it by content.
    format: str | None
    # What turns the report on. {trace} is a path to write to, {granularity} the shortest span.
    flags: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    # beside-output: a .json file that the compiler names after its -o.
    report: Literal["trace", "beside-output", "stderr", "stdout"] = "trace"
    # What keeps it to one thread, so that counts repeat. Given to every run.
    serial_flags: tuple[str, ...] = ()
    serial_env: Mapping[str, str] = field(default_factory=dict)
    # Whether flags must come before the command's last argument, its input.
    flags_before_input: bool = False
    # (regular expression, phase): the first that matches a span's name gives its phase.
    folds: tuple[tuple[str, str], ...] = ()
    # Whether its timers read a clock that the counter can answer.
    counted: bool = True
    # How long one count lasts on that clock: at least one tick of the report.
    ns_per_count: int = 1000
    # In instructions. Shorter spans go to their parent, which keeps the trace small.
    granularity: int = 0
    # How far its counts differ between identical runs, where that passes the usual threshold.
    threshold: float | None = None
    # For format "regex".
    pattern: str | None = None
    unit: str | None = None

    def fold(self, name: str) -> str:
        for pattern, phase in self.folds:
            if match := re.match(pattern, name):
                return match.expand(phase)
        return name


_D_FOLDS = (
    ("Pars", "parse"),
    ("Sema1|Import", "sema1"),
    ("Sema2", "sema2"),
    ("Sema3", "sema3"),
    ("Sema", "sema_other"),
    ("(?i:ctfe)", "ctfe"),
    ("DFA", "dfa"),
    ("Inlin", "inline"),
    ("Code ?gen|Generate IR|Optimize|Write file", "codegen"),
    ("", OTHER_PHASE),
)

TOOLCHAINS = {
    toolchain.name: toolchain
    for toolchain in (
        Toolchain(
            "clang",
            "chrome-trace",
            flags=("-ftime-trace", "-ftime-trace-granularity={granularity}"),
            report="beside-output",
            granularity=10_000,
        ),
        Toolchain(
            "ldc",
            "chrome-trace",
            flags=(
                "--ftime-trace",
                "--ftime-trace-granularity={granularity}",
                "--ftime-trace-file={trace}",
            ),
            folds=_D_FOLDS,
            granularity=100_000,
        ),
        Toolchain(
            "dmd",
            "chrome-trace",
            flags=(
                "-ftime-trace",
                "-ftime-trace-granularity={granularity}",
                "-ftime-trace-file={trace}",
            ),
            folds=_D_FOLDS,
            granularity=100_000,
        ),
    )
}
