"""What this machine offers for measuring: a sandbox, the counter, and a testbed."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from phasewatch.core.errors import InputError, SandboxUnavailable
from phasewatch_workers.measure.counter import Counter, find_counter
from phasewatch_workers.measure.sandbox.base import Sandbox
from phasewatch_workers.measure.sandbox.bubblewrap import Bubblewrap
from phasewatch_workers.measure.sandbox.launcher import find_launcher
from phasewatch_workers.measure.sandbox.stage import Stage
from phasewatch_workers.measure.sandbox.views import own_view, system_view
from phasewatch_workers.measure.testbed import Testbed, find_testbed

_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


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
    counter: Counter | None
    launcher: Path | None
    testbed: Testbed
    # What every command inherits: PATH, and on one's own machine where rustup keeps its tools.
    env: dict[str, str]
    # The user chose the code that runs, so it may name any repository as a submodule.
    is_own: bool
    # What is missing here, as sentences for the report.
    notes: tuple[str, ...]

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
        chosen: Sandbox = Stage(home)
        notes = ["The sandbox is turned off, so the sides took turns at one path."]
        if sandbox:
            view = system_view([*mounts, *(counter.folders if counter else ())], [home, *hidden])
            try:
                chosen, notes = Bubblewrap(view, own_machine=False), []
            except SandboxUnavailable as error:
                raise SandboxUnavailable(
                    f"This worker runs no code without a sandbox, and {error}. Its operator can "
                    "allow user namespaces or, for trusted code only, set PHASEWATCH_SANDBOX=off."
                ) from error
        programs = [each / "bin" if (each / "bin").is_dir() else each for each in mounts]
        env = {"PATH": os.pathsep.join([*map(str, programs), *_SYSTEM_PATH])}
        return cls._assemble(home, chosen, counter, env, mounts, notes, is_own=False)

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
        search_path = os.environ.get("PATH", "").split(os.pathsep)
        search_path = [os.path.abspath(folder) for folder in search_path if folder]
        env = {"PATH": os.pathsep.join(search_path or _SYSTEM_PATH)}
        if (rustup := Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")).is_dir():
            env["RUSTUP_HOME"] = str(rustup)
        counter = find_counter(home / "tools")
        needed = [*mounts, *folders, *map(Path, search_path), *(counter.folders if counter else ())]
        chosen: Sandbox
        try:
            chosen, notes = Bubblewrap(own_view(needed, writable=writable), own_machine=True), []
        except SandboxUnavailable as error:
            chosen = Stage(home)
            notes = [f"There was no sandbox, since {error}. The sides took turns at one path."]
        return cls._assemble(home, chosen, counter, env, mounts, notes, is_own=True)

    @classmethod
    def _assemble(
        cls,
        home: Path,
        sandbox: Sandbox,
        counter: Counter | None,
        env: dict[str, str],
        mounts: Sequence[Path],
        notes: list[str],
        *,
        is_own: bool,
    ) -> Self:
        launcher = find_launcher(home / "tools")
        if counter is None:
            notes.append("Valgrind is not installed, so nothing was counted. Install `valgrind`.")
        elif counter.note:
            notes.append(counter.note)
        if launcher is None:
            notes.append("Peak memory is not measured, since there is no working C compiler.")
        fingerprint = counter.fingerprint if counter else "none"
        testbed = find_testbed(fingerprint, env["PATH"], mounts, home / "cache/mounts")
        return cls(home, sandbox, counter, launcher, testbed, env, is_own, tuple(notes))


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
    return home.resolve()
