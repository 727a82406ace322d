"""Runs a command in a sandbox, and watches it until it ends or must be ended."""

import errno
import os
import re
import resource
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

from phasewatch.core.errors import Cancelled
from phasewatch.core.text import decode_output
from phasewatch.frozen import frozen
from phasewatch.report.layout.build_logs import with_fatal_error
from phasewatch_workers.measure.files.c_programs import compiled
from phasewatch_workers.measure.files.untrusted import open_untrusted
from phasewatch_workers.measure.sandbox.interface import Command, CommandIo, Mount, Sandbox
from phasewatch_workers.measure.sandbox.watchdog import Watchdog

_SOURCE = Path(__file__).with_name("launcher.c")
MAX_OUTPUT_BYTES = 256 << 20
MAX_OPEN_FILES = 1 << 20
_POLL_S = 0.1
_GRACE_S = 2
_NO_CAP = -1
_MAX_REPORT_BYTES = 4096
# For commands that share a sandbox. Their reports fit in a pipe, and their words on one line.
_MOST_TURNS, _MOST_ARGUMENT_BYTES, _BYTES_BESIDE_A_WORD = 32, 1 << 16, 16
_TAIL_BYTES, _TAIL_LINES = 3000, 30
# A build stops soon after its error. Searching this much takes a second, and cannot be cancelled.
_BYTES_SEARCHED = 8 << 20


@frozen
class Usage:
    wall_s: float
    cpu_s: float
    # Of that.
    kernel_s: float
    # Unknown without the launcher.
    peak_rss_bytes: int | None
    page_faults: int


class Exit:
    """Waits for a child to end, and leaves it unreaped, so that its id stays its own."""

    def __init__(self, pid: int) -> None:
        self.pid, self._has_come = pid, threading.Event()
        threading.Thread(target=self._wait, name="exit", daemon=True).start()

    def comes_within(self, seconds: float) -> bool:
        return self._has_come.wait(seconds)

    def _wait(self) -> None:
        with suppress(ChildProcessError):
            os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT)
        self._has_come.set()


def limit_open_files() -> None:
    """For all that we start. Valgrind dies at a limit of about 2^30, which Docker may set."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft > MAX_OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (MAX_OPEN_FILES, hard))


def find_launcher(cache_dir: Path) -> Path | None:
    """None without a working C compiler."""
    # Linked statically, it maps less memory for a child to inherit.
    return compiled(_SOURCE, cache_dir, [["-Os", "-static"], ["-Os"]])


def find_observer(cache_dir: Path) -> Path | None:
    """None without a working C compiler."""
    return compiled(_SOURCE.with_name("observer.c"), cache_dir, [["-O1", "-static"], ["-O1"]])


def read_report(report: bytes) -> tuple[int, Usage] | None:
    """The exit status (negative for a signal) and the usage. None if the command never ended."""
    try:
        status, wall_ns, cpu_us, kernel_us, peak_kib, faults = map(int, report.split())
        exit_status = os.waitstatus_to_exitcode(status)
    except (ValueError, OverflowError):
        return None
    return exit_status, Usage(wall_ns / 1e9, cpu_us / 1e6, kernel_us / 1e6, peak_kib * 1024, faults)


@frozen
class Streams:
    """Where a command's output is appended. Both may be one file."""

    stdout: Path
    stderr: Path

    @property
    def paths(self) -> tuple[Path, Path]:
        return self.stdout, self.stderr

    def size_bytes(self) -> int:
        return sum(path.stat().st_size for path in {*self.paths})

    def printed(self, limit_bytes: int) -> str:
        """All of its standard output. More than the limit is an error."""
        with open_untrusted(self.stdout.parent, self.stdout.name, limit_bytes) as file:
            return decode_output(file.read())

    def tail(self) -> str:
        lines: list[str] = []
        for path in dict.fromkeys(self.paths):
            with path.open("rb") as file:
                file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
                lines += file.read(_TAIL_BYTES).decode(errors="replace").splitlines()
        return "\n".join(lines[-_TAIL_LINES:])

    def error_and_tail(self) -> str:
        """A parallel build goes on printing long after its error."""
        tail = self.tail()
        with self.stderr.open("rb") as file:
            file.seek(max(0, self.stderr.stat().st_size - _BYTES_SEARCHED))
            text = file.read(_BYTES_SEARCHED).decode(errors="replace")
        return with_fatal_error(text.removesuffix("\n"), tail)


