"""Globs on paths, as the config writes them, and on repositories' names."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import takewhile

from phasewatch.core.config.patterns import PatternBudget, has_wildcard
from phasewatch.core.errors import ConfigError

# A glob with many stars can take years over one long name. A usual one takes microseconds.
_CPU_TO_START_WITH_S, _CPU_FOR_EACH_TRY_S = 1.0, 1e-4


def matcher(patterns: Iterable[str], *, folders: bool = True) -> Callable[[str], bool]:
    """With `folders`, a pattern that names a folder also matches everything in it."""
    globs = dict.fromkeys(_spelled_out(patterns))
    plain = {each for each in globs if not has_wildcard(each)}
    wild = [each for each in globs if each not in plain]
    wild += [f"{each}/**" for each in wild if folders]
    matches_wild = _Wildcards(wild).match if wild else lambda _: False

    def matches(path: str) -> bool:
        is_named = not plain.isdisjoint(with_folders(path)) if folders else path in plain
        return is_named or matches_wild(path)

    return matches


def with_folders(path: str) -> Iterator[str]:
    """The path, and each folder that it is in."""
    while path:
        yield path
        path = path.rpartition("/")[0]
    yield "."


def fixed_start(pattern: str) -> str:
    """The path that all of its matches are, or lie under."""
    names = (name for name in pattern.split("/") if name not in ("", "."))
    return "/".join(takewhile(lambda name: not (has_wildcard(name) or "{" in name), names)) or "."


def _spelled_out(patterns: Iterable[str]) -> Iterator[str]:
    budget = PatternBudget()
    try:
        for pattern in patterns:
            for each in budget.spell_out(pattern.removeprefix("./").strip("/")):
                yield re.sub("//+", "/", each).rstrip("/")
    except ValueError as error:
        raise ConfigError(f"A glob is past a limit: {error}.") from error


class _Wildcards:
    def __init__(self, globs: list[str]) -> None:
        # Unlike `re`, it can give up. Both are slow to load.
        import regex
        from wcmatch import glob

        flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
        translated, _ = glob.translate(globs, flags=flags, limit=0)
        self._compiled = [regex.compile(each, cache_pattern=False) for each in translated]
        self._left_s = _CPU_TO_START_WITH_S

    def match(self, path: str) -> bool:
        for each in self._compiled:
            started_s = time.thread_time()
            try:
                if self._left_s <= 0:
                    raise TimeoutError
                # To let other threads run would cost more than the match.
                if each.match(path, timeout=_CPU_TO_START_WITH_S, concurrent=False):
                    return True
            except TimeoutError:
                raise ConfigError(
                    "The config's globs take too long to match. Use fewer stars in each."
                ) from None
            finally:
                self._left_s += _CPU_FOR_EACH_TRY_S - (time.thread_time() - started_s)
        return False


def covers_repository(patterns: Iterable[str], full_name: str) -> bool:
    """GitHub's names ignore letter case."""
    return any(fnmatchcase(full_name.lower(), each.lower()) for each in patterns)


def shared_folders(paths: Iterable[str]) -> list[str]:
    """The folders that all of these are in, from the outside in."""
    levels = zip(*(path.split("/")[:-1] for path in paths), strict=False)
    return [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]
