"""What the builds in some folders have made from what, so that the next one can go on from there.

The rule: before a build, remove all that a change may have influenced. Afterwards, check that the
build has made up for it. Wherever that is not shown, `Unproven` asks for a build from scratch.
"""

import json
import posixpath
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from phasewatch.core.config import CONFIG_FILE
from phasewatch.core.errors import MeasurementError
from phasewatch.frozen import frozen
from phasewatch_workers.measure.build.observed import outside
from phasewatch_workers.measure.build.observed.observation import STORES, Observation, Watch
from phasewatch_workers.measure.build.observed.outside import OutsideFiles, printable
from phasewatch_workers.measure.build.observed.prerequisites import is_prerequisite_list
from phasewatch_workers.measure.build.observed.steps import (
    BuildStep,
    Changes,
    Steps,
    lineage,
    stale_steps,
)
from phasewatch_workers.measure.files.trees import list_names
from phasewatch_workers.measure.files.untrusted import locate_untrusted
from phasewatch_workers.measure.host.workbench import FailedExit

# A file's mode and blob, as git writes them, by its path in the repository.
Files = dict[str, str]
# The folders that a build may write to and that outlast it, by their names in the sandbox.
Folders = Mapping[str, Path]

_LINK_MODE = "120000"
# Here we put links to toolchains. Nothing else in it is from before the first build.
_OURS = "home/"
_SETS_OF_PATHS = ("reads", "looks", "lists", "writes")


class Unproven(Exception):
    """Its text ends the sentence "Building ... from scratch, since ..."."""


@frozen
class Outdated:
    """What another revision's files do to the earlier builds."""

    files: Files
    changes: Changes
    stale: set[str]
    # Whether the build has to run at all.
    matters: bool


