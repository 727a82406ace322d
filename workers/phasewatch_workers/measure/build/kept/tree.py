"""One kept tree: putting another revision's files into it, and building there."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

from phasewatch.core.config import CONFIG_FILE
from phasewatch_workers.measure.build.kept import from_scratch
from phasewatch_workers.measure.build.kept.file_watch import FileWatch
from phasewatch_workers.measure.build.kept.state import Files, TreeState
from phasewatch_workers.measure.files.trees import copy_tree, remove_tree
from phasewatch_workers.measure.git.repository import Commit, GitError
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.workbench import FailedExit


class _Untrusted(Exception):
    """Why a build from scratch is needed after all."""


@dataclass(frozen=True)
class BuildOrder:
    commit: Commit
    sources: Sources
    # A digest of all else that shapes the build.
    settings: str
    command: str
    # Builds in a tree, incrementally or not, and gives the seconds.
    run: Callable[["KeptTree", bool], float]
    log: Callable[[str], None]


class KeptTree:
    def __init__(self, folder: Path) -> None:
        self._folder, self._state_file = folder, folder / "state.json"
        # Go and Zig, among others, keep what they have compiled in the home folder.
        self.work, self.home = folder / "work", folder / "home"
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

    def bring_to(self, order: BuildOrder, starts: Sequence["KeptTree"]) -> bool:
        """Builds on the first of `starts` that fits, or from scratch. False if no build ran."""
        starts = [each for each in starts if each.state and each.state.settings == order.settings]
        if self in starts and self.holds(order.commit):
            return False
        files, name, cause = order.sources.files_of(order.commit), order.commit.short_name, None
        for start in starts:
            assert start.state
            if reason := from_scratch.reason_beforehand(start.state, files, order.command):
                cause = cause or reason
                continue
            try:
                return self._update(order, start, files)
            except _Untrusted as error:
                cause = str(error)
                break
        order.log(f"Building {name} from scratch, since {cause}" if cause else f"Building {name}")
        self._clear()
        self.home.mkdir()
        order.sources.check_out(order.commit, self.work)
        state = TreeState(order.settings, order.commit.tree_id, files)
        state.seconds, state.read = self._build(order, state, is_incremental=False)
        state.lists_headers = from_scratch.lists_headers(self._src, files)
        self._note_built(state)
        return True

    def _update(self, order: BuildOrder, start: "KeptTree", files: Files) -> bool:
        state = deepcopy(start.state) if start is not self else self.state
        assert state
        needs_build = state.changes_to(files) not in ([], [CONFIG_FILE]) or not state.is_built
        if needs_build:
            order.log(f"Building {order.commit.short_name}, incrementally")
        self._forget()
        if start is not self:
            self._clear()
            copy_tree(start.work, self.work)
            copy_tree(start.home, self.home)
        try:
            self._write(order, state, files)
        except (OSError, GitError) as error:
            raise _Untrusted("what the build had made is in a new file's way") from error
        if needs_build:
            try:
                _, read = self._build(order, state, is_incremental=True)
            except FailedExit as error:
                if from_scratch.is_about(error.log, state.edited | state.added):
                    raise
                raise _Untrusted("that failed, and not over a file that changed") from error
            if reason := from_scratch.reason_afterwards(state, read, order.command):
                raise _Untrusted(reason)
            state.seconds, state.read = None, state.read | read
        self._note_built(state)
        return needs_build

    def _write(self, order: BuildOrder, state: TreeState, files: Files) -> None:
        changed = {*state.changes_to(files)}
        for path in changed:
            (self._src / path).unlink(missing_ok=True)
        for path in changed - files.keys():
            with suppress(OSError):
                os.removedirs((self._src / path).parent)
        order.sources.write(order.commit, self._src, only=changed & files.keys())
        changed.discard(CONFIG_FILE)
        state.added = (state.added | (changed - state.files.keys())) & files.keys()
        state.edited = ((state.edited | changed) & files.keys()) - state.added
        state.tree_id, state.files, state.memos = order.commit.tree_id, files, {}

    def _build(
        self, order: BuildOrder, state: TreeState, *, is_incremental: bool
    ) -> tuple[float, set[str]]:
        """The seconds, and the files that it was seen to read."""
        renewed = pending = state.edited | state.added
        if pending and not state.lists_headers:
            renewed = pending | from_scratch.includers(
                self._src, state.read or state.files, pending
            )
        watch = FileWatch(self._src, state.files, renewed, known_to_be_read=state.read)
        try:
            seconds = order.run(self, is_incremental)
        except FailedExit:
            # It ended by itself, so it left no file half written, and the next can go on from here.
            state.is_built, state.read = False, state.read | watch.read()
            state.rewritten = watch.rewritten(order.commit, order.sources)
            self.state = state
            state.save(self._state_file)
            raise
        read = watch.read()
        state.rewritten = watch.rewritten(order.commit, order.sources)
        return seconds, read

    def _note_built(self, state: TreeState) -> None:
        state.is_built, state.edited, state.added = True, set(), set()
        self.state = state
        state.save(self._state_file)

    def _forget(self) -> None:
        """A run that is stopped from here on leaves a tree that the next one throws away."""
        self.state = None
        self._state_file.unlink(missing_ok=True)

    def _clear(self) -> None:
        self._forget()
        for folder in (self.work, self.home):
            if folder.exists():
                remove_tree(folder)
