"""Which files and lines of its repository a head changed."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from phasewatch.core.text import decode_leniently
from phasewatch_workers.measure.git.repository import Commit, GitError, Revision

# Each costs a process, and a larger change has no one guilty line.
_MAX_FILES_READ = 100
_MAX_LINES_OF_A_FILE = 20_000
_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_CHANGE = re.compile(
    r":\d+ 100\d+ (\w+) (\w+) (?:[AMT]\0|R\d+\0[^\0]*\0)([^\0]*)\0|:[^\0]*\0[^\0]*\0"
)
# dune compiles copies of the sources, and names its folder in one of two ways.
_COPIES = re.compile(r"^(/workspace_root/|_build/[^/]+/)")
_MAX_DEFINITION_LENGTH = 500
_NEAR = (0, -1, 1, -2, 2)


class _Edits(NamedTuple):
    touched: frozenset[int]
    # The lines after which others were removed.
    gaps: frozenset[int]


_NO_EDITS = _Edits(frozenset(), frozenset())


class SourceDiff:
    def __init__(self, base: Commit, head: Commit, built_at: str) -> None:
        """`built_at` is where the build saw the head's files."""
        self._base, self._head, self._built_at = base, head, built_at
        self._edits: dict[str, _Edits] = {}

    @classmethod
    def between(cls, base: Revision, head: Revision, built_at: str) -> "SourceDiff | None":
        if isinstance(base, Commit) and isinstance(head, Commit) and head.repository.has(base.sha):
            return cls(base, head, built_at)
        return None

    @cached_property
    def changed_files(self) -> dict[str, tuple[str, str]]:
        """Each changed file's blob before and after. One that only moved has not changed."""
        options = "-r", "-z", "--find-renames", "-l200", "--no-abbrev"
        listing = self._head.repository.git("diff-tree", *options, self._base.sha, self._head.sha)
        return {path: (old, new) for old, new, path in _CHANGE.findall(listing) if old != new}

    @cached_property
    def changed_paths(self) -> list[str]:
        """With those that are gone, and links and submodules."""
        return self._head.repository.changed_paths(self._base.sha, self._head.sha)

    def both_sides(self, file: str) -> list[bytes]:
        """Of one of `changed_files`. A side that lacks it has nothing."""
        blobs, read = self.changed_files[file], self._head.repository.read_blob
        return [read(each) if each.strip("0") else b"" for each in blobs]

    @cached_property
    def _files(self) -> frozenset[str]:
        options = "-r", "-z", "--name-only", "--full-tree"
        return frozenset(self._head.repository.git("ls-tree", *options, self._head.sha).split("\0"))

    def repository_path(self, path: str) -> str | None:
        """Where a file that debug information or an interpreter names lies in the repository."""
        path = posixpath.normpath(path.removeprefix("file://"))
        inside = _COPIES.sub("", path.removeprefix(f"{self._built_at}/"))
        if inside != path or path.startswith("/"):
            return inside if inside in self._files else None
        # A build that trims its paths leaves a module's name, or `..`, before them.
        parts = path.split("/")
        endings = ("/".join(parts[start:]) for start in range(max(len(parts) - 1, 1)))
        return next((ending for ending in endings if ending in self._files), None)

    def touched_lines(self, file: str) -> frozenset[int]:
        """The numbers of the lines that were added or changed."""
        return self._edits_of(file).touched

    def first_edit_within(self, file: str, lines: range) -> int | None:
        edits = self._edits_of(file)
        return next((each for each in lines if each in edits.touched or each in edits.gaps), None)

    def edit_near(self, file: str, line: int) -> int | None:
        """An edit within two lines. A line that is gone, or has no code, shows only in others."""
        edits = self._edits_of(file)
        around = (line + distance for distance in _NEAR)
        return next((each for each in around if each in edits.touched or each in edits.gaps), None)

    def _edits_of(self, file: str) -> _Edits:
        is_due = file in self.changed_files and len(self._edits) < _MAX_FILES_READ
        if is_due and file not in self._edits:
            hunks = list(self._hunks(file))
            spans = (range(at, at + min(count, _MAX_LINES_OF_A_FILE)) for at, count in hunks)
            gaps = (max(at, 1) for at, count in hunks if count == 0)
            self._edits[file] = _Edits(frozenset(chain.from_iterable(spans)), frozenset(gaps))
        return self._edits.get(file, _NO_EDITS)

    def _hunks(self, file: str) -> Iterator[tuple[int, int]]:
        """Each hunk's first line on the head, and how many lines it has there."""
        old, new = self.changed_files[file]
        if not old.strip("0"):
            yield 1, len(self._lines(file))
            return
        options = "-U0", "--inter-hunk-context=0", "--no-color", "--no-ext-diff", "--no-textconv"
        git = self._head.repository.git
        diff = git("-c", "core.bigFileThreshold=8m", "diff", *options, old, new)
        yield from ((int(first), int(count or 1)) for first, count in _HUNK.findall(diff))

    def definition_of(self, name: str, file: str) -> int | None:
        """The line of a script that defines this function, if only one does."""
        defines = re.compile(
            rf"\b(def|function\*?) +{name}\b|^\s*{name} *(= *function|\(.*\) *\{{$)"
        )
        lines = (line[:_MAX_DEFINITION_LENGTH] for line in self._lines(file))
        found = [number for number, line in enumerate(lines, start=1) if defines.search(line)]
        return found[0] if len(found) == 1 else None

    def _lines(self, file: str) -> list[str]:
        try:
            content = self._head.repository.read_file(self._head.sha, file)
        except GitError:
            return []
        return decode_leniently(content or b"").split("\n")
