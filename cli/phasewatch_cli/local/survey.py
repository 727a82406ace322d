"""Guesses from a repository's files how its compiler is built, and what to run it on."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from phasewatch.resources import table_beside
from phasewatch_workers.measure.git.repository import Repository


@dataclass(frozen=True)
class BuildSystem:
    marker: str
    run: str
    # Finds the program's name in the marker file.
    name_pattern: str
    compiler: str
    fetch: str | None = None


_BUILD_SYSTEMS = [
    BuildSystem(marker, **table)
    for marker, table in table_beside(__file__, "build_systems.toml").items()
]
_UNKNOWN = BuildSystem("", "./build.sh", "", "build/%s")
# Compilers' sources are mostly named after their phases, and so are the functions in them.
_PHASE_WORDS = ("lex", "parse", "resolve", "check", "sema", "lower", "optimi", "codegen", "emit")
_PATTERN_BY_LANGUAGE = {".c": "%s*", ".go": "*.%s*"}
_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".d", ".go", ".rs", ".zig")
_WORKLOAD_FOLDERS = ("bench", "perf", "example", "sample", "test")
_NOT_INPUTS = (".md", ".txt", ".json", ".sh", ".out", ".expected", ".toml", ".yml", "")


@dataclass(frozen=True)
class Survey:
    build: BuildSystem
    compiler: str
    phases: dict[str, str]
    input: PurePosixPath

    @property
    def command(self) -> str:
        return f"{{compiler}} {{inputs}}/{shlex.quote(str(self.input))}"


def survey(repository: Repository, root: Path) -> Survey:
    options = ("-z", "--cached", "--others", "--exclude-standard")
    listing = repository.git("-C", str(root), f"--work-tree={root}", "ls-files", *options)
    paths = [
        PurePosixPath(path) for path in listing.split("\0") if re.fullmatch(r"[\w ./+-]+", path)
    ]
    build = next((each for each in _BUILD_SYSTEMS if (root / each.marker).is_file()), _UNKNOWN)
    text = (root / build.marker).read_text(errors="replace") if build.marker else ""
    name = re.search(build.name_pattern, text, re.MULTILINE) if text else None
    return Survey(
        build=build,
        compiler=build.compiler % (name[1] if name else "compiler"),
        phases=_phases(paths),
        input=_largest_input(root, paths),
    )


def _phases(paths: Sequence[PurePosixPath]) -> dict[str, str]:
    sources = [path for path in paths if path.suffix in _SOURCE_SUFFIXES and not _is_input(path)]
    phases = {}
    for word in _PHASE_WORDS:
        if source := next((path for path in sources if path.stem.lower().startswith(word)), None):
            phases[source.stem.lower()] = _PATTERN_BY_LANGUAGE.get(source.suffix, "*%s*") % word
    return phases


def _is_input(path: PurePosixPath, folders: Sequence[str] = _WORKLOAD_FOLDERS) -> bool:
    return any(part.lower().startswith(tuple(folders)) for part in path.parts[:-1])


def _largest_input(root: Path, paths: Sequence[PurePosixPath]) -> PurePosixPath:
    usable = [path for path in paths if path.suffix not in _NOT_INPUTS]
    for folder in _WORKLOAD_FOLDERS:
        if files := [
            path for path in usable if _is_input(path, [folder]) and (root / path).is_file()
        ]:
            return max(files, key=lambda path: (root / path).stat().st_size)
    return PurePosixPath("bench/a-large-input")