@dataclass
class Ledger:
    files: Files
    steps: Steps = field(default_factory=dict)
    # The files that the steps have left behind.
    products: set[str] = field(default_factory=set)
    outside: OutsideFiles = field(default_factory=dict)
    # The checked-out files that a step wrote to or removed.
    touched: list[str] = field(default_factory=list)
    # A digest of what was fetched and trained, and of the other repositories.
    beside: str = ""
    # Why no build can go on from here.
    flaw: str | None = None
    # The rest is empty after a build that succeeded. The files that have changed since one did:
    pending: set[str] = field(default_factory=set)
    # Each product that was removed, with the stale steps that made it or started its maker.
    owed: dict[str, list[str]] = field(default_factory=dict)
    # The stale steps whose products were left in place, with the paths that they must use again.
    due: dict[str, list[str]] = field(default_factory=dict)
    # The stale steps that had run to their end, and the files that they did not make then.
    redone: set[str] = field(default_factory=set)
    novel: set[str] = field(default_factory=set)

    @classmethod
    def load(cls, path: Path) -> Self | None:
        try:
            fields: dict[str, Any] = json.loads(path.read_bytes())
            paths = fields.pop("paths")
            for id, step in fields["steps"].items():
                step |= {name: {paths[n] for n in step[name]} for name in _SETS_OF_PATHS}
                fields["steps"][id] = BuildStep(**step | {"tells": set(step["tells"])})
            fields |= {
                name: set(fields[name]) for name in ("products", "pending", "redone", "novel")
            }
            fields["outside"] = outside.from_json(fields["outside"])
            return cls(**fields)
        except (OSError, ValueError, TypeError, LookupError):
            return None

    def save(self, path: Path) -> None:
        """Each path is spelled out once, since thousands of steps read the same headers."""
        numbers: dict[str, int] = {}

        def numbered(paths: set[str]) -> list[int]:
            return [numbers.setdefault(each, len(numbers)) for each in paths]

        steps = {
            id: vars(step) | {name: numbered(getattr(step, name)) for name in _SETS_OF_PATHS}
            for id, step in self.steps.items()
        }
        text = json.dumps(vars(self) | {"steps": steps, "paths": [*numbers]}, default=sorted)
        path.unlink(missing_ok=True)
        path.write_text(text)

    def outdated_by(
        self, files: Files, *, is_new_machine: bool, replaced: tuple[str, ...] = ()
    ) -> Outdated:
        """All files in the `replaced` folders count as changed too. Raises Unproven."""
        if self.flaw:
            raise Unproven(self.flaw)
        if tool := outside.first_changed(self.outside, is_new_machine=is_new_machine):
            raise Unproven(f"`{printable(tool)}` changed")
        changes, steps = _changes(self.files, files), self.steps
        if in_the_way := changes.names & self.products:
            raise Unproven(f"the build makes `{printable(min(in_the_way))}` too")
        waiting = {step.parent for step in steps.values() if step.has_failed}
        causes = {
            id: used
            for id, step in steps.items()
            if (used := step.affected_by(changes) or _within(replaced, step))
        }
        unfinished = [id for id, step in steps.items() if step.has_failed and id not in waiting]
        stale = stale_steps(steps, [*causes, *unfinished], self.products)
        kept = (step for id, step in steps.items() if id not in stale or step.checks_itself)
        if causes and all(step.writes.isdisjoint(self.products) for step in kept):
            cause = min(next(iter(causes.values())))
            if cause in changes.folders - changes.names:
                folder = printable(f"{cause}/") or "./"
                raise Unproven(f"all of it depends on which files are in `{folder}`")
            raise Unproven(f"all of it depends on `{printable(cause)}`")
        is_looked_at = any(not step.looks.isdisjoint(changes.contents) for step in steps.values())
        return Outdated(files, changes, stale, bool(stale or is_looked_at or self.pending))

    def remove(self, outdated: Outdated, folders: Folders) -> None:
        """Removes the products of the stale steps, so that no build system can overlook them."""
        steps, stale, changes = self.steps, outdated.stale, outdated.changes
        remade = {path for id in stale if not steps[id].checks_itself for path in steps[id].writes}
        for id in stale:
            step, doomed = steps[id], steps[id].writes & self.products
            if step.checks_itself:
                inputs = step.affected_by(changes) | (step.reads & remade & self.products)
                self.due[id] = [*{*self.due.get(id, ()), *inputs - step.writes}]
                # Only what make or a script tests for, before it starts the tool.
                above = [steps[each] for each in lineage(steps, step.parent)]
                doomed = {path for path in doomed if any(path in each.looks for each in above)}
            elif not step.writes.isdisjoint(self.touched):
                self.due[id] = []
            makers = [each for each in lineage(steps, id) if each in stale]
            for path in doomed:
                if _remove(folders, path) or path in self.owed:
                    self.owed[path] = [*self.owed.get(path, ()), *makers]
        self.redone |= {id for id in stale if not steps[id].has_failed}
        self.steps = {id: s for id, s in steps.items() if id not in stale or s.checks_itself}
        self.files = outdated.files
        if outdated.matters:
            self.pending |= changes.contents

    def build(self, folders: Folders, watch: Watch, run: Callable[[], float]) -> float:
        """Calls `run`, and takes in what it did. Raises Unproven if a clean build may differ."""
        goes_on, before = bool(self.steps), _files_in(folders)
        try:
            seconds = run()
        except FailedExit as error:
            seen = watch.observation
            if seen.has_debugger:
                raise
            is_real = self._is_about_the_change(seen, after := _files_in(folders))
            self._take_in(seen, folders, before, after)
            if goes_on and not is_real:
                raise Unproven("that failed, and not over a file that changed") from error
            raise
        seen, after = watch.observation, _files_in(folders)
        undone = self._left_undone(seen, after)
        self._take_in(seen, folders, before, after)
        if goes_on and (cause := self.flaw or undone or self._unnoticed(seen, after)):
            raise Unproven(cause)
        self.pending, self.owed, self.due, self.redone, self.novel = set(), {}, {}, set(), set()
        for step in self.steps.values():
            step.has_failed = False
        return seconds

    def _is_about_the_change(self, seen: Observation, present: set[str]) -> bool:
        """Whether the step that failed read something new, and missed nothing that was removed."""
        if not (seen.is_complete and seen.culprit):
            return False
        step = seen.steps[seen.culprit]
        missed = (step.looks - step.writes - present).intersection(self.owed)
        if any(seen.culprit not in self.owed[path] for path in missed):
            return False
        return not step.reads.isdisjoint([*self.pending, *self.owed.keys() - step.writes])

    def _left_undone(self, seen: Observation, after: set[str]) -> str | None:
        for path in sorted(self.owed.keys() - after):
            if seen.steps.keys().isdisjoint(self.owed[path]):
                return f"the build did not make `{printable(path)}` again"
        for id, paths in self.due.items():
            if (step := seen.steps.get(id)) is None:
                return "the build left out a step that depends on the change"
            # A look at a file's date is not enough.
            unused = set(paths) - step.reads - step.lists - (step.looks - after)
            for path in sorted(unused):
                if path in after or posixpath.dirname(path) not in step.lists:
                    return f"the build did not read `{printable(path)}` again"
        return None

    def _unnoticed(self, seen: Observation, after: set[str]) -> str | None:
        """A generator may now write another header, which hides one that other steps have used."""
        names = self.novel | (self.owed.keys() - after)
        names = _with_folders(names) - _with_folders(after - names) if names else names
        moved = Changes(set(), names, _parents(names))
        for id in self.steps.keys() - seen.steps.keys():
            if used := self.steps[id].affected_by(moved) - _parents(self.steps[id].writes):
                return f"the build makes other files than before, at `{printable(min(used))}`"
        return None

    def _take_in(
        self, seen: Observation, folders: Folders, before: set[str], after: set[str]
    ) -> None:
        self.outside = outside.fingerprints(seen.outside, self.outside)
        resting = [step for id, step in self.steps.items() if id not in seen.steps]
        still_used = {path for step in resting for path in step.reads if path.startswith("tmp/")}
        for id, step in seen.steps.items():
            if earlier := self.steps.get(id):
                step.add(_without_temporary_files(earlier, still_used))
        self.steps |= seen.steps
        new = after - before - self.products - self.owed.keys()
        for id, step in seen.steps.items():
            if not self.redone.isdisjoint(lineage(seen.steps, id)):
                self.novel |= step.writes & new
        written = {path for step in self.steps.values() for path in step.writes}
        checked_out = {path for path in before - self.products if not path.startswith(_OURS)}
        self.products = (written & after) - checked_out
        self.touched = sorted((checked_out & written) | (checked_out - after))
        self._forget_prerequisite_lists(seen.steps, folders, written, after)
        unseen = {path for path in after - before - written if not path.startswith(_OURS)}
        if not seen.is_complete:
            self.flaw = "the build cannot be observed here"
        elif unseen:
            self.flaw = f"no step was seen to write `{printable(min(unseen))}`"

    def _forget_prerequisite_lists(
        self, ran: Steps, folders: Folders, written: set[str], present: set[str]
    ) -> None:
        names_made = set(map(posixpath.basename, written))
        read = {path for step in ran.values() for path in step.reads & self.products}
        lists = {path for path in read if is_prerequisite_list(*_place(folders, path), names_made)}
        for step in ran.values():
            step.reads -= lists
            # Ninja reads each list as its command ends, and deletes it.
            gone = {path for path in step.writes - present if path.endswith(".d")}
            for id in lineage(ran, step.parent) if gone else ():
                ran[id].reads -= gone


