"""Finding the parts of the installed Valgrind."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

PLATFORM = "amd64-linux"


@dataclass(frozen=True)
class Valgrind:
    launcher: Path
    prefix: Path
    tools: Path
    # What a new tool is built from. Some distributions package these apart.
    headers: Path | None
    archives: Path | None


def find_valgrind() -> Valgrind | None:
    found = shutil.which("valgrind")
    if found is None:
        return None
    launcher = Path(os.path.realpath(found))
    # Debian's `valgrind` is a script that changes the program's environment, and so its counts.
    if (unwrapped := launcher.with_name(f"{launcher.name}.bin")).is_file():
        launcher = unwrapped
    prefix = launcher.parent.parent
    folders = [
        *(prefix / name / "valgrind" for name in ("libexec", "lib", "lib64")),
        *sorted(prefix.glob("lib/*-linux-*/valgrind")),
    ]
    tools = _folder_with("vgpreload_core-*.so", folders)
    if tools is None:
        return None
    return Valgrind(
        launcher,
        prefix,
        tools,
        headers=_folder_with("pub_tool_tooliface.h", [prefix / "include" / "valgrind"]),
        archives=_folder_with(f"libcoregrind-{PLATFORM}.a", folders),
    )


def _folder_with(glob: str, folders: Iterable[Path]) -> Path | None:
    return next((folder for folder in folders if any(folder.glob(glob))), None)
