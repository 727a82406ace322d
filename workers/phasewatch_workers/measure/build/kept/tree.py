"""One kept tree: putting another revision's files into it, and building there."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from phasewatch.frozen import frozen
from phasewatch_workers.measure.build.kept.state import TreeState
from phasewatch_workers.measure.build.observed.ledger import (
    Files,
    Ledger,
    Outdated,
    Unproven,
    folders_in,
)
from phasewatch_workers.measure.build.observed.outside import first_changed
from phasewatch_workers.measure.files.digests import remembered_digest
from phasewatch_workers.measure.files.eviction import forget_size
from phasewatch_workers.measure.files.trees import copy_tree, remove_tree
from phasewatch_workers.measure.git.repository import Commit, GitError
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.workbench import FailedExit


@frozen
class BuildOrder:
    commit: Commit
    sources: Sources
    # A digest of all else that shapes the build.
    settings: str
    # The folders that the tree has beside its checkouts.
    beside: Sequence[str]
    # Builds in a tree's `work` folder, and gives the seconds.
    run: Callable[[Path, Ledger], float]
    log: Callable[[str], None]


class KeptTree:
    def __init__(self, folder: Path) -> None:
        self._state_file, self._ledger_file = folder / "state.json", folder / "ledger.json"
        self._folder, self.work = folder, folder / "work"
        self._src = self.work / "src"
        self.state = TreeState.load(self._state_file) if self._src.is_dir() else None

    def holds(self, commit: Commit) -> bool:
        state = self.state
        return bool(state and state.is_built and state.tree_id == commit.tree_id)

    def memo(self, key: str, make: Callable[[], str]) -> str:
        assert self.state
        if key not in self.state.memos:
            self.state.memos[key] = make()
            self.state.save(self._state_file)
        return self.state.memos[key]

    def digest(self) -> str:
        return remembered_digest(self.work, self._folder / "digests")

    def relabel(self, settings: str) -> None:
        assert self.state
        self.state.settings = settings
        self.state.save(self._state_file)

    def bring_to(self, order: BuildOrder, starts: Sequence["KeptTree"]) -> bool:
        """Builds on the first of `starts` that fits, or from scratch. False if no build ran."""
        starts = [each for each in starts if each.state and each.state.settings == order.settings]
        state = self.state if self in starts and self.holds(order.commit) else None
        if state and not first_changed(state.outside, is_new_machine=False):
            return False
        files, name, cause = order.sources.files_of(order.commit), order.commit.short_name, None
        for start in starts:
            if (ledger := Ledger.load(start._ledger_file)) is None:
                continue
            try:
                outdated = ledger.outdated_by(files, is_new_machine=False)
            except Unproven as error:
                cause = cause or str(error)
                continue
            try:
                return self._update(order, start, ledger, outdated)
            except Unproven as error:
                cause = str(error)
                break
        order.log(f"Building {name} from scratch, since {cause}" if cause else f"Building {name}")
        self._clear()
        order.sources.check_out(order.commit, self.work)
        for folder in order.beside:
            (self.work / folder).mkdir()
        self._note(order, ledger := Ledger(files), self._build(order, ledger))
        return True

    def _update(
        self, order: BuildOrder, start: "KeptTree", ledger: Ledger, outdated: Outdated
    ) -> bool:
        if outdated.matters:
            order.log(f"Building {order.commit.short_name}, incrementally")
        is_small_step = start is self and bool(self.state and self.state.is_built)
        self._forget()
        if start is not self:
            self._clear()
            copy_tree(start.work, self.work)
        try:
            self._write(order, ledger.files, outdated.files)
        except (OSError, GitError) as error:
            raise Unproven("what the build had made is in a new file's way") from error
        ledger.remove(outdated, folders_in(self.work))
        if outdated.matters:
            self._build(order, ledger)
        self._note(order, ledger, is_small_step=is_small_step)
        return outdated.matters

    def _write(self, order: BuildOrder, old: Files, new: Files) -> None:
        changed = {path for path, _ in old.items() ^ new.items()}
        for path in changed:
            (self._src / path).unlink(missing_ok=True)
        for path in changed - new.keys():
            with suppress(OSError):
                os.removedirs((self._src / path).parent)
        order.sources.write(order.commit, self._src, only=changed & new.keys())

    def _build(self, order: BuildOrder, ledger: Ledger) -> float:
        try:
            return order.run(self.work, ledger)
        except FailedExit:
            # It ended by itself, and was observed to the end, so the next can go on from here.
            self._note(order, ledger, is_built=False)
            raise

    def _note(
        self,
        order: BuildOrder,
        ledger: Ledger,
        seconds: float | None = None,
        *,
        is_built: bool = True,
        is_small_step: bool = False,
    ) -> None:
        if not is_small_step:
            forget_size(self._folder)
        ledger.save(self._ledger_file)
        self.state = TreeState(
            order.settings, order.commit.tree_id, ledger.outside, is_built, seconds
        )
        self.state.save(self._state_file)

    def _forget(self) -> None:
        """A run that is stopped from here on leaves a tree that the next one throws away."""
        self.state = None
        self._state_file.unlink(missing_ok=True)

    def _clear(self) -> None:
        self._forget()
        remove_tree(self._folder)
        forget_size(self._folder)
        self._folder.mkdir(exist_ok=True)
