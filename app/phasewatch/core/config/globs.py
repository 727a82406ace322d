"""Globs on paths, as the config writes them, and on repositories' names."""

from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase

from wcmatch import glob

_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX


def matcher(patterns: Iterable[str], *, folders: bool = True) -> Callable[[str], bool]:
    """With `folders`, a pattern that names a folder also matches everything in it."""
    plain = [pattern.removeprefix("./").strip("/") for pattern in patterns]
    below = ["**" if each == "." else f"{each}/**" for each in plain] if folders else []
    return glob.compile([*plain, *below], flags=_FLAGS, limit=0).match


def covers_repository(patterns: Iterable[str], full_name: str) -> bool:
    """GitHub's names ignore letter case."""
    return any(fnmatchcase(full_name.lower(), each.lower()) for each in patterns)
