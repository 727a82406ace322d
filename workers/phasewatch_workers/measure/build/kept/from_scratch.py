"""When a build system cannot be trusted to bring a kept tree up to date.

Each reason ends the sentence "Building ... from scratch, since ...".
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from phasewatch_workers.measure.build.kept.state import Files, TreeState
from phasewatch_workers.measure.files.trees import walk

_LINK_MODE = "120000"
# make does not rebuild for new rules, and CMake and Meson keep an option's old default.
_RULES = (
    "*makefile* *.mk *.mak *.am *.ac configure* cmakelists.txt *.cmake cmakepresets.json "
    "meson.build meson.options meson_options.txt *.sh build.d build.py build.xml sconstruct"
)
_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*(?:include|import)[ \t]*["<](?:[^">\n]*/)?([^">\n]+)', re.M)
_HEADER_LISTS = (".d", ".Po", ".Plo", ".ninja_deps")


def reason_beforehand(state: TreeState, files: Files, command: str) -> str | None:
    if state.rewritten:
        return f"the build rewrites `{state.rewritten}`"
    for path in state.changes_to(files):
        before, after = state.files.get(path, ""), files.get(path, "")
        is_link = before.startswith(_LINK_MODE) or after.startswith(_LINK_MODE)
        if (is_link and before) or PurePosixPath(path).name == ".gitattributes":
            return f"`{path}` changed"
        if before and state.may_have_read(path) and not after:
            return f"`{path}` is gone, and what was made from it may not be"
        if before and state.may_have_read(path) and _holds_rules(path, command):
            return f"`{path}` changed, which says how to build"
    return None


def reason_afterwards(state: TreeState, read_now: Collection[str], command: str) -> str | None:
    """A reason that shows in what the build has read. `state.read` has what earlier ones read."""
    if not state.read:
        return None
    kinds_read = {_kind(path) for path in state.read} if state.added else set()
    for path in sorted(state.edited | state.added):
        is_expected = _kind(path) in kinds_read if path in state.added else path in state.read
        if is_expected and path not in read_now:
            return f"the build did not look at `{path}`"
        if path in state.added and path in read_now and _holds_rules(path, command):
            return f"`{path}` is new, and says how to build"
    return None


def is_about(log: str, paths: Iterable[str]) -> bool:
    """Whether a failed build names one of the files, or what it makes of one."""
    stems = {PurePosixPath(path).stem for path in paths}
    return not stems.isdisjoint(re.findall(r"([\w+-]+)\.\w", log))


def lists_headers(root: Path, files: Files) -> bool:
    """Whether the build notes which headers each object was made from."""
    return any(path.endswith(_HEADER_LISTS) and path not in files for path, _ in walk(root))


def includers(root: Path, among: Iterable[str], changed: Iterable[str]) -> set[str]:
    """The files that include a changed one, however indirectly. Many Makefiles do not know them."""
    including = defaultdict(list)
    for path in among:
        with suppress(OSError):
            for name in _INCLUDE.findall((root / path).read_bytes()):
                including[name.decode(errors="surrogateescape")].append(path)
    found, pending = set[str](), list(changed)
    while pending:
        more = including.pop(PurePosixPath(pending.pop()).name, [])
        found.update(more)
        pending += more
    return found


def _holds_rules(path: str, command: str) -> bool:
    name = PurePosixPath(path).name
    is_run = re.search(
        rf"(?:\b(?:python3?|perl|ruby|node|bash|sh|-f) +|\./){re.escape(path)}\b", command
    )
    return bool(is_run) or any(fnmatchcase(name.lower(), glob) for glob in _RULES.split())


def _kind(path: str) -> tuple[str, str]:
    """Its folder and ending. A build that reads one such file may take them all, by a glob."""
    place = PurePosixPath(path)
    return str(place.parent), place.suffix or place.name
