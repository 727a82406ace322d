"""Compiles one of our small C files on first use."""

import os
import subprocess
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from phasewatch_workers.measure.files.locks import locked
from phasewatch_workers.measure.files.trees import digest_file


def compiled(source: Path, cache_dir: Path, flag_sets: Sequence[Sequence[str]]) -> Path | None:
    """With the first set of flags that works, alone in its folder. None without a C compiler."""
    folder = cache_dir / f"{source.stem}-{os.uname().machine}-{digest_file(source)[:16]}"
    program, draft = folder / source.stem, folder / "draft"
    with locked(folder.with_suffix(".lock")):
        if program.exists():
            return program
        folder.mkdir(exist_ok=True)
        for compiler, flags in product(("cc", "gcc", "clang"), flag_sets):
            try:
                subprocess.run(
                    [compiler, *flags, "-o", draft, source], capture_output=True, check=True
                )
            except (OSError, subprocess.CalledProcessError):
                continue
            return draft.rename(program)
    return None