@frozen
class Ended:
    usage: Usage


@frozen
class Failed:
    # Completes a sentence that starts with the command's name.
    reason: str
    # Whether it ended by itself, with a status of its choice.
    has_exited: bool = False


class Turn(NamedTuple):
    argv: Sequence[str]
    streams: Streams


def sharing_a_sandbox(argvs: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """The first, and as many more as one launcher can be given."""
    sizes = (sum(len(word) + _BYTES_BESIDE_A_WORD for word in each) for each in argvs[:_MOST_TURNS])
    return argvs[: sum(total <= _MOST_ARGUMENT_BYTES for total in accumulate(sizes)) or 1]


class _Reports:
    """The launcher's line for each command that has ended."""

    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe, self._said = pipe, b""

    def lines(self, *, to_the_end: bool = False) -> list[bytes]:
        """The pipe closes with the launcher, and so with everything that it started."""
        os.set_blocking(self._pipe.fileno(), to_the_end)
        while more := self._pipe.read(_MAX_REPORT_BYTES - len(self._said)):
            self._said += more
        return self._said.split(b"\n")[:-1]


def run_command(
    command: Command,
    streams: Streams,
    sandbox: Sandbox,
    launcher: Path | None,
    cancelled: Callable[[], bool],
    later: Sequence[Turn] = (),
) -> list[Ended | Failed]:
    """How it ended, and then each of the `later` ones that could follow it in the same sandbox."""
    turns = [Turn(command.argv, streams), *(later if launcher else ())]
    reading, writing = os.pipe()
    with open(reading, "rb", 0) as pipe, open(writing, "wb") as report_end, ExitStack() as held:
        logs = [[held.enter_context(path.open("ab")) for path in t.streams.paths] for t in turns]
        argv, stdin, passed = list(command.argv), command.io.stdin, [writing] if launcher else []
        if observer := command.io.observer:
            passed.append(held.enter_context(observer.records.open("wb")).fileno())
            command, program = _with_tool(command, ".observer", observer.program, sandbox)
            detail = "steps" if observer.sees_steps else "outside"
            argv = [program, str(passed[-1]), sandbox.root, detail, *argv]
        if launcher:
            command, program = _with_tool(command, "launcher", launcher, sandbox)
            how = [str(writing), str(_process_cap(command, sandbox)), stdin or "", command.io.tree]
            argv = [program, *how, "1", "2", str(len(argv)), *argv]
            for turn, files in zip(turns[1:], logs[1:], strict=True):
                passed += [file.fileno() for file in files]
                argv += [*map(str, [*passed[-2:], len(turn.argv)]), *turn.argv]
        elif stdin:
            # The shell is gone before the command starts, and so before a counter does.
            argv = ["/bin/sh", "-c", 'exec "$@" < "$0"', stdin, *argv]
        with sandbox.enter(command, as_init=launcher is not None) as prefix:
            watchdog = _watchdog(command, turns, sandbox, launcher)
            started = time.monotonic()
            try:
                process = subprocess.Popen(
                    [*prefix, *argv],
                    cwd="/" if sandbox.confines else command.cwd,
                    env=command.env,
                    stdin=subprocess.DEVNULL,
                    stdout=logs[0][0],
                    stderr=logs[0][1],
                    pass_fds=passed,
                    start_new_session=True,
                )
            except OSError as error:
                return [Failed(f"could not start: {error.strerror}: `{error.filename}`")]
            report_end.close()
            ending, reports = Exit(process.pid), _Reports(pipe)
            try:
                reason = _watch(ending, command.timeout_s, turns, reports, watchdog, cancelled)
            finally:
                status, usage = _end(process, ending, started)
                # Through its descriptors, the command may have made them unreadable.
                for file in chain.from_iterable(logs):
                    os.fchmod(file.fileno(), 0o600)
            ends = [_end_in(line, command.io) for line in reports.lines(to_the_end=True)]
            if watchdog and not reason:
                reason = watchdog.objection(None)
    if not launcher:
        ends = [_judged(status, usage, command.io.exit_codes)]
    elif status or not ends:
        ends.append(Failed("could not start" if status > 0 else "was killed"))
    *before, last = ends[: len(turns)]
    return [*before, Failed(reason) if reason else last]


def _end_in(line: bytes, io: CommandIo) -> Ended | Failed:
    if reported := read_report(line):
        return _judged(*reported, io.exit_codes)
    if not (unopened := re.fullmatch(rb"stdin (\d{1,4})", line)):
        return Failed("was killed")
    number = int(unopened[1])
    cause = "it is not a plain file" if number == errno.ESPIPE else os.strerror(number).lower()
    return Failed(
        f"cannot read `{io.stdin}`: {cause}. "
        "`stdin` must name a file among its `inputs`, or one that `setup` writes"
    )


def _judged(status: int, usage: Usage, allowed: Sequence[int]) -> Ended | Failed:
    return Ended(usage) if status in allowed else Failed(_describe(status, allowed), status >= 0)


def _with_tool(command: Command, name: str, tool: Path, sandbox: Sandbox) -> tuple[Command, str]:
    """The command with one of our programs mounted, and that program's path in the sandbox."""
    mounts = {**command.mounts, name: Mount(tool.parent)}
    return replace(command, mounts=mounts), f"{sandbox.root}/{name}/{tool.name}"


def _process_cap(command: Command, sandbox: Sandbox) -> int:
    """Holds a fork bomb until the watchdog looks. The kernel exempts root from it."""
    if command.limits is None:
        return 0
    # Elsewhere, all of the user's processes would count.
    version = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    counts_the_sandbox_alone = sandbox.confines and version >= (5, 14)
    return 2 * command.limits.processes + 8 if counts_the_sandbox_alone else _NO_CAP


def _watchdog(
    command: Command, turns: Sequence[Turn], sandbox: Sandbox, launcher: Path | None
) -> Watchdog | None:
    if command.limits is None:
        return None
    writable = {name: mount for name, mount in command.mounts.items() if mount.writable}
    folders = [m.source if sandbox.confines else Path(sandbox.root, n) for n, m in writable.items()]
    written = [*folders, *{path for turn in turns for path in turn.streams.paths}]
    # A sandbox has a process outside, and a first one inside, which is the launcher if we have it.
    helpers = (2 if sandbox.confines else 1 if launcher else 0) + bool(command.io.observer)
    return Watchdog(command.limits, turns[0].streams.stderr.parent, written, helpers)


def _watch(
    ending: Exit,
    timeout_s: float,
    turns: Sequence[Turn],
    reports: _Reports,
    watchdog: Watchdog | None,
    cancelled: Callable[[], bool],
) -> str | None:
    """Returns when the process has ended, or with the reason why it must."""
    done, deadline = 0, time.monotonic() + timeout_s
    while True:
        has_ended = ending.comes_within(_POLL_S)
        if cancelled():
            raise Cancelled
        if any(turn.streams.size_bytes() > MAX_OUTPUT_BYTES for turn in turns):
            return f"printed more than the limit of {MAX_OUTPUT_BYTES >> 20} MiB"
        if has_ended:
            return None
        if watchdog and (objection := watchdog.objection(ending.pid)):
            return objection
        if done < (done := len(reports.lines())) < len(turns):
            deadline = time.monotonic() + timeout_s
        if time.monotonic() > deadline:
            return f"timed out after {timeout_s:g} s"


def _end(process: subprocess.Popen[bytes], ending: Exit, started: float) -> tuple[int, Usage]:
    wall_s = time.monotonic() - started
    # Outside a sandbox, the launcher needs a moment to end what the command started.
    os.kill(process.pid, signal.SIGTERM)
    ending.comes_within(_GRACE_S)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    faults = used.ru_minflt + used.ru_majflt
    cpu_s = used.ru_utime + used.ru_stime
    return process.returncode, Usage(wall_s, cpu_s, used.ru_stime, None, faults)


def _describe(status: int, allowed: Sequence[int]) -> str:
    if status >= 0:
        wanted = f", but its `exit_code` is {' or '.join(map(str, allowed))}"
        return f"exited with status {status}{wanted if any(allowed) else ''}"
    try:
        return f"crashed with {signal.Signals(-status).name}"
    except ValueError:
        return f"crashed with signal {-status}"
