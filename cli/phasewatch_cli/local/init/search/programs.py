"""Finds the programs in a built tree, and ranks them by how much they look like the compiler."""

import json
import os
import re
import stat
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from phasewatch.frozen import frozen
from phasewatch_cli.local.init.reading.files import is_plain, start_of, text_of
from phasewatch_cli.local.init.reading.names import likeness
from phasewatch_cli.local.init.reading.samples import is_aside
from phasewatch_workers.measure.files.trees import follow_links, list_tree

# What build systems make for their own use, and libraries.
_BY_PRODUCT = re.compile(
    r"(?:^|/)(?:CMakeFiles|meson-private|autom4te\.cache|\.?zig-cache|\.dub|dist-newstyle|\.ppx"
    r"|site-packages|node_modules|target/dependency|release/(?:build|deps))/"
    r"|(?:^|/)(?:setup\.py|conftest|config\.\w+|libtool|pip[\d.]*|python[\d.]*|gradlew|gradle-wrapper\.jar)$"
    r"|\.(?:so[\d.]*|cmxs|node|o|bc|la|bat)$"
)
_TEST_PROGRAM = re.compile(r"test|bench|fuzz|example")
_MAX_MANIFEST_BYTES = 1 << 16
_CLASS = re.compile(r"((?:.*/)?classes(?:/\w+/main)?|out|bin|build)/([\w/]+)\.class")
_RESOURCES = ("src/main/resources", "resources")
_MAIN_METHOD = (b"\0\4main", b"([Ljava/lang/String;)V")
_JAR_FOLDER = re.compile(r"((?:.*/)?(?:libs?|target/dependency))/[^/]+\.jar")
_READS_ARGUMENTS = re.compile(r"__name__ *== *.__main__|(?:sys|process)\.argv")
_SCRIPTS, _MAX_SCRIPT_DEPTH, _MAX_CLASS_BYTES = (".py", ".js", ".mjs", ".cjs"), 2, 1 << 20
_OWN_PYTHON = ".venv/bin/python"


@frozen
class Program:
    # In the built tree. None for an installed program that is given the tree's files.
    path: str | None
    # What starts it.
    words: tuple[str, ...] = ("{compiler}",)
    is_native: bool = False


def find_programs(
    tree: Path,
    mounted_at: str,
    committed: Collection[str],
    names: Sequence[str],
    usual: str,
    *,
    is_scripted: bool = False,
) -> list[Program]:
    """`usual` is where this build system would put the program that its manifest names.

    Where the compiler `is_scripted`, any script that reads its arguments may be it.
    """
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
            # A virtual environment also has the commands of the dependencies.
            is_own = like > 1 or path == usual or not path.startswith(".venv/")
            is_for_tests = bool(_TEST_PROGRAM.search(PurePosixPath(path).name)) and like < 6
            rank = (
                not is_for_tests,
                like,
                is_own,
                path == usual,
                path in declared,
                program.is_native,
            )
            found = (*rank, -path.count("/"), status.st_size), program
            ranked[way[-1]] = max(ranked.get(way[-1], found), found, key=lambda each: each[0])
    scripts = _entry_scripts(tree, entries) if is_scripted else ()
    for name, program in (*_main_classes(tree, entries), *scripts):
        path, is_main = program.path or "", name.lower() in ("main", "cli", "index")
        rank = (
            not _TEST_PROGRAM.search(name.lower()),
            likeness(name, names),
            False,
            is_main,
            False,
            False,
        )
        found = (*rank, -path.count("/"), entries[path].st_size), program
        known_rank, known = ranked.setdefault(path, found)
        # Started by itself, it would miss its package or its dependencies.
        if known.words[0] == "python3" or (path.endswith(".py") and _OWN_PYTHON in entries):
            ranked[path] = known_rank, program
    return [each[1] for each in sorted(ranked.values(), key=lambda each: each[0], reverse=True)]


def _main_classes(tree: Path, paths: Collection[str]) -> Iterator[tuple[str, Program]]:
    """Java's programs, where the build makes no jar that starts by itself. Each with its name."""
    jars = {found[1] for path in paths if (found := _JAR_FOLDER.fullmatch(path)) and is_plain(path)}
    for found in filter(None, map(_CLASS.fullmatch, filter(is_plain, paths))):
        code = start_of(tree, found[0], _MAX_CLASS_BYTES)
        if all(each in code for each in _MAIN_METHOD) and not is_aside(f"{found[1]}/"):
            folders = [
                found[1],
                *(f"{each}/*" for each in sorted(jars) if not is_aside(f"{each}/")),
            ]
            folders += [each for each in _RESOURCES if each in paths]
            search = ":".join(f"{{src}}/{each}" for each in folders)
            words = "java", "-cp", search, found[2].replace("/", ".")
            yield PurePosixPath(found[2]).name, Program(found[0], words)


def _entry_scripts(tree: Path, paths: Collection[str]) -> Iterator[tuple[str, Program]]:
    """Those that nothing installs as a command. Each with its name."""
    python = f"{{src}}/{_OWN_PYTHON}" if _OWN_PYTHON in paths else "python3"
    for path in paths:
        is_near = path.endswith(_SCRIPTS) and path.count("/") <= _MAX_SCRIPT_DEPTH
        if (
            not (is_near and is_plain(path))
            or _BY_PRODUCT.search(path)
            or is_aside(path)
            or path.startswith(".")
        ):
            continue
        file = PurePosixPath(path)
        is_package = file.name == "__main__.py" and file.parent.name
        if not (is_package or _READS_ARGUMENTS.search(text_of(tree, path))):
            continue
        if file.suffix != ".py":
            yield file.stem, Program(path, ("node", "{compiler}"))
        elif is_package or str(file.with_name("__init__.py")) in paths:
            search = f"PYTHONPATH={{src}}/{file.parent.parent}".removesuffix("/.")
            module = file.parent.name if is_package else f"{file.parent.name}.{file.stem}"
            yield module.rpartition(".")[2], Program(path, ("env", search, python, "-m", module))
        else:
            yield file.stem, Program(path, (python, "{compiler}"))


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
