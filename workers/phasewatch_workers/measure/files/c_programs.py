"""Compiles one of our small C files on first use."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from phasewatch_workers.measure.files.locks import locked
from phasewatch_workers.measure.files.seals import digest_if_whole, seal
from phasewatch_workers.measure.files.trees import digest_file, digest_tree


def compiled(source: Path, cache_dir: Path, flag_sets: Sequence[Sequence[str]]) -> Path | None:
    """With the first set of flags that works, alone in its folder. None without a C compiler."""

    def fill(folder: Path) -> None:
        for compiler, flags in product(filter(shutil.which, ("cc", "gcc", "clang")), flag_sets):
            command = [compiler, *flags, "-o", str(folder / source.stem), str(source)]
            if subprocess.run(command, capture_output=True).returncode == 0:
                return
        raise FileNotFoundError

    name = f"{source.stem}-{os.uname().machine}-{digest_file(source)[:20]}"
    with suppress(OSError):
        return built_once(cache_dir / name, fill) / source.stem
    return None


def built_once(directory: Path, fill: Callable[[Path], None]) -> Path:
    """Only one process does the work. A folder that is damaged is built again."""
    if digest_if_whole(directory):
        return directory
    with locked(directory.with_suffix(".lock")):
        if not digest_if_whole(directory):
            with tempfile.TemporaryDirectory(dir=directory.parent) as scratch:
                staged = Path(scratch, "staged")
                staged.mkdir()
                fill(staged)
                with suppress(FileNotFoundError):
                    directory.rename(Path(scratch, "damaged"))
                seal(directory, digest_tree(staged))
                staged.rename(directory)
    return directory
