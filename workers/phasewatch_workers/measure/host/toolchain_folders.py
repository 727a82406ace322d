"""What a sandbox must show for the programs on a PATH to work, and no more of their folders."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from phasewatch_workers.measure.sandbox.bubblewrap import is_system_folder

# What a toolchain has beside its programs. The rest may be private, as ~/.cargo/credentials is.
_PARTS = (
    "bin",
    "lib",
    "lib64",
    "libexec",
    "include",
    "boot",
    "conf",
    "pkg",
    "go.env",
    "pyvenv.cfg",
)
# By a file that marks the kind of installation, what that kind has besides.
_MORE_PARTS = {
    "conda-meta": ("share", "*-conda-linux-gnu", "go", "etc/ldc2.conf", "ssl/cacert.pem"),
    "release": ("release", "jmods", "jre"),
    "go.env": ("src", "VERSION"),
    "share/cmake*": ("share/cmake*",),
}
# In these, a program's libraries lie in the folders of other packages.
_STORES = (Path("/nix/store"), Path("/gnu/store"), Path("/home/linuxbrew/.linuxbrew"))
# Package managers keep their passwords in these, inside the folders that they install.
_CREDENTIALS = (".npmrc", "versions/*/*/etc/npmrc", "versions/*/pip.conf", "installs/*/*/etc/npmrc")


def folders_for(search_path: Iterable[Path]) -> list[Path]:
    shown: list[Path] = []
    for folder in (each for each in search_path if not is_system_folder(each)):
        shown += [folder, *_parts_beside(folder)]
        with suppress(OSError), os.scandir(folder) as entries:
            # As in ~/.local/bin, a program may be a link into its installation.
            targets = {Path(os.path.realpath(each)) for each in entries if each.is_symlink()}
            programs = sorted(filter(_is_program, targets))
            shown += (part for program in programs for part in _installation(program))
            places = folder.resolve(), *programs
            shown += (each for each in _STORES if any(at.is_relative_to(each) for at in places))
    return shown


def _is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def _installation(program: Path) -> Iterator[Path]:
    for path in (program, program.resolve()):
        if parts := _parts_beside(path.parent):
            yield from parts
        else:
            yield path
            # Zig's archive has no bin/.
            yield from [path.parent / "lib"] if path.parent != Path.home() else []


def credentials_in(folders: Iterable[Path]) -> list[Path]:
    return [file for folder in folders for glob in _CREDENTIALS for file in _found(folder, glob)]


def showable(paths: Iterable[Path]) -> list[Path]:
    """Never a home. Nothing can be mounted within a read-only folder where that has a link."""
    home = Path.home().resolve()
    wanted = {
        each: None
        for each in paths
        if os.path.exists(each)
        and not (is_system_folder(each) or home.is_relative_to(each.resolve()))
    }
    return [each for each in wanted if wanted.keys().isdisjoint(each.parents)]


def _parts_beside(folder: Path) -> list[Path]:
    prefix = folder.parent
    if folder.name != "bin" or Path.home().is_relative_to(prefix):
        return []
    more = [glob for mark, globs in _MORE_PARTS.items() if _found(prefix, mark) for glob in globs]
    return [path for glob in (*_PARTS, *more) for path in _found(prefix, glob)]


def _found(folder: Path, glob: str) -> list[Path]:
    with suppress(OSError):
        return sorted(folder.glob(glob))
    return []
