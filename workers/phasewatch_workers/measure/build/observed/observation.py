"""Running a build step under `sandbox/observer.c`, and reading what that wrote down."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from sys import intern

from phasewatch.frozen import frozen
from phasewatch_workers.measure.build.observed.outside import Sighting
from phasewatch_workers.measure.build.observed.steps import BuildStep, Steps, lineage
from phasewatch_workers.measure.host.workbench import FailedExit, Workbench
from phasewatch_workers.measure.sandbox.interface import Observer
from phasewatch_workers.measure.sandbox.process import find_observer

_ROOT_STEP = "build"
_RECORD = re.compile(r"([^\0]*)\0")
# In records, or their like in work. A pull request's build must not keep the worker busy.
_MAX_EFFORT = 10_000_000
_EFFORT_OF_A_STEP = 20
# Installed or fetched. A script of the repository may have such a name too.
_SELF_CHECKING = re.compile(r"(|fetched)(/.*)?/(go|zig|dune|(cabal|ghc)(-[\d.]+)?)")
# What `go run` starts is the repository's own code.
_JUST_BUILT = re.compile(r"tmp/|.*/go-build/")
# These find an object by a hash of its preprocessed source, so no entry can be out of date.
STORES = ("caches/ccache/", "caches/sccache/", "home/.cache/ccache/", "home/.ccache/")


class DebuggerInTheWay(Exception):
    """The build may have failed because it was observed: a process can have only one tracer."""


@dataclass
class Observation:
    steps: Steps = field(default_factory=dict)
    outside: dict[str, Sighting] = field(default_factory=dict)
    # The step whose failure ended the build.
    culprit: str | None = None
    is_complete: bool = False
    has_debugger: bool = False


@frozen
class Watch:
    # None where nothing can be observed.
    observer: Observer | None

    @cached_property
    def observation(self) -> Observation:
        """Once the command has ended."""
        if not (self.observer and self.observer.records.exists()):
            return Observation()
        try:
            return _Reader().read(os.fsdecode(self.observer.records.read_bytes()))
        except (KeyError, ValueError):
            # The records are too many, or a full disk has cut one short.
            return Observation()


class Watcher:
    """Observes the build steps of one job, until one of them cannot bear it."""

    def __init__(self, bench: Workbench) -> None:
        self._bench, self._is_off = bench, False

    @contextmanager
    def watching(self, *, steps: bool) -> Iterator[Watch]:
        """Without `steps`, only the outside files are noted, which slows the build less."""
        program = None if self._is_off else find_observer(self._bench.machine.home / "tools")
        with self._bench.cache.temporary_folder() as folder:
            watch = Watch(Observer(program, folder / "records", steps) if program else None)
            try:
                yield watch
            except FailedExit as error:
                if not watch.observation.has_debugger:
                    raise
                self._is_off = True
                raise DebuggerInTheWay from error


class _Reader:
    def __init__(self) -> None:
        self._steps = {_ROOT_STEP: BuildStep(None)}
        # By the observer's number. The children of a step that checks itself have that step's id.
        self._ids = {"0": _ROOT_STEP}
        self._merged: set[str] = set()
        self._commands: dict[str, str] = {}
        self._effort = 0
        self._failed: list[str] = []
        self._written: set[str] = set()
        # The folders that hold something written.
        self._folders: set[str] = set()

    def read(self, text: str) -> Observation:
        found, marks = Observation(self._steps), set()
        source, is_link, linked = None, False, list[tuple[str, set[str | None]]]()
        for record in _RECORD.finditer(text, 0, text.rfind("\0") + 1):
            kind, number, rest = record[1].split(" ", 2)
            self._spend(1)
            if kind == "s":
                self._start(number, *rest.split(" ", 2))
            elif kind == "o":
                *status, path = rest.split(" ", 4)
                found.outside[path] = Sighting(*map(int, status))
            elif kind in "bde":
                marks.add(kind)
            elif kind in "mh":
                source, is_link = rest, kind == "h"
            elif kind == "n":
                self._move(self._ids[number], source, rest)
                linked += [(self._ids[number], {source, rest})] * is_link
                source, is_link = None, False
            elif not rest.startswith(STORES):
                self._note(kind, number, rest)
        # Before it links a program, cargo opens both ends to see if they are one file already.
        for id, ends in (each for each in linked if not self._steps[each[0]].checks_itself):
            self._steps[id].reads -= ends
        found.is_complete, found.has_debugger = marks & {"b", "e"} == {"e"}, "d" in marks
        found.culprit = self._mark_failures()
        return found

    def _spend(self, effort: int) -> None:
        self._effort += effort
        if self._effort > _MAX_EFFORT:
            raise ValueError("too much to follow")

    def _start(self, number: str, parent_number: str, command: str, program: str) -> None:
        parent = self._ids[parent_number]
        if self._steps[parent].checks_itself and not _JUST_BUILT.match(program):
            self._ids[number] = parent
            self._merged.add(number)
        elif self._commands.get(parent) == command:
            # Make starts itself anew when it has remade a file that it includes.
            self._ids[number] = parent
        else:
            id = self._ids[number] = self._child(parent, command)
            self._commands[id] = command
            self._steps[id].checks_itself = bool(_SELF_CHECKING.fullmatch(program))

    def _child(self, parent: str, command: str) -> str:
        id = hashlib.sha256(os.fsencode(f"{parent} {command}")).hexdigest()[:16]
        if id not in self._steps:
            self._spend(_EFFORT_OF_A_STEP + sum(1 for _ in lineage(self._steps, parent)))
            self._steps[id] = BuildStep(parent)
        return id

    def _note(self, kind: str, number: str, text: str) -> None:
        id = self._ids[number]
        step = self._steps[id]
        if kind == "f":
            self._failed += [id] * (number not in self._merged)
        elif kind == "t":
            # What the build's own shell prints goes to the log.
            step.tells |= {self._ids[text]} - {id, _ROOT_STEP}
        elif kind == "w":
            self._write(step, text)
        else:
            {"r": step.reads, "k": step.looks, "l": step.lists}[kind].add(intern(text))

    def _write(self, step: BuildStep, path: str) -> None:
        step.writes.add(intern(path))
        self._written.add(path)
        while (path := path.rpartition("/")[0]) and path not in self._folders:
            self._spend(1 + len(path) // 100)
            self._folders.add(path)

    def _move(self, id: str, source: str | None, target: str) -> None:
        """A step of its own: cargo links what rustc made, and is none the wiser for it."""
        if target.startswith(STORES):
            return
        if not self._steps[id].checks_itself:
            id = self._child(id, f"move to {target}")
        step = self._steps[id]
        self._write(step, target)
        if source is None or source.startswith(STORES):
            return
        step.reads.add(source)
        if source in self._folders:
            self._spend(len(self._written) // 20)
            for path in [each for each in self._written if each.startswith(f"{source}/")]:
                self._spend(2 + len(target) // 50)
                step.reads.add(path)
                self._write(step, target + path.removeprefix(source))

    def _mark_failures(self) -> str | None:
        """A probe may fail in a step that succeeds. Gives the last failure that was its own."""
        failed = {*self._failed, _ROOT_STEP}
        in_order = reversed(dict.fromkeys(reversed(self._failed)))
        fatal = [id for id in in_order if failed.issuperset(lineage(self._steps, id))]
        for id in fatal:
            self._steps[id].has_failed = True
        parents = {self._steps[id].parent for id in fatal}
        return next((id for id in reversed(fatal) if id not in parents), None)
