"""Finds the programs in a built tree, and ranks them by how much they look like the compiler."""

import json
import os
import re
import stat
import zipfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from phasewatch_cli.local.init.reading.files import is_plain, start_of, text_of
from phasewatch_cli.local.init.reading.names import likeness
from phasewatch_cli.local.init.reading.samples import is_aside
from phasewatch_workers.measure.files.trees import follow_links, list_tree

# What build systems make for their own use, and libraries.
_BY_PRODUCT = re.compile(
    r"(?:^|/)(?:CMakeFiles|meson-private|autom4te\.cache|\.?zig-cache|\.dub|dist-newstyle|\.ppx"
    r"|site-packages|release/(?:build|deps))/"
    r"|(?:^|/)(?:conftest|config\.\w+|libtool|pip[\d.]*|python[\d.]*|gradlew|gradle-wrapper\.jar)$"
    r"|\.(?:so[\d.]*|cmxs|node|o|bc|la|bat)$"
)
_TEST_PROGRAM = re.compile(r"test|bench|fuzz|example")
_MAX_MANIFEST_BYTES = 1 << 16


@dataclass(frozen=True)
class Program:
    # In the built tree. None for an installed program that is given the tree's files.
    path: str | None
    # What starts it.
    words: tuple[str, ...] = ("{compiler}",)
    is_native: bool = False


def find_programs(
    tree: Path, mounted_at: str, committed: Collection[str], names: Sequence[str], usual: str
) -> list[Program]:
    """`usual` is where this build system would put the program that its manifest names."""
    entries, declared = list_tree(tree), _package_programs(tree)
    ranked: dict[str, tuple[tuple[int, ...], Program]] = {}
    for path in entries:
        if not is_plain(path) or _BY_PRODUCT.search(path) or is_aside(path):
            continue
        way = (
            follow_links(tree, mounted_at, path) if stat.S_ISLNK(entries[path].st_mode) else [path]
        )
        if not (way and (status := entries.get(way[-1])) and stat.S_ISREG(status.st_mode)):
            continue
        program = _program(tree, path, way[-1], bool(status.st_mode & stat.S_IXUSR), declared)
        like = likeness(declared.get(path, path), names)
        is_offered = path in declared or PurePosixPath(path).parent.name == "bin"
        # A repository is full of scripts, and a build leaves some too.
        if program and (
            is_offered or like > 5 or (path not in committed and not _is_script(program))
        ):
            is_for_tests = bool(_TEST_PROGRAM.search(PurePosixPath(path).name)) and like < 6
            rank = (not is_for_tests, like, path == usual, path in declared, program.is_native)
            found = (*rank, -path.count("/"), status.st_size), program
            ranked[way[-1]] = max(ranked.get(way[-1], found), found, key=lambda each: each[0])
    return [each[1] for each in sorted(ranked.values(), key=lambda each: each[0], reverse=True)]


def _is_script(program: Program) -> bool:
    return not program.is_native and program.words[0] != "java"


def _program(
    tree: Path, path: str, file: str, is_executable: bool, declared: Collection[str]
) -> Program | None:
    if path.endswith(".jar"):
        return Program(path, ("java", "-jar", "{compiler}")) if _has_main(tree / file) else None
    start = start_of(tree, file, 4) if is_executable else b""
    if start == b"\x7fELF" or start.startswith(b"#!"):
        return Program(path, is_native=start == b"\x7fELF")
    if path in declared:
        return Program(path, ("node", "{compiler}"))
    return Program(path, ("python3", "{compiler}")) if path.endswith(".py") else None


def _has_main(jar: Path) -> bool:
    # A crafted archive can make the reader raise nearly anything.
    with suppress(Exception), zipfile.ZipFile(jar) as files:
        return b"Main-Class:" in files.open("META-INF/MANIFEST.MF").read(_MAX_MANIFEST_BYTES)
    return False


def _package_programs(tree: Path) -> dict[str, str]:
    """The commands that a package.json installs, by their files."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        package = json.loads(text_of(tree, "package.json"))
        files = package["bin"]
        files = {str(package["name"]): files} if isinstance(files, str) else files
        return {os.path.normpath(file): name for name, file in files.items()}
    return {}
