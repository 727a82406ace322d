"""What this machine offers for measuring: a sandbox, an engine, and a testbed."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from functools import partial
from pathlib import Path
from typing import Literal, Self

from phasewatch.core.config import Config
from phasewatch.core.errors import SandboxUnavailable
from phasewatch.core.metrics import Probe, metric_named
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import Note
from phasewatch.frozen import frozen
from phasewatch.host_settings import host_settings
from phasewatch_workers.measure.engines.choice import choose_engine, find_counter
from phasewatch_workers.measure.engines.interface import Engine
from phasewatch_workers.measure.engines.simulator import SIMULATED, find_simulator
from phasewatch_workers.measure.files.digests import remembering_installed_files
from phasewatch_workers.measure.files.disk import require_home
from phasewatch_workers.measure.files.eviction import cache_limit_bytes
from phasewatch_workers.measure.host.testbed import (
    Testbed,
    find_testbed,
    with_stamps_of,
    with_variables,
)
from phasewatch_workers.measure.host.toolchain_folders import credentials_in, folders_for, showable
from phasewatch_workers.measure.host.variables import certificates, passed_variables
from phasewatch_workers.measure.host.version_managers import Managers, find_managers
from phasewatch_workers.measure.sandbox import bubblewrap
from phasewatch_workers.measure.sandbox.interface import Quota, Sandbox
from phasewatch_workers.measure.sandbox.process import find_launcher, limit_open_files
from phasewatch_workers.measure.sandbox.unconfined import Unconfined

Notes = dict[Literal["sandbox", "counter", "back end", "launcher", "limits"], Note]
# From the folders to show, to bubblewrap's arguments.
_View = Callable[[list[Path]], list[str]]

CORES = len(os.sched_getaffinity(0))
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
# Where operators keep the service's secrets, and where `phasewatch register` puts them.
_SETTINGS_FILES = (".env", "phasewatch.env")
_WORKER_REFUSES = (
    "This worker runs no code without a sandbox, and {}. Its operator can "
    "allow user namespaces or, for trusted code only, set PHASEWATCH_SANDBOX=off."
)
_RUNNER_REFUSES = (
    "This event runs a fork's code only in a sandbox, and {}. "
    "Use a runner that allows user namespaces."
)


def default_mounts() -> list[Path]:
    return list(host_settings().mounts)


@frozen
class Machine:
    home: Path
    sandbox: Sandbox
    engine: Engine | None
    launcher: Path | None
    testbed: Testbed
    # What every command inherits: PATH, where rustup keeps its tools, and what is passed on.
    env: dict[str, str]
    # The user chose the code that runs, so it may name any repository as a submodule.
    is_own: bool
    # What is missing here, for the report.
    notes: Notes
    limits: Quota | None
    # Links in each command's HOME, by which version managers find their toolchains.
    home_links: Mapping[str, Path] = field(default_factory=dict)
    # How many of its cores a job may use.
    cores: int = CORES
    # The engine of the simulated metrics, where a job asks for any. It takes a run of its own.
    simulator: Engine | None = None
    # Where its keeper names the variables to pass on.
    passes_with: str = "`PHASEWATCH_PASS_ENV`"

    def offers(self, metric: str) -> bool:
        if metric in SIMULATED and self.simulator:
            return True
        is_counted = metric_named(metric).probe is Probe.COUNTER
        return not (self.engine and is_counted) or metric in self.engine.abilities.metrics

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
        near = {Path.cwd(), *(path.parent for path in hidden)}
        hidden = [home, *hidden, *(each / name for each in near for name in _SETTINGS_FILES)]
        env = {"PATH": os.pathsep.join([*_programs_in(mounts), *_SYSTEM_PATH])}
        view = partial(bubblewrap.system_view, hidden=hidden) if sandbox else None
        return cls._assemble(home, env, mounts, view, refusal=_WORKER_REFUSES, is_service=True)

    @classmethod
    def for_runner(
        cls, home: Path, *, mounts: Sequence[Path], hidden: Sequence[Path], needs_sandbox: bool
    ) -> Self:
        """For a CI job: as for the service, but with the tools that earlier steps put on PATH."""
        env = _own_environment()
        tools = folders_for(map(Path, env["PATH"].split(os.pathsep)))
        env["PATH"] = os.pathsep.join([*_programs_in(mounts), env["PATH"]])

        def view(folders: list[Path]) -> list[str]:
            # What the workflow mounts is shown, whatever it is.
            shown = [*showable(each for each in folders if each not in mounts), *mounts]
            return bubblewrap.system_view(shown, [home, *hidden, *credentials_in(shown)])

        refusal = _RUNNER_REFUSES * needs_sandbox
        machine = cls._assemble(home, env, mounts, view, tools, refusal=refusal, timeless=True)
        return replace(machine, passes_with="the Action's input `pass-env`")

    @classmethod
    def own(
        cls,
        home: Path,
        *,
        mounts: Sequence[Path] = (),
        folders: Sequence[Path] = (),
        checkouts: Sequence[Path] = (),
        writable: bool = False,
        pass_env: Sequence[str] = (),
    ) -> Self:
        """For a user's own commands: they also see the user's files, `folders` for certain.

        The fetch step runs strangers' install scripts with a network, so it sees only toolchains
        and `mounts`. The user's home and `checkouts` are hidden from it even under /opt or /usr.
        """
        env, view = _own_environment(), partial(bubblewrap.own_view, writable=writable)
        search_path = [*map(Path, env["PATH"].split(os.pathsep))]

        def online_view(_: list[Path]) -> list[str]:
            tools = [*folders_for(search_path), *find_managers(env).folders]
            shown = showable([*tools, *_certificate_files()])
            users = filter(bubblewrap.can_be_hidden, (Path.home(), *checkouts))
            return bubblewrap.system_view(shown, [home, *users, *credentials_in(shown)], mounts)

        folders = [*folders, *search_path]
        machine = cls._assemble(
            home, env, mounts, view, folders, online_view, is_own=True, pass_env=pass_env
        )
        return replace(machine, passes_with="`--pass-env`")

    @classmethod
    def _assemble(
        cls,
        home: Path,
        env: dict[str, str],
        mounts: Sequence[Path],
        view: _View | None,
        folders: Sequence[Path] = (),
        online_view: _View | None = None,
        refusal: str = "",
        is_own: bool = False,
        timeless: bool = False,
        is_service: bool = False,
        pass_env: Sequence[str] = (),
    ) -> Self:
        home, notes, passed = _prepare(home), Notes(), passed_variables(pass_env)
        env = env | passed
        limit_open_files()
        digests = home / "tools/installed.digests"
        with remembering_installed_files(digests):
            counter, launcher = find_counter(home / "tools"), find_launcher(home / "tools")
        limits = Quota.if_asked_for(home) if is_own else Quota.from_environment(home)
        # A worker shows only what its operator has mounted, whatever lies in its own HOME.
        managers = Managers({}, []) if is_service else find_managers(env)
        folders = [
            *folders,
            *(each for each in managers.folders if not bubblewrap.is_system_folder(each)),
        ]
        sandbox: Sandbox = Unconfined(home)
        try:
            if view:
                shown = [*folders, *mounts, *(counter.folders if counter else ())]
                online = partial(online_view or view, [*_certificate_files(), *shown])
                sandbox = bubblewrap.Bubblewrap(view(shown), online, own_machine=is_own)
            else:
                notes["sandbox"] = NoteKind.SANDBOX_OFF.note()
        except SandboxUnavailable as error:
            if refusal:
                raise SandboxUnavailable(refusal.format(error)) from error
            notes["sandbox"] = NoteKind.NO_SANDBOX.note(cause=error)
        if note := counter.note if counter else NoteKind.NO_VALGRIND.note():
            notes["counter"] = note
        if launcher is None:
            notes["launcher"] = NoteKind.NO_LAUNCHER.note()
        if limits and not os.path.exists("/proc/thread-self/children"):
            notes["limits"] = NoteKind.WEAK_LIMITS.note()
        fingerprint, memo = counter.fingerprint if counter else "none", home / "cache/mounts"
        with remembering_installed_files(digests):
            testbed = find_testbed(fingerprint, env["PATH"], mounts, memo, timeless=timeless)
        testbed = with_variables(with_stamps_of(testbed, managers.installed()), passed)
        links = managers.in_home
        return cls(home, sandbox, counter, launcher, testbed, env, is_own, notes, limits, links)


def with_simulator(machine: Machine, config: Config) -> Machine:
    wanted = (name for each in config.workloads for name in (*each.metrics, *each.program_metrics))
    if SIMULATED.isdisjoint(wanted):
        return machine
    return replace(machine, simulator=find_simulator(machine.home / "tools"))


def with_engine(machine: Machine, config: Config) -> Machine:
    if engine := choose_engine(config, machine.home / "tools"):
        return counting_with(machine, engine)
    if config.counter == "native":
        return replace(
            machine, notes={**machine.notes, "back end": NoteKind.NO_NATIVE_ENGINE.note()}
        )
    return machine


def counting_with(machine: Machine, preload: Engine) -> Machine:
    """Numbers from two engines never meet in a verdict, since their testbeds differ."""
    facts = machine.testbed.facts | {"counter": preload.fingerprint}
    notes: Notes = {about: note for about, note in machine.notes.items() if about != "counter"}
    if preload.note:
        notes["counter"] = preload.note
    testbed = replace(machine.testbed, facts=facts)
    return replace(machine, engine=preload, testbed=testbed, notes=notes)


def _own_environment() -> dict[str, str]:
    search_path = os.environ.get("PATH", "").split(os.pathsep)
    search_path = [os.path.abspath(folder) for folder in search_path if folder]
    env = {"PATH": os.pathsep.join(search_path or _SYSTEM_PATH)}
    if os.path.isdir(rustup := Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")):
        env["RUSTUP_HOME"] = str(rustup)
    return env


def _certificate_files() -> list[Path]:
    return showable(Path(path).absolute() for path in certificates().values())


def _programs_in(mounts: Sequence[Path]) -> list[str]:
    return [str(each / "bin" if os.path.isdir(each / "bin") else each) for each in mounts]


def _prepare(home: Path) -> Path:
    require_home(home, "cache", "locks", "scratch", "tools")
    # A mistake in this setting should show before a build, and at a worker's start.
    cache_limit_bytes(home)
    return home.resolve()
