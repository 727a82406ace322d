"""rustup, pyenv, nvm, asdf, opam and ghcup: what their programs need, and what they installed."""

import os
import shutil
from collections.abc import Iterator, Mapping
from operator import attrgetter
from pathlib import Path

from phasewatch.frozen import frozen

# Each one's usual folder in HOME, and the variable that moves it.
_ROOTS = {
    ".asdf": "ASDF_DATA_DIR",
    ".ghcup": "GHCUP_INSTALL_BASE_PREFIX",
    ".nvm": "NVM_DIR",
    ".opam": "OPAMROOT",
    ".pyenv": "PYENV_ROOT",
}
_ASDF_CHOICES = ".tool-versions"
# Under a manager's folder, what changes when a toolchain is installed, updated or chosen.
_INSTALLED = (
    *("version", "settings.toml", "alias/default", "config"),
    *("toolchains/*/bin/*", "toolchains/*/lib/*.so", "toolchains/*/lib/rustlib/components"),
    *("versions/*/bin/*", "versions/*/lib/python*/site-packages/*-info", "versions/node/*/bin/*"),
    *("installs/*/*/bin/*", "installs/*/*/*/bin/*", "ghc/*/bin/*", "*/.opam-switch/switch-state"),
)


@frozen
class Managers:
    """Those that the commands on a PATH lead to."""

    # What they look for in HOME, by its name there.
    in_home: Mapping[str, Path]
    # All that they read.
    folders: list[Path]

    def installed(self) -> Iterator[Path]:
        """Of every toolchain, since a file in any revision can choose another."""
        for folder in self.folders:
            yield from [folder] if folder.is_file() else ()
            for pattern in _INSTALLED:
                yield from sorted(folder.glob(pattern), key=attrgetter("parts"))


def find_managers(env: Mapping[str, str]) -> Managers:
    """`env` is what commands inherit. Our own environment tells where the user keeps each one."""
    programs = [Path(folder) for folder in env["PATH"].split(os.pathsep)]
    in_home = {}
    for name, variable in _ROOTS.items():
        root = Path(os.environ.get(variable) or Path.home() / name).absolute()
        root = root / name if name == ".ghcup" and root.name != name else root
        is_reached = any(each.is_relative_to(root) for each in programs)
        if os.path.isdir(root) and (is_reached or shutil.which(name[1:], path=env["PATH"])):
            in_home[name] = root
    if ".asdf" in in_home and os.path.isfile(Path.home() / _ASDF_CHOICES):
        in_home[_ASDF_CHOICES] = Path.home() / _ASDF_CHOICES
    folders = [*in_home.values(), *(each.parent for each in programs if holds_shims(each))]
    folders += [Path(env["RUSTUP_HOME"])] if "RUSTUP_HOME" in env else []
    return Managers(in_home, list(dict.fromkeys(folders)))


def holds_shims(folder: Path) -> bool:
    """As those of pyenv, asdf and their many relatives do."""
    kept_in = (folder.parent / name for name in ("versions", "installs"))
    return folder.name == "shims" and any(map(os.path.isdir, kept_in))


def is_shim(program: Path) -> bool:
    """Whether it only starts a program of whichever toolchain is chosen."""
    rustup = program.with_name("rustup")
    is_proxy = program.resolve().name == "rustup" or (rustup.exists() and rustup.samefile(program))
    return is_proxy or holds_shims(program.parent)
