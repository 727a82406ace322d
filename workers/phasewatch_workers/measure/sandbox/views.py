"""How much of the machine's own files a sandbox shows, as arguments for bubblewrap."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

_SYSTEM_FOLDERS = ("/usr", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")
# What toolchains read of /etc. The rest may hold secrets.
_TOOLCHAIN_SETTINGS = (
    *("alternatives", "ld.so.*", "debian_version", "lsb-release", "os-release"),
    *("clang", "dmd.conf", "java-*", "ldc2.conf", "perl", "python3*"),
)
_NETWORK_SETTINGS = ("hosts", "nsswitch.conf", "resolv.conf", "ssl/certs", "ssl/openssl.cnf")
_MADE_ANEW = ("/dev", "/proc", "/phasewatch")
# Each mount makes every start slower, and /tmp can hold thousands of entries.
_NEWEST_IN_TMP = 64


def system_view(folders: Iterable[Path], hidden: Iterable[Path]) -> list[str]:
    """The system's programs and `folders`, read-only, less anything `hidden` among them."""
    shown = [*map(Path, _SYSTEM_FOLDERS), *_settings(_TOOLCHAIN_SETTINGS), *folders]
    arguments = ["--tmpfs", "/tmp", *(word for path in shown for word in _read_only(path))]
    covered: list[Path] = []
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
    return arguments + sealing


def is_system_folder(path: Path) -> bool:
    """Whether every view shows it."""
    return any(map(path.is_relative_to, _SYSTEM_FOLDERS))


def own_view(folders: Iterable[Path], *, writable: bool) -> list[str]:
    """All of the user's files. Read-only, it has a /tmp of its own that shows the newest ones."""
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
    wanted = [Path(*path.parts[:3]) for path in folders if Path("/tmp") in path.parents]
    kept = dict.fromkeys([*wanted, *_newest(Path("/tmp"))])
    return [*arguments, "--tmpfs", "/tmp", *(word for path in kept for word in _read_only(path))]


def network_view() -> list[str]:
    return [word for path in _settings(_NETWORK_SETTINGS) for word in _read_only(path)]


def _settings(patterns: Iterable[str]) -> Iterator[Path]:
    for pattern in patterns:
        yield from sorted(Path("/etc").glob(pattern))


def _read_only(path: Path) -> list[str]:
    return ["--ro-bind-try", str(path), str(path)]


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
