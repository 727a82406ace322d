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
    aliases: tuple[str, ...] = ()
    # What turns the report on. {trace} is a path to write to, {granularity} the shortest span.
    flags: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    # beside-output: a trace file that the compiler names after its -o.
    report: Literal["trace", "beside-output", "stderr", "stdout"] = "trace"
    # The flags with which each source gets an output of its own, and so a trace beside that.
    per_source_flags: tuple[str, ...] = ()
    # What keeps it to one thread, so that counts repeat. Given to every run.
    serial_flags: tuple[str, ...] = ()
    serial_env: Mapping[str, str] = field(default_factory=dict)
    # Flags go before the first argument that this regular expression matches, or else last.
    flags_before: str | None = None
    # What goes before each flag when a driver such as `cc` starts this tool.
    driver_prefix: str = ""
    # (regular expression, phase): the first that matches a span's name gives its phase.
    folds: tuple[tuple[str, str], ...] = ()
    # Whether its timers give counts that repeat when the counter answers its clock.
    counted: bool = True
    # How long one count lasts on that clock. One tick of the report loses nothing to rounding,
    # and a process can run for 2**63 ns.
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


_LLVM_TICK_NS = 100_000
_GCC_TICK_NS = 10_000_000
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

_KNOWN = (
    Toolchain(
        "clang",
        "chrome-trace",
        aliases=("clang++",),
        flags=("-ftime-trace", "-ftime-trace-granularity={granularity}"),
        report="beside-output",
        per_source_flags=("-c", "-S", "-E", "-fsyntax-only", "--precompile"),
        flags_before="--",
        granularity=10_000,
    ),
    Toolchain(
        "flang",
        "llvm-timers",
        aliases=("flang-new",),
        flags=("-mllvm", "-time-passes"),
        report="stderr",
        serial_flags=("-mmlir", "--mlir-disable-threading"),
        ns_per_count=_LLVM_TICK_NS,
    ),
    Toolchain(
        "lld",
        "chrome-trace",
        aliases=("ld.lld", "wasm-ld"),
        # The flag that names the trace's file changed in version 15.
        flags=("--time-trace", "--time-trace-granularity={granularity}"),
        report="beside-output",
        serial_flags=("--threads=1",),
        driver_prefix="-Wl,",
        granularity=10_000,
    ),
    Toolchain(
        "opt", "llvm-timers", flags=("-time-passes",), report="stderr", ns_per_count=_LLVM_TICK_NS
    ),
    Toolchain(
        "llc", "llvm-timers", flags=("-time-passes",), report="stderr", ns_per_count=_LLVM_TICK_NS
    ),
    Toolchain(
        "ldc",
        "chrome-trace",
        aliases=("ldc2",),
        flags=(
            "--ftime-trace",
            "--ftime-trace-granularity={granularity}",
            "--ftime-trace-file={trace}",
        ),
        flags_before="--?run",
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
        flags_before="-run",
        folds=_D_FOLDS,
        granularity=100_000,
    ),
    Toolchain(
        "gcc",
        "gcc-time-report",
        aliases=("g++", "gfortran"),
        flags=("-ftime-report",),
        report="stderr",
        ns_per_count=_GCC_TICK_NS,
    ),
    Toolchain(
        "rustc",
        "rustc-time-passes",
        aliases=("rust",),
        flags=("-Ztime-passes", "-Ztime-passes-format=json"),
        report="stderr",
        serial_flags=("-Ccodegen-units=1", "-Zno-parallel-backend"),
        # Lets a stable release take -Z flags.
        serial_env={"RUSTC_BOOTSTRAP": "1"},
        # Its timed wait of 10 ms then adds next to nothing.
        ns_per_count=100_000,
    ),
    Toolchain(
        "binaryen",
        "binaryen-pass-debug",
        aliases=("wasm-opt",),
        # While it logs, it would validate the whole module after every pass.
        flags=("--no-validation",),
        env={"BINARYEN_PASS_DEBUG": "1"},
        report="stderr",
        serial_env={"BINARYEN_CORES": "1"},
    ),
    Toolchain(
        "zig",
        "llvm-timers",
        flags=("-ftime-report",),
        report="stderr",
        serial_flags=("-j1",),
        flags_before="--",
        ns_per_count=_LLVM_TICK_NS,
    ),
    Toolchain(
        "mlir",
        "mlir-timing",
        aliases=("mlir-opt", "fir-opt"),
        flags=("--mlir-timing",),
        report="stderr",
        serial_flags=("--mlir-disable-threading",),
        ns_per_count=_LLVM_TICK_NS,
    ),
    Toolchain(
        "go",
        "go-bench",
        aliases=("golang",),
        flags=("-bench={trace}",),
        serial_flags=("-c=1",),
        serial_env={"GOMAXPROCS": "1"},
        flags_before=r"-.*|.*\.go",
        # The garbage collector and the scheduler follow the clock.
        counted=False,
        threshold=0.05,
    ),
    Toolchain(
        "tsc",
        "tsc-diagnostics",
        aliases=("typescript",),
        flags=("--extendedDiagnostics",),
        report="stdout",
        # So do V8's compilers and collector, on threads of their own.
        counted=False,
        threshold=0.03,
    ),
)
TOOLCHAINS = {toolchain.name: toolchain for toolchain in _KNOWN}
ALIASES = {alias: toolchain.name for toolchain in _KNOWN for alias in toolchain.aliases}
