"""What every step of one measuring job shares, and how a step runs its commands."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from phasewatch.core.config.placeholders import Values, expand
from phasewatch.core.errors import DiskFull, MeasurementError
from phasewatch.frozen import frozen
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.files.disk import free_bytes, is_full
from phasewatch_workers.measure.files.locks import using_cpu
from phasewatch_workers.measure.files.trees import reclaim
from phasewatch_workers.measure.git.repository import FIXED_TIME_S
from phasewatch_workers.measure.host.machine import CORES, Machine
from phasewatch_workers.measure.host.testbed import Testbed
from phasewatch_workers.measure.sandbox.bubblewrap import lost_a_temporary_file
from phasewatch_workers.measure.sandbox.interface import PLAIN_IO, Command, CommandIo, Mount
from phasewatch_workers.measure.sandbox.process import (
    Ended,
    Failed,
    Streams,
    Turn,
    Usage,
    run_command,
    sharing_a_sandbox,
)
from phasewatch_workers.measure.sandbox.watchdog import DISK_FILLING

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")


@frozen
class Progress:
    step: str
    done: int
    total: int


@frozen
class StepOutput:
    """What a build, a fetch or a training has printed since it was last looked at."""

    title: str
    elapsed_s: float
    # How long the last one like it took.
    expected_s: float | None
    lines: Sequence[str]
    has_ended: bool


class FailedExit(MeasurementError):
    """The command ended by itself, and said that it had failed."""


class Tracker:
    """Tells the caller a job's progress, its log and, to `follow`, what each build prints."""

    def __init__(
        self,
        report: Callable[[Progress], None] = lambda _: None,
        log: Callable[[str], None] = lambda _: None,
        follow: Callable[[StepOutput], None] | None = None,
    ) -> None:
        self.follow = follow
        self._report = report
        self._log = log
        self._lock = threading.Lock()
        self._done = self._total = 0
        # Each with whether the job waits for it, in the order in which they began.
        self._under_way: list[tuple[bool, str]] = []

    def start_over(self) -> None:
        self._done = self._total = 0

    def expect(self, more_steps: int) -> None:
        with self._lock:
            self._total += more_steps

    def log(self, line: str) -> None:
        with self._lock:
            self._log(line)

    def show_output(self, output: StepOutput) -> None:
        with self._lock:
            if self.follow:
                self.follow(output)

    @contextmanager
    def step(self, name: str, *, is_aside: bool = False) -> Iterator[None]:
        """One that `is_aside`, as a count beside a build, is named only while nothing else runs."""
        with self._lock:
            self._under_way.append((not is_aside, name))
            self._tell(name)
        try:
            yield
        finally:
            with self._lock:
                self._under_way.remove((not is_aside, name))
                self._done += 1
                self._tell(name)

    def _tell(self, latest: str) -> None:
        _, name = max(reversed(self._under_way), key=lambda each: each[0], default=(False, latest))
        self._report(Progress(name, self._done, max(self._total, self._done)))


@frozen
class RunSetting:
    """What a command finds around it. Each mount is also a placeholder."""

    mounts: Mapping[str, Mount] = field(default_factory=dict)
    values: Values = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str = "{out}"
    timeout_s: float = 600
    network: bool = False
    is_build: bool = False
    is_tool: bool = False

    def adding(
        self,
        mounts: Mapping[str, Mount] | None = None,
        values: Values | None = None,
        env: Mapping[str, str] | None = None,
    ) -> "RunSetting":
        return replace(
            self,
            mounts={**self.mounts, **(mounts or {})},
            values={**self.values, **(values or {})},
            env={**self.env, **(env or {})},
        )


@frozen
class Workbench:
    machine: Machine
    testbed: Testbed
    cache: Cache
    tracker: Tracker
    cancelled: Callable[[], bool]

    def path(self, mount: str) -> str:
        """Where commands see a mount."""
        return f"{self.machine.sandbox.root}/{mount}"

    def cpu(self, *, alone: bool = False) -> AbstractContextManager[None]:
        return using_cpu(self.machine.home, alone=alone, cancelled=self.cancelled)

    @contextmanager
    def on_allowed_cores(self, cores: int | None = None) -> Iterator[None]:
        """For a build, which may take every core that it sees. A count would change with them."""
        if (cores := cores or self.machine.cores) >= CORES:
            yield
            return
        every = os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(every)[:cores])
        try:
            yield
        finally:
            os.sched_setaffinity(0, every)

    def on_all_cores(self, work: Callable[[_Item], _Value], items: Sequence[_Item]) -> list[_Value]:
        """For a few short commands, such as one for each library of a compiler."""
        if len(items) < 2:
            return [*map(work, items)]
        # Only now, since it is slow to load.
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(self.machine.cores) as pool:
            return [*pool.map(work, items)]

    @contextmanager
    def workdir(self, setting: RunSetting) -> Iterator["Workdir"]:
        with self.cache.temporary_folder() as folder:
            yield Workdir(self, folder, setting)


