"""The sandbox proper: namespaces for each command, and how much of the machine they show."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from phasewatch.core.errors import SandboxUnavailable
from phasewatch_workers.measure.sandbox.interface import Command

_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"),
    *("--cap-drop", "ALL", "--hostname", "phasewatch"),
)
# In a user namespace of its own, code could mount memory that no limit counts, and reach far more
# of the kernel. Bubblewrap has this option since 0.8.
_NO_NESTING = "--disable-userns"
_SYSTEM_FOLDERS = ("/usr", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")
# What toolchains read of /etc. The rest may hold secrets.
_TOOLCHAIN_SETTINGS = (
    *("alternatives", "ld.so.*", "debian_version", "lsb-release", "os-release"),
    *("clang", "dmd.conf", "java-*", "ldc2.conf", "perl", "python3*"),
    *("maven/m2.conf", "maven/logging", "ocamlfind.conf"),
)
# Debian's GHC keeps the list of its libraries here.
_TOOLCHAIN_STATE = Path("/var/lib/ghc")
_NETWORK_SETTINGS = ("hosts", "nsswitch.conf", "resolv.conf", "ssl/certs", "ssl/openssl.cnf")
_MADE_ANEW = ("/dev", "/proc", "/phasewatch")
_TEMPORARY = (Path("/tmp"), Path("/var/tmp"))
# Each mount makes every start slower, and /tmp can hold thousands of entries.
_NEWEST_IN_TMP = 64


class Bubblewrap:
    root = "/phasewatch"
    confines = True

    def __init__(
        self, view: Sequence[str], online_view: Callable[[], list[str]], *, own_machine: bool
    ) -> None:
        """Raises SandboxUnavailable unless a sandbox really starts here.

        A command with a network gets `online_view`, and is never treated as the user's own.
        """
        self._start = _start_with(view, may_nest=own_machine)
        self._online_view, self._own_machine = online_view, own_machine
        self._strays = _newest_temporary_files(view) if own_machine else []

    @contextmanager
    def enter(self, command: Command, *, as_init: bool) -> Iterator[list[str]]:
        program, *start = self._start
        if command.network:
            program, *start = _start_with(self._online_view(), may_nest=False)
            start += ["--share-net", *_network_settings()]
        elif not command.is_tool:
            start += self._strays
        with self._for_a_build(command) as furnishings:
            # They come first, so that they hide nothing of the view.
            words = [program, *furnishings, *start]
            for name, mount in command.mounts.items():
                kind = "--bind" if mount.writable else "--ro-bind"
                words += [kind, str(mount.source), f"{self.root}/{name}"]
            words += ["--remount-ro", "/", "--chdir", command.cwd]
            yield [*words, *(["--as-pid-1"] if as_init else []), "--"]

    @contextmanager
    def _for_a_build(self, command: Command) -> Iterator[list[str]]:
        sees_the_real_ones = self._own_machine and not command.network
        if sees_the_real_ones or not command.is_build:
            yield []
            return
        uid, gid, tmp = os.getuid(), os.getgid(), command.mounts["tmp"].source
        files = {
            "passwd": f"phasewatch:x:{uid}:{gid}::{self.root}/home:/bin/sh\n",
            "group": f"phasewatch:x:{gid}:\n",
            "hosts": "127.0.0.1 localhost phasewatch\n::1 localhost\n",
        }
        # It is on disk, where the limit counts it.
        words = ["--bind", str(tmp), "/var/tmp"]
        with tempfile.TemporaryDirectory(dir=tmp.parent) as folder:
            for name, text in files.items():
                Path(folder, name).write_text(text)
                words += ["--ro-bind", f"{folder}/{name}", f"/etc/{name}"]
            yield words


def _start_with(view: Sequence[str], *, may_nest: bool) -> tuple[str, ...]:
    program = shutil.which("bwrap")
    if program is None:
        raise SandboxUnavailable("bubblewrap is not installed (the package is `bubblewrap`)")
    start = (program, *_ISOLATION, *view, "--proc", "/proc", "--dev", "/dev")
    return _working(start if may_nest else (*start, _NO_NESTING))


# Only a success is remembered. Should it stop holding, commands fail: none runs unconfined.
@lru_cache(maxsize=8)
def _working(start: tuple[str, ...]) -> tuple[str, ...]:
    """The words that start a sandbox here, less an unknown option and what it may not read."""
    argv = [*start, "--chdir", "/", "/bin/sh", "-c", ":"]
    done = subprocess.run(argv, capture_output=True, text=True, env={}, check=False)
    if not done.returncode:
        return start
    if _NO_NESTING in start and f"Unknown option {_NO_NESTING}" in done.stderr:
        return _working(tuple(word for word in start if word != _NO_NESTING))
    if closed := re.search(r" (?:/oldroot)?(/.*): Permission denied", done.stderr):
        for at in range(len(start) - 2):
            if start[at] == "--ro-bind-try" and closed[1] == start[at + 1]:
                return _working(start[:at] + start[at + 3 :])
    problem = done.stderr.strip() or f"status {done.returncode}"
    raise SandboxUnavailable(f"bubblewrap cannot start ({problem})")


def system_view(
    folders: Iterable[Path], hidden: Iterable[Path], even_if_hidden: Sequence[Path] = ()
) -> list[str]:
    """The system's programs and `folders`, read-only, less anything `hidden` among them."""
    toolchains = [*_settings(_TOOLCHAIN_SETTINGS), _TOOLCHAIN_STATE]
    shown = [*map(Path, _SYSTEM_FOLDERS), *toolchains, *folders]
    arguments = ["--tmpfs", "/tmp", *(word for path in shown for word in _read_only(path))]
    # Nothing within these needs a cover.
    covered = [path.resolve() for path in even_if_hidden]
    sealing: list[str] = []
    for secret in sorted(path.resolve() for path in hidden if os.path.exists(path)):
        if any(secret.is_relative_to(folder) for folder in covered):
            continue
        covered.append(secret)
        for folder in shown:
            if secret.is_relative_to(folder.resolve()):
                place = str(folder / secret.relative_to(folder.resolve()))
                if secret.is_dir():
                    # Left writable, it would be memory that no limit counts.
                    arguments += ["--tmpfs", place]
                    sealing += ["--remount-ro", place]
                else:
                    arguments += ["--ro-bind", os.devnull, place]
    arguments += (word for path in even_if_hidden for word in _read_only(path))
    return arguments + sealing


