"""Opens the files that a command is given, and refuses one that is too large before reading it."""

import os
import re
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from phasewatch.core.errors import InputError
from phasewatch.core.text import size_text
from phasewatch.report.text_safety import printable

_CHUNK_BYTES = 1 << 20
# How files of gzip, zip, zstd, xz and bzip2 start.
_COMPRESSED = re.compile(rb"\x1f\x8b|PK\x03\x04|\x28\xb5\x2f\xfd|\xfd7zXZ|BZh[1-9]1AY")


@contextmanager
def open_seekable(path: Path, max_piped_bytes: int) -> Iterator[BinaryIO]:
    """A pipe tells no size, so it is first copied to a temporary file."""
    name = printable(str(path))
    try:
        with ExitStack() as stack:
            file: BinaryIO = stack.enter_context(path.open("rb"))
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
                while file.write(pipe.read(_CHUNK_BYTES)):
                    _require_within(file.tell(), max_piped_bytes, name)
                file.seek(0)
            if _COMPRESSED.match(file.read(8)):
                raise InputError(f"{name} is compressed. Unpack it first.")
            file.seek(0)
            yield file
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from error


def read_whole(file: BinaryIO, path: Path, max_bytes: int) -> bytes:
    _require_within(file.seek(0, os.SEEK_END), max_bytes, printable(str(path)))
    file.seek(0)
    return file.read()


def _require_within(size_bytes: int, max_bytes: int, name: str) -> None:
    if size_bytes > max_bytes:
        raise InputError(f"{name} is larger than the limit of {size_text(max_bytes)}.")
