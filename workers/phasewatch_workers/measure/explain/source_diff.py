"""Which files and lines of its repository a head changed."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from phasewatch.core.text import decode_output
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
_DEFINITION = re.compile(
    r"\b(?:def|fn|func|function\*?|let(?: rec)?|const|and) +(?:\([^()]*\) *)?(\w+)"
    r"|(\w+) *(?:<[^<>]*>)?\("
)
_MAX_DEFINITION_LENGTH = 500


class SourceDiff:
    def __init__(self, base: Commit, head: Commit, built_at: str) -> None:
        """`built_at` is where the build saw the head's files."""
        self._base, self._head, self._built_at = base, head, built_at
        self._touched: dict[str, frozenset[int]] = {}

    @classmethod
    def between(cls, base: Revision, head: Revision, built_at: str) -> "SourceDiff | None":
        if isinstance(base, Commit) and isinstance(head, Commit) and head.repository.has(base.sha):
            return cls(base, head, built_at)
        return None

    @cached_property
    def changed_files(self) -> dict[str, tuple[str, str]]:
        """Each with its blob before and after. A file that only moved has not changed."""
        options = "-r", "-z", "--find-renames", "-l200", "--no-abbrev"
        listing = self._head.repository.git("diff-tree", *options, self._base.sha, self._head.sha)
        return {path: (old, new) for old, new, path in _CHANGE.findall(listing) if old != new}

    @cached_property
    def _files(self) -> frozenset[str]:
        options = "-r", "-z", "--name-only", "--full-tree"
        return frozenset(self._head.repository.git("ls-tree", *options, self._head.sha).split("\0"))

    def repository_path(self, path: str) -> str | None:
        """For a path that debug information or an interpreter gave, if it is the repository's."""
        path = posixpath.normpath(path.removeprefix("file://"))
        inside = _COPIES.sub("", path.removeprefix(f"{self._built_at}/"))
        if inside != path or path.startswith("/"):
            return inside if inside in self._files else None
        # A build that trims its paths leaves a module's name, or `..`, before them.
        parts = path.split("/")
        endings = ("/".join(parts[start:]) for start in range(max(len(parts) - 1, 1)))
        return next((ending for ending in endings if ending in self._files), None)

    def touched_lines(self, file: str) -> frozenset[int]:
        if file not in self.changed_files:
            return frozenset()
        if file not in self._touched and len(self._touched) < _MAX_FILES_READ:
            self._touched[file] = frozenset(self._read_touched(file))
        return self._touched.get(file, frozenset())

    def _read_touched(self, file: str) -> Iterator[int]:
        old, new = self.changed_files[file]
        if not old.strip("0"):
            yield from range(1, min(len(self._lines(file)), _MAX_LINES_OF_A_FILE) + 1)
            return
        options = "-U0", "--inter-hunk-context=0", "--no-color", "--no-ext-diff", "--no-textconv"
        diff = self._head.repository.git(
            "-c", "core.bigFileThreshold=8m", "diff", *options, old, new
        )
        for first, count in _HUNK.findall(diff):
            yield from range(int(first), int(first) + min(int(count or 1), _MAX_LINES_OF_A_FILE))

    def touched_definitions(self, file: str) -> dict[str, int]:
        """The names that seem to be defined around a touched line, each with the first such line.

        It goes by indentation, so it needs neither debug information nor a parser.
        """
        touched, found = self.touched_lines(file), dict[str, int]()
        around: list[tuple[int, str]] = []
        for number, line in enumerate(self._lines(file) if touched else (), start=1):
            text = line.lstrip()[:_MAX_DEFINITION_LENGTH]
            if not text or text.startswith(("{", ")", "#", "//", "where")):
                continue
            depth = len(line) - len(line.lstrip())
            while around and around[-1][0] >= depth:
                around.pop()
            if number in touched:
                found = dict.fromkeys((name for _, name in around), number) | found
            if defined := _DEFINITION.search(text):
                around.append((depth, defined[1] or defined[2]))
        return found

    def _lines(self, file: str) -> list[str]:
        try:
            content = self._head.repository.read_file(self._head.sha, file)
        except GitError:
            return []
        return decode_output(content or b"").split("\n")
