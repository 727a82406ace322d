"""Reading files that a pull request's code left behind."""

import errno
import os
import stat
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from phasewatch.core.errors import MeasurementError


def locate_untrusted(root: Path, relative: str | PurePosixPath) -> Path:
    """Follow symlinks, but only while they stay under `root`.

    The process tree that wrote there has ended, so nothing can swap a link after the check.
    """
    path = Path(os.path.realpath(root / relative))
    if not path.is_relative_to(os.path.realpath(root)):
        raise MeasurementError(f"{relative} leads outside its folder. Make it a plain file.")
    return path


def open_untrusted(root: Path, relative: str | PurePosixPath, limit_bytes: int) -> BinaryIO:
    """Open a plain file under `root`, refusing links that leave it, pipes and huge files."""
    path = locate_untrusted(root, relative)
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        cause = "does not exist" if error.errno == errno.ENOENT else "cannot be read"
        raise MeasurementError(f"{relative} {cause}.") from error
    status = os.fstat(descriptor)
    if stat.S_ISREG(status.st_mode) and status.st_size <= limit_bytes:
        return os.fdopen(descriptor, "rb")
    os.close(descriptor)
    if not stat.S_ISREG(status.st_mode):
        raise MeasurementError(f"{relative} is not a plain file.")
    raise MeasurementError(f"{relative} is larger than the limit of {limit_bytes:,} bytes.")
