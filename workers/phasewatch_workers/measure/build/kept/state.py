"""What is known about a kept tree, besides its ledger. While it is being changed, nothing is."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from phasewatch_workers.measure.build.observed.outside import OutsideFiles, from_json


@dataclass
class TreeState:
    # A digest of all that shapes the build, besides the repository's files.
    settings: str
    tree_id: str
    # As in the ledger, which is too large to read for a tree that stays as it is.
    outside: OutsideFiles
    is_built: bool
    # None unless it was built from scratch.
    seconds: float | None = None
    # What was worked out from the built files, by what it was for.
    memos: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Self | None:
        try:
            fields: dict[str, Any] = json.loads(path.read_bytes())
            fields["outside"] = from_json(fields["outside"])
            return cls(**fields)
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def save(self, path: Path) -> None:
        path.with_suffix(".new").write_text(json.dumps(vars(self)))
        path.with_suffix(".new").replace(path)
