"""The sandbox proper: namespaces of its own for each command."""

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from phasewatch.core.errors import SandboxUnavailable
from phasewatch_workers.measure.sandbox.base import Command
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
        self._start = [program, *_ISOLATION, *view, "--proc", "/proc", "--dev", "/dev"]
        self._network = ["--share-net", *([] if own_machine else network_view())]
        if not own_machine:
            self._start.append(_NO_NESTING)
        problem = self._try()
        if problem and f"Unknown option {_NO_NESTING}" in problem:
            self._start.remove(_NO_NESTING)
            problem = self._try()
        if problem:
            raise SandboxUnavailable(f"bubblewrap cannot start ({problem})")

    def _try(self) -> str | None:
        trial = [*self._start, "--chdir", "/", "/bin/sh", "-c", ":"]
        done = subprocess.run(trial, capture_output=True, text=True, env={}, check=False)
        return (done.stderr.strip() or f"status {done.returncode}") if done.returncode else None

    @contextmanager
    def enter(self, command: Command, *, as_init: bool) -> Iterator[list[str]]:
        words = [*self._start, *(self._network if command.network else [])]
        for name, mount in command.mounts.items():
            kind = "--bind" if mount.writable else "--ro-bind"
            words += [kind, str(mount.source), f"{self.root}/{name}"]
        words += ["--remount-ro", "/", "--chdir", command.cwd]
        yield [*words, *(["--as-pid-1"] if as_init else []), "--"]