def folders_in(work: Path) -> Folders:
    return {each.name: each for each in work.iterdir()}


def _changes(old: Files, new: Files) -> Changes:
    contents, names = set(), set()
    for path in {path for path, _ in old.items() ^ new.items()}:
        modes = [files.get(path, "").partition(" ")[0] for files in (old, new)]
        # Steps are known by where a link led, and attributes change the content of other files.
        if (modes[0] and _LINK_MODE in modes) or posixpath.basename(path) == ".gitattributes":
            raise Unproven(f"`{printable('src/' + path)}` changed")
        contents.add(f"src/{path}")
        if modes[0] != modes[1] and path != CONFIG_FILE:
            names.add(f"src/{path}")
    if names:
        before, after = (_with_folders(f"src/{path}" for path in files) for files in (old, new))
        names |= (before ^ after) - {f"src/{CONFIG_FILE}"}
    return Changes(contents, names, _parents(names))


def _within(folders: tuple[str, ...], step: BuildStep) -> set[str]:
    used = (*step.reads, *step.looks, *step.lists) if folders else ()
    return {path for path in used if path.partition("/")[0] in folders}


def _parents(paths: Iterable[str]) -> set[str]:
    return {path.rpartition("/")[0] for path in paths}


def _with_folders(paths: Iterable[str]) -> set[str]:
    found = level = set(paths)
    while level := _parents(level) - found - {""}:
        found = found | level
    return found


def _without_temporary_files(step: BuildStep, keeping: set[str]) -> BuildStep:
    """Each run has new ones, so the ledger would grow with every build."""
    for paths in (step.reads, step.looks, step.lists, step.writes):
        paths -= {path for path in paths if path.startswith("tmp/")} - keeping
    return step


def _place(folders: Folders, path: str) -> tuple[Path, str]:
    name, _, within = path.partition("/")
    return folders[name], within


def _files_in(folders: Folders) -> set[str]:
    paths = [
        f"{name}/{path}"
        for name, folder in folders.items()
        for path, is_folder in list_names(folder).items()
        if not is_folder
    ]
    return {path for path in paths if not path.startswith(STORES)}


def _remove(folders: Folders, path: str) -> bool:
    """Whether the file was there."""
    if path.partition("/")[0] not in folders:
        return False
    folder, within = _place(folders, path)
    try:
        file = locate_untrusted(folder, posixpath.dirname(within)) / posixpath.basename(within)
        if file.is_dir():
            raise Unproven(f"the link `{printable(path)}` may lead elsewhere now")
        file.unlink()
    except FileNotFoundError:
        return False
    except (OSError, MeasurementError) as error:
        raise Unproven(f"`{printable(path)}` cannot be removed") from error
    return True
