"""Which of a repository's files may be programs in the language that it compiles."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from phasewatch_cli.local.init.reading.files import CODE_SUFFIXES, is_plain
from phasewatch_cli.local.init.reading.names import abbreviates

_SAMPLE_FOLDER = re.compile(
    r"(?:^|[/_.-])(?:bench(?:mark)?|perf|example|sample|demo|test(?:suite|data|case)?|fixture|spec"
    r"|corpus|program)s?\d*(?:[_.-][^/]*)?/",
    re.IGNORECASE,
)
_OTHER_FOLDER = re.compile(
    r"(?:^|/)(?:\.git\w+|docs?|documentation|node_modules|vendor|third.?party|external|fuzz\w*)/",
    re.IGNORECASE,
)
_NOT_PROGRAMS = frozenset(
    """. .md .markdown .rst .adoc .dd .ddoc .tex .texi .html .pdf .png .jpg .jpeg .gif .svg .ico .1
    .json .toml .yml .yaml .xml .ini .cfg .csv .lock .sum .mod .cmake .mk .am .ac .bat .cmd .ps1
    .out .output .expected .expect .exp .golden .gold .ref .snap .stdout .stderr .err .log .ok .diff
    .patch .bin .o .a .so .gz .xz .zip .jar .h .hpp .map .ttf .woff .woff2""".split()  # noqa: SIM905
)
# These are mostly notes and test drivers, but some languages do use them.
_UNLIKELY = (".txt", ".sh", ".in", ".pl", ".css")
_MAX_BYTES = 8 << 20


def is_aside(path: str) -> bool:
    """Whether it is a test, an example, documentation or vendored code."""
    return bool(_SAMPLE_FOLDER.search(path) or _OTHER_FOLDER.search(path))


def is_own_code(path: str) -> bool:
    return path.endswith(CODE_SUFFIXES) and not is_aside(path)


def sample_groups(sizes: Mapping[str, int], names: Sequence[str]) -> list[list[str]]:
    """The files of each ending, the largest first. The likeliest ending comes first."""
    samples: dict[str, list[str]] = defaultdict(list)
    others: dict[str, list[str]] = defaultdict(list)
    for path in sorted(sizes, key=lambda path: (-sizes[path], path)):
        suffix = PurePosixPath(path).suffix or "."
        is_program = suffix.lower() not in _NOT_PROGRAMS and not path.endswith("CMakeLists.txt")
        if is_program and 0 < sizes[path] <= _MAX_BYTES and is_plain(path):
            (samples if _SAMPLE_FOLDER.search(path) else others)[suffix].append(path)

    def rank(group: list[str]) -> tuple[bool, ...]:
        suffix = PurePosixPath(group[0]).suffix
        is_namesake = any(abbreviates(suffix, name) or name.endswith(suffix[1:]) for name in names)
        is_own_language = suffix in CODE_SUFFIXES and suffix in others
        # A compiler's own sources change with most commits, and would break its history.
        is_source = not _SAMPLE_FOLDER.search(group[0])
        return is_source, suffix in _UNLIKELY, len(group) < 3, not is_namesake, is_own_language

    return sorted([*samples.values(), *others.values()], key=lambda g: (*rank(g), -len(g)))
