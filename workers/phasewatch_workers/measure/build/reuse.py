"""`build.incremental`: building a head in a copy of the base's built tree."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from phasewatch.core.config.globs import matcher
from phasewatch.frozen import frozen
from phasewatch_workers.measure.build.observed.ledger import Ledger, Unproven, folders_in
from phasewatch_workers.measure.build.observed.outside import OutsideFiles
from phasewatch_workers.measure.build.running import BuildRun
from phasewatch_workers.measure.files.trees import copy_tree
from phasewatch_workers.measure.files.untrusted import locate_untrusted
from phasewatch_workers.measure.git.repository import Commit

# In the base's cache entry: the uncut built tree, and its ledger. No repository has these names.
WHOLE, LEDGER = ".whole", ".ledger.json"
_PLAIN_FILE_MODES = ("100644", "100755")


@frozen
class Start:
    """The base's cache entry, and the files in which the head differs from the base."""

    entry: Path
    changed: Sequence[str]

    def build(self, run: BuildRun, work: Path) -> OutsideFiles:
        """Raises Unproven if the head has to be built from scratch."""
        if (ledger := Ledger.load(self.entry / LEDGER)) is None:
            raise Unproven("nothing is known of the base's build")
        files = run.sources.files_of(run.commit)
        outdated = ledger.outdated_by(files, is_new_machine=run.bench.testbed.timeless)
        run.bench.tracker.log(f"Building {run.commit.short_name}, incrementally")
        with run.bench.cache.temporary_folder() as head:
            run.sources.write(run.commit, head / "src")
            self._lay_out(head / "src", work)
        ledger.remove(outdated, folders_in(work))
        run.in_tree(work, ledger)
        return ledger.outside

    def _lay_out(self, head_tree: Path, work: Path) -> None:
        copy_tree(self.entry / WHOLE, work)
        for path in self.changed:
            file = locate_untrusted(work / "src", path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink(missing_ok=True)
            # The copy is dated now, as an edit would be.
            shutil.copy(head_tree / path, file)


def safe_changes(base: Commit, head: Commit, globs: Sequence[str]) -> list[str] | None:
    """The changed files, if the head only adds or edits plain files that match `globs`."""
    options = ("-r", "-z", "--raw", "--no-renames")
    fields = head.repository.git("diff-tree", *options, base.sha, head.sha).split("\0")[:-1]
    is_allowed = matcher(globs)
    for summary, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, *_, status = summary.split()
        if status not in ("A", "M") or mode not in _PLAIN_FILE_MODES or not is_allowed(path):
            return None
    return fields[1::2] or None