def is_system_folder(path: Path) -> bool:
    """Whether every view shows it."""
    return any(map(path.is_relative_to, _SYSTEM_FOLDERS))


def can_be_hidden(folder: Path) -> bool:
    """Not one that the system's programs need, such as the home /bin of a system account."""
    resolved = folder.resolve()
    return not any(Path(each).resolve().is_relative_to(resolved) for each in _SYSTEM_FOLDERS)


def own_view(folders: Iterable[Path], *, writable: bool) -> list[str]:
    """All of the user's files. Read-only, its temporary folders show only `folders`."""
    arguments = []
    for path in sorted(Path("/").iterdir()):
        if str(path) in _MADE_ANEW:
            continue
        if path.is_symlink():
            arguments += ["--symlink", os.readlink(path), str(path)]
        elif writable:
            arguments += ["--bind-try", str(path), str(path)]
        elif str(path) != "/tmp" and os.access(path, os.R_OK):
            arguments += _read_only(path)
    if writable:
        return arguments
    folders = list(folders)
    for tmp in (each for each in _TEMPORARY if each.is_dir() and not each.is_symlink()):
        wanted = [tmp / path.relative_to(tmp).parts[0] for path in folders if tmp in path.parents]
        kept = dict.fromkeys(wanted)
        arguments += ["--tmpfs", str(tmp), *(word for path in kept for word in _read_only(path))]
    return arguments


def lost_a_temporary_file(log: str) -> bool:
    """Whether a sandbox did not start since a file of /tmp vanished just as it was to be shown."""
    return bool(re.fullmatch(r"bwrap: Can't .* /(?:oldroot/)?(?:var/)?tmp/.*No such file.*", log))


def _network_settings() -> list[str]:
    return [word for path in _settings(_NETWORK_SETTINGS) for word in _read_only(path)]


def _settings(patterns: Iterable[str]) -> Iterator[Path]:
    for pattern in patterns:
        yield from sorted(Path("/etc").glob(pattern))


def _read_only(path: Path) -> list[str]:
    return ["--ro-bind-try", str(path), str(path)]


def _newest_temporary_files(view: Sequence[str]) -> list[str]:
    """For the temporary folders that `view` has emptied."""
    emptied = [tmp for tmp in _TEMPORARY if ("--tmpfs", str(tmp)) in pairwise(view)]
    missing = (path for tmp in emptied for path in _newest(tmp) if str(path) not in view)
    return [word for path in missing for word in _read_only(path)]


def _newest(folder: Path) -> list[Path]:
    modified = {}
    for path in folder.iterdir():
        try:
            status = path.lstat()
        except OSError:
            continue
        if status.st_uid == os.getuid() and not path.is_symlink():
            modified[path] = status.st_mtime
    return sorted(modified, key=modified.__getitem__)[-_NEWEST_IN_TMP:]
