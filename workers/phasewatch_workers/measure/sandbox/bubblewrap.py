"""The sandbox proper: namespaces of its own for each command."""

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

from phasewatch.core.errors import SandboxUnavailable
from phasewatch_workers.measure.sandbox.interface import Command
from phasewatch_workers.measure.sandbox.views import network_view

_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"),
    *("--cap-drop", "ALL", "--hostname", "phasewatch"),
)
# In a user namespace of its own, code could mount memory that no limit counts, and reach far more
# of the kernel. Bubblewrap has this option since 0.8.
_NO_NESTING = "--disable-userns"


class Bubblewrap:
    root = "/phasewatch"
    confines = True

    def __init__(self, view: Sequence[str], *, own_machine: bool) -> None:
        """Raises SandboxUnavailable unless a sandbox really starts here."""
        program = shutil.which("bwrap")
        if program is None:
            raise SandboxUnavailable("bubblewrap is not installed (the package is `bubblewrap`)")
        start = (program, *_ISOLATION, *view, "--proc", "/proc", "--dev", "/dev")
        self._start = _working(start if own_machine else (*start, _NO_NESTING))
        self._network = ["--share-net", *([] if own_machine else network_view())]

    @contextmanager
    def enter(self, command: Command, *, as_init: bool) -> Iterator[list[str]]:
        words = [*self._start, *(self._network if command.network else [])]
        for name, mount in command.mounts.items():
            kind = "--bind" if mount.writable else "--ro-bind"
            words += [kind, str(mount.source), f"{self.root}/{name}"]
        words += ["--remount-ro", "/", "--chdir", command.cwd]
        yield [*words, *(["--as-pid-1"] if as_init else []), "--"]


# Only a success is remembered. Should it stop holding, commands fail: none runs unconfined.
@lru_cache(maxsize=8)
def _working(start: tuple[str, ...]) -> tuple[str, ...]:
    """The words that start a sandbox here, less an option that this bubblewrap lacks."""
    trial = [*start, "--chdir", "/", "/bin/sh", "-c", ":"]
    done = subprocess.run(trial, capture_output=True, text=True, env={}, check=False)
    if not done.returncode:
        return start
    if _NO_NESTING in start and f"Unknown option {_NO_NESTING}" in done.stderr:
        return _working(tuple(word for word in start if word != _NO_NESTING))
    problem = done.stderr.strip() or f"status {done.returncode}"
    raise SandboxUnavailable(f"bubblewrap cannot start ({problem})")
