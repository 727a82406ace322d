"""What the name of a program or the ending of a file tells."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath


def likeness(program: str, projects: Sequence[str]) -> int:
    """How much a program sounds like the compiler of a project that has these names."""
    name = _letters(PurePosixPath(program).name.partition(".")[0])
    best = max((_likeness(name, _letters(each)) for each in projects), default=0)
    return best + ("compil" in name or name.endswith("c"))


def abbreviates(short: str, name: str) -> bool:
    """Whether `short` is short for `name`, as `tcc` is for `tinycc`."""
    short, rest = _letters(short), iter(_letters(name))
    return bool(short) and _letters(name).startswith(short[0]) and all(c in rest for c in short)


def _likeness(name: str, project: str) -> int:
    if not (name and project):
        return 0
    # Beside `lua` and `java`, it is `luac` and `javac` that compile.
    if name in (project, f"{project}c", f"{project}compiler"):
        return 6 if name == project else 7
    if abbreviates(name, project) or abbreviates(name.removesuffix("c"), project):
        return 4
    return 2 if project in name or name in project else 0


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
