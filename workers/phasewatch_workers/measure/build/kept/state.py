"""What is known about a kept tree. While the tree is being changed, nothing is."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

# A file's mode and blob, as git writes them, by its path.
Files = dict[str, str]


@dataclass
class TreeState:
    # A digest of all that shapes the build, besides these files.
    settings: str
    tree_id: str
    files: Files
    # The files that any build in this tree has read. Empty where the file system does not say.
    read: set[str] = field(default_factory=set)
    # The files that were edited or added since the last build that succeeded.
    edited: set[str] = field(default_factory=set)
    added: set[str] = field(default_factory=set)
    is_built: bool = False
    # A file of the repository that the build rewrites.
    rewritten: str | None = None
    lists_headers: bool = False
    # None unless it was built from scratch.
    seconds: float | None = None
    # What was worked out from the built files, by what it was for.
    memos: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Self | None:
        try:
            fields: dict[str, Any] = json.loads(path.read_bytes())
            fields.update({name: set(fields[name]) for name in ("read", "edited", "added")})
            return cls(**fields)
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def save(self, path: Path) -> None:
        path.with_suffix(".new").write_text(json.dumps(vars(self), default=sorted))
        path.with_suffix(".new").replace(path)

    def may_have_read(self, path: str) -> bool:
        return path in self.read or not self.read

    def changes_to(self, files: Files) -> list[str]:
        return sorted({path for path, _ in self.files.items() ^ files.items()})
