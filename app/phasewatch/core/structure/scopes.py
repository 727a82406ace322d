"""The folder, file or class that each function of a compiler is in, and the glob for it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from phasewatch.core.call_analysis.names import plain_name
from phasewatch.core.config.globs import shared_folders
from phasewatch.core.structure.forest import RanFunction
from phasewatch.frozen import frozen

# Such a file goes by its folder.
_NAMELESS = re.compile(r"mod|index|__init__|__main__|package")
_DEPENDENCY = re.compile(
    r"/(node_modules|(site|dist)-packages|vendor|third[_-]?party|_?deps|registry/src|pkg/mod)/"
)
_INSTALLED = re.compile(r"/(usr/)?(bin|lib|lib64|libexec)/")
_OWNER = re.compile(r"(?:(?:\w+|\(anonymous namespace\))(?:::|\.))+")
_PART = re.compile(r"(\w+)(?:::|\.)")


@frozen
class Scope:
    name: str
    glob: str
    # A glob must come before those of the scopes around it.
    depth: int


@frozen
class Address:
    """From the outside in. The module is a file, or a class where files are unknown."""

    folders: tuple[Scope, ...]
    module: Scope | None
    class_in_file: Scope | None = None


def addresses(functions: Collection[RanFunction]) -> dict[str, Address]:
    """Of the compiler's own functions. A package that it uses is none of its modules."""
    own = _own(functions)
    sources = {each.source for each in own if each.source}
    # An installed compiler is itself among the packages.
    if len(written := {each for each in sources if not _DEPENDENCY.search(each)}) > 1:
        sources = written
    files = _Files({each.source for each in functions if each.source}, sources)
    # V8 tells the class of only some methods, and C++ in the style of C has few classes.
    named = {each.bare: _address_in_name(each) for each in own if not each.source}
    if 2 * sum(bool(each.module or each.folders) for each in named.values()) < len(named):
        named = dict.fromkeys(named, Address((), None))
    return named | {each.bare: files.address_of(each) for each in own if each.source in sources}


def _own(functions: Collection[RanFunction]) -> list[RanFunction]:
    # A runtime that is linked in has some functions whose names do not tell.
    votes = Counter[str]()
    for each in functions:
        if folder := _folder_of_c(each):
            votes[folder] += 1 if each.is_library else -1
    own = [each for each in functions if not each.is_library and votes[_folder_of_c(each)] <= 0]
    # Nor are the assembler and the linker that it starts its own.
    return [each for each in own if not _INSTALLED.match(each.file)] or own


def _folder_of_c(function: RanFunction) -> str:
    return function.source.rpartition("/")[0] if function.source.endswith(".c") else ""


class _Files:
    def __init__(self, ran: Collection[str], own: Collection[str]) -> None:
        self._root = len(shared_folders(own))
        self._places: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for path in ran:
            parts = tuple(path.split("/"))
            for end, part in enumerate(parts, 1):
                self._places[part].add(parts[:end])

    def address_of(self, function: RanFunction) -> Address:
        parts = tuple(function.source.split("/"))
        folders = tuple(
            Scope(parts[end - 1], f"{self._glob(parts[:end])}/*:*", end)
            for end in range(self._root + 1, len(parts))
            if parts[end - 1].strip(".")
        )
        stem, file = parts[-1].partition(".")[0], self._glob(parts)
        is_nameless = _NAMELESS.fullmatch(stem) and folders
        module = Scope(folders[-1].name if is_nameless else stem, f"{file}:*", len(parts))
        owners = _owners(function.own_name)
        inner = next(
            (Scope(n, f"{file}:{g}", len(parts) + 1) for n, g in owners if _is_type(n)), None
        )
        return Address(folders, module, inner)

    def _glob(self, parts: tuple[str, ...]) -> str:
        """The shortest end of the path that no other has."""
        others = self._places[parts[-1]] - {parts}
        sizes = range(1, len(parts))
        size = next((n for n in sizes if all(each[-n:] != parts[-n:] for each in others)), None)
        return "/".join(("*", *parts[-size:]) if size else parts)


def _address_in_name(function: RanFunction) -> Address:
    # Java's bare names lack the package.
    is_longer = function.full.endswith(f".{function.own_name}")
    name, folders = function.full if is_longer else function.own_name, list[Scope]()
    for depth, (owner, glob) in enumerate(_owners(name), 1):
        if _is_type(owner):
            return Address(tuple(folders), Scope(owner, glob, depth))
        folders.append(Scope(owner, glob, depth))
    return Address(tuple(folders), None)


def _owners(name: str) -> Iterator[tuple[str, str]]:
    """The namespaces and classes around a function, each with its glob."""
    if owner := _OWNER.match(plain_name(name)):
        yield from ((part[1], f"{owner[0][: part.end()]}*") for part in _PART.finditer(owner[0]))


def _is_type(name: str) -> bool:
    return name.lstrip("_")[:1].isupper()
