"""Finding the installed Valgrind, and what the engines that are its tools share."""

import hashlib
import os
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch.core.records import Note
from phasewatch.frozen import frozen
from phasewatch.resources import table_beside
from phasewatch_workers.measure.engines.interface import CountRequest, Counts, versioned
from phasewatch_workers.measure.engines.valgrind.messages import explain_failure, read_messages
from phasewatch_workers.measure.files.digests import digest_installed_file


@frozen
class Architecture:
    # As `uname -m` says it, and as Valgrind does.
    machine: str
    name: str
    options: tuple[str, ...] = ()

    @property
    def platform(self) -> str:
        return f"{self.name}-linux"


X86_64 = Architecture("x86_64", "amd64")
# On the CPU itself, an atomic update has to be tried again whenever an interrupt falls into it.
AARCH64 = Architecture("aarch64", "arm64", options=("--sim-hints=fallback-llsc",))
PLATFORM = X86_64.platform
COMMON_OPTIONS = (
    "--command-line-only=yes",  # No .valgrindrc and no VALGRIND_OPTS.
    "--quiet",
    "--sigill-diagnostics=yes",
    "--trace-children=yes",
    "--vex-guest-chase=no",
    "--fair-sched=try",
    "--vgdb=no",
    "--run-libc-freeres=no",
    "--run-cxx-freeres=no",
    "--main-stacksize=1000000000",  # Valgrind stops at 16 MB, whatever `ulimit -s` says.
    "--valgrind-stacksize=4194304",  # For demangling long names.
)


@frozen
class Valgrind:
    launcher: Path
    prefix: Path
    tools: Path
    # What a new tool is built from. Some distributions package these apart.
    headers: Path | None
    archives: Path | None
    # None for one that the counter does not know.
    architecture: Architecture | None = X86_64

    @property
    def options(self) -> tuple[str, ...]:
        return self.architecture.options if self.architecture else ()


def find_valgrind() -> Valgrind | None:
    found = shutil.which("valgrind")
    if found is None:
        return None
    launcher = Path(os.path.realpath(found))
    # Debian's `valgrind` is a script that changes the program's environment, and so its counts.
    if (unwrapped := launcher.with_name(f"{launcher.name}.bin")).is_file():
        launcher = unwrapped
    prefix = launcher.parent.parent
    folders = [
        *(prefix / name / "valgrind" for name in ("libexec", "lib", "lib64")),
        *sorted(prefix.glob("lib/*-linux-*/valgrind")),
    ]
    tools = _folder_with("vgpreload_core-*.so", folders)
    if tools is None:
        return None
    installed = (
        a for a in (X86_64, AARCH64) if (tools / f"vgpreload_core-{a.platform}.so").exists()
    )
    architecture = next(installed, None)
    return Valgrind(
        launcher,
        prefix,
        tools,
        headers=_folder_with("pub_tool_tooliface.h", [prefix / "include" / "valgrind"]),
        archives=_folder_with(f"libcoregrind-{(architecture or X86_64).platform}.a", folders),
        architecture=architecture,
    )


def _folder_with(glob: str, folders: Iterable[Path]) -> Path | None:
    return next((folder for folder in folders if any(folder.glob(glob))), None)


@frozen
class ValgrindTool(ABC):
    kind: str
    note: Note | None
    fingerprint: str
    directory: Path  # serves as VALGRIND_LIB
    folders: tuple[Path, ...]
    launcher: Path
    more_options: tuple[str, ...] = ()

    @abstractmethod
    def _options(self, request: CountRequest, prefix: str, per_process: str) -> list[str]: ...
    @abstractmethod
    def _counts(self, report_dir: Path, request: CountRequest) -> Counts: ...

    def wrap(
        self, argv: Sequence[str], request: CountRequest, *, directory: str, report_dir: str
    ) -> tuple[list[str], dict[str, str]]:
        # Process ids repeat between sandboxes, so each command's files get a name of their own.
        # Those sort in the commands' order.
        prefix = f"{report_dir}/{time.monotonic_ns():016x}"
        per_process = f"{prefix.replace('%', '%%')}.%p"
        options = [
            *self._options(request, prefix, per_process),
            *COMMON_OPTIONS,
            *self.more_options,
        ]
        command = [str(self.launcher), *options, f"--log-file={per_process}.log", "--", *argv]
        return command, {"VALGRIND_LIB": directory}

    def read(self, report_dir: Path, request: CountRequest) -> Counts:
        messages = read_messages(report_dir)
        if failure := explain_failure(messages):
            raise MeasurementError(failure, messages)
        try:
            return self._counts(report_dir, request)
        except MeasurementError as error:
            raise MeasurementError(str(error), messages) from error

    def log(self, report_dir: Path) -> str:
        return read_messages(report_dir)


def fingerprint_of(kind: str, version: int, valgrinds_files: Iterable[Path]) -> str:
    released = table_beside(__file__, "released.toml")[kind]
    digests = [*released["sources"], *map(digest_installed_file, valgrinds_files)]
    options = " ".join(released["options"].split()).encode()
    return versioned(
        hashlib.sha256(options + bytes.fromhex("".join(digests))).hexdigest()[:16], version
    )
