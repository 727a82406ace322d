"""Where a comparison comes from: its source on the web, and the command that measures it again."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import field
from urllib.parse import quote

from phasewatch.core.comparison import Comparison
from phasewatch.core.config import CONFIG_FILE
from phasewatch.core.config.selection import RunOptions
from phasewatch.frozen import frozen
from phasewatch.report.document import Place

_SHA = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_SHA_DIGITS = 12
_MAX_PATH_LENGTH = 1000
_MAX_WORD_LENGTH = 300
_WORKLOADS_NAMED = 3
# A code block would alter the first two, and fish reads a backslash between quotes as an escape.
_UNQUOTABLE = re.compile(r"```|<!--|\\")


@frozen
class Provenance:
    # Such as https://github.com/acme/compiler. Without it, nothing becomes a link.
    repository_url: str | None = None
    options: RunOptions = field(default_factory=RunOptions)
    # More words for `phasewatch compare`, such as a `--config` that was given.
    flags: tuple[str, ...] = ()
    # Whether it was measured somewhere else than in the reader's clone.
    is_remote: bool = False

    def place(self, comparison: Comparison, file: str | None, line: int | None) -> Place | None:
        if file is None or not is_in_repository(file):
            return None
        line = line if line and line > 0 else None
        sha = comparison.head.sha or ""
        if not (self.repository_url and _SHA.fullmatch(sha)):
            return Place(file, line)
        anchor = f"#L{line}" if line else ""
        return Place(file, line, f"{self.repository_url}/blob/{sha}/{quote(file)}{anchor}")

    def commands(self, comparison: Comparison, *, fetches: bool) -> list[str]:
        """Lines for a shell. None, where a word that they need cannot be quoted safely."""
        base, head = comparison.base, comparison.head
        shas = [each.sha for each in (base, head) if each.sha and _SHA.fullmatch(each.sha)]
        words = [*self.flags, *self._choices()]
        if len(shas) == 2:
            revisions = [sha[:_SHA_DIGITS] for sha in shas]
        elif "--prebuilt" in words and not (base.label + " " + head.label).startswith("-"):
            revisions = [base.label, head.label]
        else:
            return []
        if not all(map(_is_quotable, [*revisions, *words])):
            return []
        selection = self.options.selection
        if not (selection.workloads or selection.suites):
            words += _only_what_moved(comparison)
        compare = shlex.join(["phasewatch", "compare", *revisions, *words])
        if self.options.head_config and shas:
            compare += f" --config <(git show {revisions[1]}:{CONFIG_FILE})"
        # A clone has neither a fork's commits nor a merge queue's. The usual base comes with them.
        wanted = shas if self.options.base else shas[1:]
        return [f"git fetch origin {' '.join(wanted)}", compare] if fetches and shas else [compare]

    def _choices(self) -> Iterator[str]:
        for key, chosen in self.options.selection:
            for value in [chosen] if isinstance(chosen, str) else chosen or ():
                yield from (f"--{key.removesuffix('s')}", value)


def is_in_repository(file: str) -> bool:
    """A result can come from a fork's workflow, so its paths are checked again where shown."""
    is_plain = file.isprintable() and len(file) <= _MAX_PATH_LENGTH and "\\" not in file
    return is_plain and not {"", ".", ".."} & set(file.split("/"))


def _is_quotable(word: str) -> bool:
    return word.isprintable() and len(word) <= _MAX_WORD_LENGTH and not _UNQUOTABLE.search(word)


def _only_what_moved(comparison: Comparison) -> list[str]:
    """Spares the reader the other workloads. To name any would also skip the checks."""
    chosen, every = (
        # The workloads that `files` makes can be chosen only by their suite.
        dict.fromkeys(("--suite", r.suite) if r.suite else ("--workload", r.workload) for r in rows)
        for rows in (comparison.moved, [row for row in comparison.rows if row.workload])
    )
    has_other_news = comparison.failures or comparison.checks_in("newly-failing")
    if has_other_news or len(chosen) > _WORKLOADS_NAMED or chosen.keys() == every.keys():
        return []
    words = [word or "" for pair in chosen for word in pair]
    return words if all(word and _is_quotable(word) for word in words) else []
