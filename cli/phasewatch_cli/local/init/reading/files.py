"""Reads and writes the files of an untrusted repository."""

import os
import re
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

from phasewatch.core.errors import InputError, MeasurementError
from phasewatch.core.text import decode_leniently
from phasewatch_workers.measure.files.trees import MAX_TREE_BYTES, list_tree
from phasewatch_workers.measure.files.untrusted import open_untrusted

# What compilers are written in.
CODE_SUFFIXES = (
    *(".c", ".cc", ".cpp", ".cxx", ".d", ".go", ".rs", ".zig", ".ml", ".hs", ".swift"),
    *(".java", ".kt", ".scala", ".py", ".js", ".mjs", ".cjs", ".ts"),
)
_MAX_TEXT_BYTES = 1 << 18
_MAX_PATH_LENGTH = 180


def is_plain(path: str) -> bool:
    """Whether a path needs no escaping in a glob, in a command or beside a placeholder."""
    parts = path.split("/")
    return len(path) <= _MAX_PATH_LENGTH and all(
        re.fullmatch(r"[\w.+@]([\w .+@-]*[\w.+@-])?", part) and part != ".." for part in parts
    )


def start_of(root: Path, path: str, limit_bytes: int) -> bytes:
    """A file's first bytes. Empty for anything but a plain file under `root`."""
    with suppress(MeasurementError, OSError), open_untrusted(root, path, MAX_TREE_BYTES) as file:
        return file.read(limit_bytes)
    return b""


def text_of(root: Path, path: str) -> str:
    return decode_leniently(start_of(root, path, _MAX_TEXT_BYTES)).replace("\r\n", "\n")


def sizes_in(tree: Path) -> dict[str, int]:
    """The size of each plain file, by its path."""
    return {path: each.st_size for path, each in list_tree(tree).items() if S_ISREG(each.st_mode)}


def write_within(root: Path, relative: str, text: str) -> None:
    """Never writes through a link, which could point at any file of the user's."""
    path = root / relative
    if Path(os.path.realpath(path.parent)) != path.parent:
        raise InputError(f"Cannot write {path}: its folder is a link.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