class Workdir:
    """An empty {out}, home and temporary folder, for commands that belong together."""

    def __init__(self, bench: Workbench, folder: Path, setting: RunSetting) -> None:
        self.bench = bench
        self.folder = folder
        self.setting = setting
        self._commands_run = 0
        for name in ("out", "tmp") if "home" in setting.mounts else ("out", "home", "tmp"):
            self.add_folder(name)
        for name, target in bench.machine.home_links.items():
            with suppress(FileExistsError):
                (self.setting.mounts["home"].source / name).symlink_to(target)

    def add_folder(self, name: str) -> Path:
        (self.folder / name).mkdir(exist_ok=True)
        self.setting = self.setting.adding({name: Mount(self.folder / name, writable=True)})
        return self.folder / name

    @property
    def values(self) -> Values:
        paths = {name: self.bench.path(name) for name in self.setting.mounts}
        return {"jobs": str(self.bench.machine.cores), "flags": [], **paths, **self.setting.values}

    @property
    def cwd(self) -> str:
        return os.path.join(self.bench.path("inputs"), expand(self.setting.cwd, self.values))

    def run(
        self,
        what: str,
        argv: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        timeout_s: float | None = None,
        one_log: bool = False,
        io: CommandIo = PLAIN_IO,
        poll: Callable[[Streams, bool], None] = lambda _streams, _has_ended: None,
    ) -> tuple[Usage, Streams]:
        """Raises MeasurementError, in a sentence that starts with `what`, unless it succeeds."""
        return self._run(what, [argv], io, env, timeout_s, one_log, poll)[0]

    def run_in_turn(
        self, what: str, argvs: Sequence[Sequence[str]], io: CommandIo
    ) -> list[tuple[Usage, Streams]]:
        """As `run` for each. But they may share a sandbox, in which their process ids go on."""
        ended: list[tuple[Usage, Streams]] = []
        while left := argvs[len(ended) :]:
            ended += self._run(what, sharing_a_sandbox(left), io)
        return ended

    def _run(
        self,
        what: str,
        argvs: Sequence[Sequence[str]],
        io: CommandIo,
        env: Mapping[str, str] | None = None,
        timeout_s: float | None = None,
        one_log: bool = False,
        poll: Callable[[Streams, bool], None] = lambda _streams, _has_ended: None,
    ) -> list[tuple[Usage, Streams]]:
        """The first command, and as many more as its sandbox could take."""
        turns = [Turn(argv, self._new_streams(one_log)) for argv in argvs]
        (argv, streams), *later = turns
        command = Command(
            argv=argv,
            cwd=self.cwd,
            env={**self._environment(), **(env or {})},
            timeout_s=timeout_s or self.setting.timeout_s,
            mounts=self.setting.mounts,
            network=self.setting.network,
            limits=self.bench.machine.limits,
            is_build=self.setting.is_build,
            is_tool=self.setting.is_tool,
            io=replace(io, stdin=io.stdin and expand(io.stdin, self.values)),
        )
        machine = self.bench.machine

        def is_cancelled() -> bool:
            poll(streams, False)
            return self.bench.cancelled()

        start = partial(
            run_command, command, streams, machine.sandbox, machine.launcher, is_cancelled, later
        )
        ends = start()
        if isinstance(ends[0], Failed) and machine.is_own and lost_a_temporary_file(streams.tail()):
            streams.stderr.write_bytes(b"")
            ends = start()
        poll(streams, True)
        return [self._checked(what, e, turn.streams) for e, turn in zip(ends, turns, strict=False)]

    def _new_streams(self, one_log: bool) -> Streams:
        self._commands_run += 1
        stderr = self.folder / f"stderr-{self._commands_run}"
        return Streams(stderr if one_log else stderr.with_suffix(".stdout"), stderr)

    def _checked(self, what: str, ended: Ended | Failed, streams: Streams) -> tuple[Usage, Streams]:
        if _lacked_room(ended, self.bench.machine.home):
            raise DiskFull
        if isinstance(ended, Failed):
            log = streams.error_and_tail() if self.setting.is_build else streams.tail()
            raise (FailedExit if ended.has_exited else MeasurementError)(
                f"{what} {ended.reason}.", log
            )
        return ended.usage, streams

    def reclaim(self) -> None:
        """Make what the commands wrote readable, before the worker looks at it."""
        reclaim(*(mount.source for mount in self.setting.mounts.values() if mount.writable))

    def _environment(self) -> dict[str, str]:
        values = self.values
        return {
            **self.bench.machine.env,
            "HOME": self.bench.path("home"),
            "TMPDIR": self.bench.path("tmp"),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "SOURCE_DATE_EPOCH": str(FIXED_TIME_S),
            # Or git would find a repository that holds PHASEWATCH_HOME, and its revision.
            "GIT_CEILING_DIRECTORIES": self.bench.machine.sandbox.root,
            **{name: expand(value, values) for name, value in self.setting.env.items()},
        }


def _lacked_room(ended: Ended | Failed, home: Path) -> bool:
    """A command that passed a limit of its own is to blame, however full the disk is."""
    if isinstance(ended, Failed):
        return ended.reason == DISK_FILLING or ("limit of" not in ended.reason and is_full(home))
    # A write may have failed unnoticed.
    return free_bytes(home) == 0
