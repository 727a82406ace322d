"""The report's lines that say what a run reached:

ran START+SIZE,... PATH   this code of a program ran, in hexadecimal and as linked
entered LINE NAME         an interpreter entered this function. A script's name is FILE:NAME
opened PATH               this file was opened
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from phasewatch_workers.measure.engines import report_files
from phasewatch_workers.measure.engines.interface import EnteredFunction, Reach

KINDS = ("ran", "entered", "opened")
_RANGES = re.compile(r"(?:[0-9a-f]{1,16}\+[0-9a-f]{1,8},)+")
_OF_THE_JDK = ("java.", "jdk.", "sun.")
_MAX_LINES = 1_000_000


class ReachReport:
    def __init__(self, folders: Sequence[str]) -> None:
        self._folders = tuple(f"{folder}/" for folder in folders)
        # Processes repeat each other.
        self._lines: set[tuple[str, str]] = set()

    def add(self, kind: str, rest: str) -> None:
        if len(self._lines) <= _MAX_LINES:
            self._lines.add((kind, rest))

    def reached(self) -> Reach | None:
        """None if there is too much to keep, since a part would say that the rest never ran."""
        if len(self._lines) > _MAX_LINES:
            return None
        code, entered, opened = defaultdict(list), [], []
        for kind, rest in sorted(self._lines):
            first, _, text = rest.partition(" ")
            if kind == "opened":
                opened.append(rest)
            elif kind == "entered":
                file, _, name = text.removeprefix("file://").rpartition(":")
                if file.startswith(self._folders) or not (file or name.startswith(_OF_THE_JDK)):
                    entered.append(EnteredFunction(file, report_files.parse_count(first), name))
            elif _RANGES.fullmatch(f"{first},"):
                code[text].append(first)
            else:
                raise report_files.damaged("it has a range of code that cannot be read")
        return Reach({path: ",".join(own) for path, own in code.items()}, entered, opened)
