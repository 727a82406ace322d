"""Which of a repository's files may be programs in the language that it compiles."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from phasewatch_cli.local.init.reading.files import CODE_SUFFIXES, is_plain
from phasewatch_cli.local.init.reading.names import abbreviates

_FOLDER = r"(?:^|[/_.-])(?:%s)s?\d*(?:[_.-][^/]*)?/"
_BENCHMARKS = r"(?:micro)?bench[a-z]*|perf(?:ormance)?|shootout"
_EXAMPLES = r"example|sample|demo|program"
_TESTS = r"test(?:e|ing|suite|data|case|file)?|regression|fixture|spec|corpus"
_BENCHMARK_FOLDER = re.compile(_FOLDER % _BENCHMARKS, re.IGNORECASE)
_EXAMPLE_FOLDER = re.compile(_FOLDER % _EXAMPLES, re.IGNORECASE)
_SAMPLE_FOLDER = re.compile(_FOLDER % f"{_BENCHMARKS}|{_EXAMPLES}|{_TESTS}", re.IGNORECASE)
# Below it, a folder such as `com/example` is a package.
_PACKAGES = re.compile(r"(?<=src/main/)(?:java|kotlin|scala)/.*")
_OTHER_FOLDER = re.compile(
    r"(?:^|/)(?:\.git\w+|docs?|documentation|node_modules|vendor|third.?party|external|fuzz\w*)/",
    re.IGNORECASE,
)
_FUZZER_FOLDER = re.compile(r"(?:^|/)fuzz[\w-]*/", re.IGNORECASE)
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
    path = _PACKAGES.sub("", path)
    return bool(_SAMPLE_FOLDER.search(path) or _OTHER_FOLDER.search(path))


def is_benchmark(path: str) -> bool:
    return bool(_BENCHMARK_FOLDER.search(path))


def is_example(path: str) -> bool:
    return bool(_EXAMPLE_FOLDER.search(path))


def samples_like(file: str, sizes: Mapping[str, int]) -> list[str]:
    """The files in the same language, the largest first, without the compiler's own sources."""
    suffix = PurePosixPath(file).suffix
    alike = (path for path in sizes if PurePosixPath(path).suffix == suffix)
    usable = (path for path in alike if _is_usable(path, sizes[path]) and not is_own_code(path))
    return sorted(usable, key=lambda path: (-sizes[path], path))


def _is_usable(path: str, size_bytes: int) -> bool:
    # What a fuzzer found reaches rare code, but is like no program that people write.
    return 0 < size_bytes <= _MAX_BYTES and is_plain(path) and not _FUZZER_FOLDER.search(path)


def is_own_code(path: str) -> bool:
    return path.endswith(CODE_SUFFIXES) and not is_aside(path)


def sample_groups(sizes: Mapping[str, int], names: Sequence[str]) -> list[list[str]]:
    """The files of each ending, the largest first. The likeliest ending comes first."""
    samples: dict[str, list[str]] = defaultdict(list)
    others: dict[str, list[str]] = defaultdict(list)
    for path in sorted(sizes, key=lambda path: (-sizes[path], path)):
        suffix = PurePosixPath(path).suffix or "."
        is_program = suffix.lower() not in _NOT_PROGRAMS and not path.endswith("CMakeLists.txt")
        if is_program and _is_usable(path, sizes[path]):
            (samples if _SAMPLE_FOLDER.search(path) else others)[suffix].append(path)

    def rank(group: list[str]) -> tuple[bool, ...]:
        suffix = PurePosixPath(group[0]).suffix
        is_namesake = any(abbreviates(suffix, name) or name.endswith(suffix[1:]) for name in names)
        is_own_language = suffix in CODE_SUFFIXES and suffix in others
        # A compiler's own sources change with most commits, and would break its history.
        is_source = not _SAMPLE_FOLDER.search(group[0])
        return is_source, suffix in _UNLIKELY, len(group) < 3, not is_namesake, is_own_language

    return sorted([*samples.values(), *others.values()], key=lambda g: (*rank(g), -len(g)))
