"""Building the head in a copy of the base's built tree, where the config allows it."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from phasewatch.core.config.globs import matcher
from phasewatch_workers.measure.files.trees import copy_tree
from phasewatch_workers.measure.files.untrusted import locate_untrusted
from phasewatch_workers.measure.git.repository import Commit

_PLAIN_FILE_MODES = ("100644", "100755")


@dataclass(frozen=True)
class Start:
    """The base's whole built tree, and the files in which the head differs from it."""

    built: Path
    changed: Sequence[str]

    def lay_out(self, head_tree: Path, work: Path) -> None:
        copy_tree(self.built, work)
        for path in self.changed:
            file = locate_untrusted(work / "src", path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink(missing_ok=True)
            # The copy is dated now, which is what tells the build system to look at it.
            shutil.copy(head_tree / path, file)


def safe_changes(base: Commit, head: Commit, globs: Sequence[str]) -> list[str] | None:
    """None unless the head only adds or edits plain files that match `globs`.

    Build systems overlook a removed file, and often a change to their own rules.
    """
    options = ("-r", "-z", "--raw", "--no-renames")
    fields = head.repository.git("diff-tree", *options, base.sha, head.sha).split("\0")[:-1]
    is_allowed = matcher(globs)
    for summary, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, *_, status = summary.split()
        if status not in ("A", "M") or mode not in _PLAIN_FILE_MODES or not is_allowed(path):
            return None
    return fields[1::2] or None
