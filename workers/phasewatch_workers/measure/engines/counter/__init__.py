"""Our own Valgrind tool, in tool/: compiling it once, and running a command under it."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from phasewatch.core.errors import InputError
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.text import decode_output
from phasewatch_workers.measure.engines.cachegrind import cachegrinds_fingerprint
from phasewatch_workers.measure.engines.counter.laps import triggers_of
from phasewatch_workers.measure.engines.counter.patterns import patterns_of
from phasewatch_workers.measure.engines.counter.report import read_report
from phasewatch_workers.measure.engines.interface import Abilities, CountRequest, Counts, Tally
from phasewatch_workers.measure.engines.valgrind import (
    AARCH64,
    COMMON_OPTIONS,
    Architecture,
    Valgrind,
    ValgrindTool,
    fingerprint_of,
)
from phasewatch_workers.measure.files.c_programs import built_once
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.files.trees import digest_file

TOOL_NAME = "phasewatch"
MAX_NS_PER_COUNT = 10**9
MAX_SEED = 2**31 - 1
# Raising it restarts every series. To have them go on, change `runnable.METHOD` instead.
COUNTING_VERSION = 1
SOURCES = Path(__file__).parent / "tool"
SHORTCUTS = "shortcuts/*.c"
PYTHON_HOOK = Path(__file__).with_name("python_functions.c")
# For the run with that hook: enough for about half a million Python frames.
_STACK_BYTES = 256 << 20
BUILD_TIMEOUT_S = 300
COMPILE_FLAGS = (
    *("-std=gnu11", "-O2", "-fno-builtin", "-fno-pie", "-fno-stack-protector"),
    *("-fno-strict-aliasing", "-U_FORTIFY_SOURCE"),
)
LINK_FLAGS = (
    *("-static", "-no-pie", "-nodefaultlibs", "-nostartfiles", "-Wl,-u,_start"),
    # A tool shares the program's address space, so it sits where programs do not.
    *("-Wl,-Ttext-segment=0x58000000", "-Wl,--build-id=none", "-Wl,--strip-debug"),
)


class Counter(ValgrindTool):
    abilities = Abilities(
        frozenset({*Tally(0).by_metric(), "code-pages"}),
        timer_formats=None,
        sees_functions=True,
        logs_readings=True,
    )

    def _options(self, request: CountRequest, prefix: str, per_process: str) -> list[str]:
        options = [f"--tool={TOOL_NAME}", f"--report-prefix={prefix}"]
        options += [pattern.option for pattern in patterns_of(request)]
        if request.clock is not None:
            if not 1 <= request.ns_per_count <= MAX_NS_PER_COUNT:
                raise InputError(f"A count must last from 1 to {MAX_NS_PER_COUNT:,} ns.")
            options += [f"--clock={request.clock}", f"--ns-per-count={request.ns_per_count}"]
        if request.seed is not None:
            # The tool takes 0 for no seed, and Node takes none beyond 31 bits.
            options += [f"--seed={(request.seed - 1) % MAX_SEED + 1}", "--stream=0"]
        options += [f"--clock-pace={request.clock_pace}"] if request.clock_pace else []
        options += [f"--cores={request.cores}"] if request.cores else []
        options += [f"--own-path={path.rstrip('/')}" for path in request.own_paths]
        options += [f"--reach-path={path}" for path in request.reach_paths]
        options += [f"--lines-path={path.rstrip('/')}" for path in [request.lines_path] if path]
        options += [f"--main-stacksize={_STACK_BYTES}"] if request.source_functions else []
        options += ["--interpreted=yes"] * request.interpreted
        if request.stopwatch is not None:
            triggers = triggers_of(request.stopwatch)
            options += ["--stopwatch=yes", *(word for each in triggers for word in each.options)]
        switches = "functions", "heap", "pages", "readings", "source-functions", "calls"
        wanted = (name for name in switches if getattr(request, name.replace("-", "_")))
        return options + [f"--{name}=yes" for name in wanted]

    def _counts(self, report_dir: Path, request: CountRequest) -> Counts:
        return read_report(report_dir, request)


class CannotBuild(Exception):
    """Its text ends the sentence "The counter could not be built: ..."."""


def build_counter(valgrind: Valgrind, cache_dir: Path) -> Counter:
    headers, archives, architecture = valgrind.headers, valgrind.archives, valgrind.architecture
    if architecture is None:
        raise CannotBuild(f"it needs x86-64 or ARM64, and this machine is {platform.machine()}")
    if headers is None or archives is None:
        raise CannotBuild("Valgrind's headers and libraries are missing (valgrind-devel has them)")
    target = architecture.platform
    wanted = [archives / f"lib{name}-{target}.a" for name in ("coregrind", "vex", "gcc-sup")]
    libraries = list(filter(Path.is_file, wanted))
    preload = valgrind.tools / f"vgpreload_core-{target}.so"
    files = [*libraries, preload, valgrind.launcher]
    fingerprint = fingerprint_of("counter", COUNTING_VERSION, files)
    own = [digest_file(path) for path in (PYTHON_HOOK, *sorted(SOURCES.rglob("*.[ch]")))]
    flags = [*COMPILE_FLAGS, *_flags_for(architecture), "-isystem", str(headers)]
    key = cache_key(fingerprint, own, COMMON_OPTIONS, flags[:-1], LINK_FLAGS)[:16]
    if architecture is AARCH64:
        # Release 0.1 counted with cachegrind there. The totals are the same, so its series go on.
        fingerprint = cachegrinds_fingerprint(valgrind, COUNTING_VERSION)

    def build_from(sources: list[Path], folder: Path) -> None:
        _compile(sources, flags, libraries, folder / f"{TOOL_NAME}-{target}")
        # An emulated Valgrind cannot run this machine's shell.
        if architecture.machine == platform.machine():
            _require_working(valgrind, folder)

    def fill(folder: Path) -> None:
        shutil.copy(preload, folder)
        hook = ["-O2", "-shared", "-fPIC", f"-DSTACK_BYTES={_STACK_BYTES}", str(PYTHON_HOOK)]
        hook += ["-ldl"]
        _run([*_c_compiler(), *hook, "-o", str(folder / "python-functions.so")], dict(os.environ))
        shortcuts = SOURCES / "shortcuts"
        plain = sorted(path for path in SOURCES.rglob("*.c") if shortcuts not in path.parents)
        quick = sorted([*SOURCES.glob(SHORTCUTS), *shortcuts.glob(f"{architecture.machine}/*.c")])
        try:
            build_from([*plain, *quick], folder)
        except CannotBuild as cause:
            # The shortcuts reach into Valgrind's core, which another version may have changed.
            build_from(plain, folder)
            (folder / "slow").write_text(str(cause))

    directory = built_once(cache_dir / f"counter-{key}", fill)
    slow = directory / "slow"
    note = NoteKind.SLOW_COUNTER.note(cause=slow.read_text()) if slow.exists() else None
    where = directory, (valgrind.prefix,), valgrind.launcher
    return Counter("counter", note, fingerprint, *where, valgrind.options)


def _flags_for(architecture: Architecture) -> list[str]:
    name = architecture.name
    macros = f"VGA_{name}", "VGO_linux", f"VGP_{name}_linux", f"VGPV_{name}_linux_vanilla"
    return [f"-D{macro}=1" for macro in macros]


def _c_compiler() -> list[str]:
    default = next((name for name in ("gcc", "cc", "clang") if shutil.which(name)), "gcc")
    try:
        return shlex.split(os.environ.get("CC", "")) or [default]
    except ValueError as error:
        raise CannotBuild(f"CC is not a command ({error})") from error


def _compile(sources: list[Path], flags: list[str], libraries: list[Path], output: Path) -> None:
    wrapped = re.findall(r"\b__wrap_(\w+)\(", "".join(path.read_text() for path in sources))
    inputs = [f"-I{SOURCES}", *map(str, sources), "-o", str(output)]
    linking = [*LINK_FLAGS, *(f"-Wl,--wrap={name}" for name in wrapped)]
    group = ["-Wl,--start-group", *map(str, libraries), "-lgcc", "-Wl,--end-group"]
    _run([*_c_compiler(), *flags, *inputs, *linking, *group], dict(os.environ))


def _require_working(valgrind: Valgrind, folder: Path) -> None:
    """A tool can link and still not run, so count something before trusting it."""
    with tempfile.TemporaryDirectory() as scratch:
        options = [f"--tool={TOOL_NAME}", *COMMON_OPTIONS, f"--report-prefix={scratch}/report"]
        env = {"VALGRIND_LIB": str(folder), "TMPDIR": scratch}
        _run([str(valgrind.launcher), *options, "/bin/sh", "-c", ":"], env)


def _run(argv: list[str], env: dict[str, str]) -> None:
    name = Path(argv[0]).name
    try:
        done = subprocess.run(
            argv, env=env, input=b"", capture_output=True, timeout=BUILD_TIMEOUT_S
        )
    except OSError as error:
        raise CannotBuild(f"{name} cannot be run ({error.strerror})") from error
    except subprocess.TimeoutExpired as error:
        raise CannotBuild(f"{name} took over {BUILD_TIMEOUT_S} s") from error
    if done.returncode != 0:
        lines = decode_output(done.stderr).strip().splitlines() or [
            f"exit status {done.returncode}"
        ]
        telling = (line for line in lines if "error" in line or "undefined" in line)
        raise CannotBuild(f"{name} failed ({next(telling, lines[0])[:300]})")
