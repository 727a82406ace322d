"""What this machine offers for measuring: a sandbox, the counter, and a testbed."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from phasewatch.core.errors import InputError, SandboxUnavailable
from phasewatch.core.metrics import Probe, metric_named
from phasewatch_workers.measure.engines.counter import Counter, find_counter
from phasewatch_workers.measure.engines.preload import Preload
from phasewatch_workers.measure.host.testbed import Testbed, find_testbed
from phasewatch_workers.measure.sandbox.bubblewrap import Bubblewrap
from phasewatch_workers.measure.sandbox.interface import Sandbox
from phasewatch_workers.measure.sandbox.launcher import find_launcher
from phasewatch_workers.measure.sandbox.limits import Quota, cache_limit_bytes
from phasewatch_workers.measure.sandbox.unconfined import Unconfined
from phasewatch_workers.measure.sandbox.views import is_system_folder, own_view, system_view

Backend = Counter | Preload
Notes = dict[Literal["sandbox", "counter", "back end", "launcher", "limits"], str]

_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
# Where operators keep the service's secrets, and where `phasewatch register` puts them.
_SETTINGS_FILES = (".env", "phasewatch.env")


def default_home() -> Path:
    if home := os.environ.get("PHASEWATCH_HOME", "").strip():
        return Path(home).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "phasewatch"


def default_mounts() -> list[Path]:
    folders = re.split("[,:]", os.environ.get("PHASEWATCH_MOUNTS", ""))
    return [Path(folder.strip()).expanduser().absolute() for folder in folders if folder.strip()]


@dataclass(frozen=True)
class Machine:
    home: Path
    sandbox: Sandbox
    counter: Backend | None
    launcher: Path | None
    testbed: Testbed
    # What every command inherits: PATH, and on one's own machine where rustup keeps its tools.
    env: dict[str, str]
    # The user chose the code that runs, so it may name any repository as a submodule.
    is_own: bool
    # What is missing here, as sentences for the report.
    notes: Notes
    limits: Quota | None

    def offers(self, metric: str) -> bool:
        if isinstance(self.counter, Preload) and metric_named(metric).probe is Probe.COUNTER:
            return metric in self.counter.metrics
        return True

    @classmethod
    def for_service(
        cls,
        home: Path,
        *,
        mounts: Sequence[Path] = (),
        hidden: Sequence[Path] = (),
        sandbox: bool = True,
    ) -> Self:
        """For hostile code: it sees the system's folders and `mounts`, and nothing `hidden`."""
        home = _prepare(home)
        counter = find_counter(home / "tools")
        chosen: Sandbox = Unconfined(home)
        notes: Notes = {
            "sandbox": "The sandbox is turned off, so the sides took turns at one path."
        }
        if sandbox:
            near = {Path.cwd(), *(path.parent for path in hidden)}
            hidden = [home, *hidden, *(each / name for each in near for name in _SETTINGS_FILES)]
            view = system_view([*mounts, *(counter.folders if counter else ())], hidden)
            try:
                chosen, notes = Bubblewrap(view, own_machine=False), {}
            except SandboxUnavailable as error:
                raise SandboxUnavailable(
                    f"This worker runs no code without a sandbox, and {error}. Its operator can "
                    "allow user namespaces or, for trusted code only, set PHASEWATCH_SANDBOX=off."
                ) from error
        env = {"PATH": os.pathsep.join([*_programs_in(mounts), *_SYSTEM_PATH])}
        return cls._assemble(home, chosen, counter, env, mounts, notes, is_own=False)

    @classmethod
    def for_runner(
        cls, home: Path, *, mounts: Sequence[Path], hidden: Sequence[Path], needs_sandbox: bool
    ) -> Self:
        """For a CI job: as for the service, but with the tools that earlier steps put on PATH."""
        home = _prepare(home)
        counter, env = find_counter(home / "tools"), _own_environment()
        tools = [Path(folder) for value in env.values() for folder in value.split(os.pathsep)]
        tools = [each for each in tools if not is_system_folder(each)]
        env["PATH"] = os.pathsep.join([*_programs_in(mounts), env["PATH"]])
        view = system_view(
            [*tools, *mounts, *(counter.folders if counter else ())], [home, *hidden]
        )
        chosen: Sandbox
        notes: Notes
        try:
            chosen, notes = Bubblewrap(view, own_machine=False), {}
        except SandboxUnavailable as error:
            if needs_sandbox:
                raise SandboxUnavailable(
                    f"This event runs a fork's code only in a sandbox, and {error}. "
                    "Use a runner that allows user namespaces."
                ) from error
            chosen, notes = Unconfined(home), _without_sandbox(error)
        return cls._assemble(home, chosen, counter, env, mounts, notes, is_own=False, timeless=True)

    @classmethod
    def own(
        cls,
        home: Path,
        *,
        mounts: Sequence[Path] = (),
        folders: Sequence[Path] = (),
        writable: bool = False,
    ) -> Self:
        """For a user's own commands: they also see the user's files, `folders` for certain."""
        home = _prepare(home)
        env = _own_environment()
        search_path = env["PATH"].split(os.pathsep)
        counter = find_counter(home / "tools")
        needed = [*mounts, *folders, *map(Path, search_path), *(counter.folders if counter else ())]
        chosen: Sandbox
        notes: Notes
        try:
            chosen, notes = Bubblewrap(own_view(needed, writable=writable), own_machine=True), {}
        except SandboxUnavailable as error:
            chosen, notes = Unconfined(home), _without_sandbox(error)
        return cls._assemble(home, chosen, counter, env, mounts, notes, is_own=True)

    @classmethod
    def _assemble(
        cls,
        home: Path,
        sandbox: Sandbox,
        counter: Counter | None,
        env: dict[str, str],
        mounts: Sequence[Path],
        notes: Notes,
        *,
        is_own: bool,
        timeless: bool = False,
    ) -> Self:
        limits = Quota.if_asked_for(home) if is_own else Quota.from_environment(home)
        launcher = find_launcher(home / "tools")
        if counter is None:
            notes["counter"] = (
                "Valgrind is not installed, so nothing was counted. Install `valgrind`."
            )
        elif counter.note:
            notes["counter"] = counter.note
        if launcher is None:
            notes["launcher"] = "Peak memory is not measured, since there is no working C compiler."
        if limits and not os.path.exists("/proc/thread-self/children"):
            notes["limits"] = (
                "This kernel does not list a process's children, so limits are weaker."
            )
        fingerprint = counter.fingerprint if counter else "none"
        memo = home / "cache/mounts"
        testbed = find_testbed(fingerprint, env["PATH"], mounts, memo, timeless=timeless)
        return cls(home, sandbox, counter, launcher, testbed, env, is_own, notes, limits)


def _own_environment() -> dict[str, str]:
    search_path = os.environ.get("PATH", "").split(os.pathsep)
    search_path = [os.path.abspath(folder) for folder in search_path if folder]
    env = {"PATH": os.pathsep.join(search_path or _SYSTEM_PATH)}
    if (rustup := Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")).is_dir():
        env["RUSTUP_HOME"] = str(rustup)
    return env


def _programs_in(mounts: Sequence[Path]) -> list[str]:
    return [str(each / "bin" if (each / "bin").is_dir() else each) for each in mounts]


def _without_sandbox(error: SandboxUnavailable) -> Notes:
    return {"sandbox": f"There was no sandbox, since {error}. The sides took turns at one path."}


def _prepare(home: Path) -> Path:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Hostile builds leave files here, which other users must not be able to run.
        for folder in ("cache", "scratch", "tools"):
            (home / folder).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot use {home}: {error.strerror}. Set PHASEWATCH_HOME to a writable folder."
        ) from error
    # A mistake in this setting should show before a build, and at a worker's start.
    cache_limit_bytes(home)
    return home.resolve()
