"""Limits on globs and regular expressions, where a few characters can stand for hours of work."""

import math
import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from phasewatch.core.errors import MeasurementError

if TYPE_CHECKING:
    import regex

MAX_PATTERN_LENGTH = 2000
_MAX_BRACES, _MAX_BRACE_DEPTH = 16, 4
# These three are for all of a config's patterns together.
_MAX_PATTERNS = 2000
_MAX_WRITTEN_CHARACTERS = 50_000
_MAX_SPELLED_OUT_CHARACTERS = 1_000_000

_WILDCARD = re.compile(r"[*?[\\]")
# The least count of a repeat. In verbose mode, spaces and comments may lie among its digits.
_REPEAT = re.compile(r"\{(?=((?:[0-9\s]|#.*)*+))")


@dataclass
class PatternBudget:
    """What one config's patterns have used. Its methods raise ValueError past a limit."""

    patterns: int = 0
    written_characters: int = 0
    spelled_out_characters: int = 0
    # A pattern that many workloads repeat counts once.
    _globs: dict[str, list[str]] = field(default_factory=dict)
    _regexes: set[str] = field(default_factory=set)

    def spell_out(self, glob: str) -> list[str]:
        """The globs that its braces stand for."""
        if glob not in self._globs:
            self._globs[glob] = self._expand_braces(glob) if "{" in glob else [glob]
            for each in filter(has_wildcard, self._globs[glob]):
                self._count(each)
        return self._globs[glob]

    def admit_regex(self, pattern: str) -> None:
        if pattern in self._regexes:
            return
        self._regexes.add(pattern)
        self._count(pattern)
        # The library writes repeats out. This takes each to be inside all the others.
        counts = (re.sub(r"#.*|\s", "", each) for each in _REPEAT.findall(pattern))
        self.spelled_out_characters += len(pattern) * math.prod(
            max(1, int(each or 1)) for each in counts
        )
        if self.spelled_out_characters > _MAX_SPELLED_OUT_CHARACTERS:
            raise ValueError("its counts in braces are too large. Use + or * in their place")

    def _expand_braces(self, glob: str) -> list[str]:
        import bracex

        self._count(glob)
        braces = re.sub(r"\\.|[^{}]", "", glob, flags=re.DOTALL)
        depths = accumulate(braces, lambda at, b: at + 1 if b == "{" else max(0, at - 1), initial=0)
        if braces.count("{") > _MAX_BRACES or max(depths) > _MAX_BRACE_DEPTH:
            raise ValueError(
                f"a glob can have at most {_MAX_BRACES} pairs of braces, {_MAX_BRACE_DEPTH} deep"
            )
        room = (_MAX_SPELLED_OUT_CHARACTERS - self.spelled_out_characters) // len(glob)
        try:
            globs = bracex.expand(glob, keep_escapes=True, limit=max(1, room))
        except bracex.ExpansionLimitException:
            raise ValueError(
                "its braces stand for too many paths. Use * or ? in their place"
            ) from None
        except RecursionError:
            raise ValueError("it is too long for a glob with braces") from None
        self.spelled_out_characters += len(glob) * len(globs)
        return globs

    def _count(self, pattern: str) -> None:
        if len(pattern) > MAX_PATTERN_LENGTH:
            raise ValueError(f"a pattern can have at most {MAX_PATTERN_LENGTH:,} characters")
        self.patterns += 1
        self.written_characters += len(pattern)
        if self.patterns > _MAX_PATTERNS or self.written_characters > _MAX_WRITTEN_CHARACTERS:
            raise ValueError(
                f"a config can have at most {_MAX_PATTERNS:,} different patterns, with "
                f"{_MAX_WRITTEN_CHARACTERS:,} characters in all. Use fewer and wider ones"
            )


def has_wildcard(glob: str) -> bool:
    return bool(_WILDCARD.search(glob))


@lru_cache(maxsize=64)
def compile_regex(pattern: str, flags: int = 0) -> "regex.Pattern[str]":
    """Unlike those of `re`, its searches can give up. Raises ValueError."""
    # Few configs have one, and the library is slow to load.
    import regex

    PatternBudget().admit_regex(pattern)
    try:
        return regex.compile(pattern, flags, cache_pattern=False)
    # It lets some of its own faults through, for a mix of flags such as (?V0)(?V1).
    except (regex.error, RecursionError, KeyError) as error:
        raise ValueError(f"not a regular expression: {error}") from error


def search(
    pattern: str, text: str, timeout_s: float, flags: int = 0, *, at_start: bool = False
) -> "regex.Match[str] | None":
    compiled = compile_regex(pattern, flags)
    try:
        return (compiled.match if at_start else compiled.search)(text, timeout=timeout_s)
    except TimeoutError:
        raise MeasurementError(
            f"A search with `{pattern}` took more than {timeout_s:g} s. Make the pattern "
            "simpler: repeat no group that itself repeats."
        ) from None
