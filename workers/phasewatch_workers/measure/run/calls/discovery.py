"""Phases for a workload whose config names none: cut from the base's call tree, and then kept."""

import os
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace

from phasewatch.core.call_analysis.cuts import cut, share_of_other
from phasewatch.core.call_analysis.names import phase_names
from phasewatch.core.errors import MeasurementError
from phasewatch.core.records import Note
from phasewatch.core.results import OTHER_PHASE
from phasewatch.report.call_notes import CallNote
from phasewatch_workers.measure.engines.interface import Counts, RecordedCalls
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.git.repository import Commit, Revision
from phasewatch_workers.measure.phases.kept_cuts import Cut, KeptCuts, KnownCuts
from phasewatch_workers.measure.run.count_pool import Counting
from phasewatch_workers.measure.run.counted_runs import Counted
from phasewatch_workers.measure.run.native_runs import NativeRuns
from phasewatch_workers.measure.run.runnable import Runnable

# Of a workload with many files, the largest.
_CASES_LOOKED_AT = 3
# The tree is looked at again once `other` has gained this share of the whole.
_GROWTH_OF_OTHER = 0.2
_GROWTH_OF_FUNCTIONS = 1.25


def workload_of(runnable: Runnable) -> tuple[str, str | None]:
    """The cases that have one cut."""
    return runnable.case.workload.name, runnable.case.variant.name


def is_discoverable(runnable: Runnable) -> bool:
    phases, engine = runnable.phases, runnable.bench.machine.engine
    is_asked = phases.discover and not phases.functions and not runnable.timers
    is_counted = engine and engine.abilities.sees_functions and "instructions" in runnable.metrics
    return bool(is_asked and is_counted)


class Discovery:
    """For one workload and variant."""

    def __init__(
        self, base: Revision, cases: Sequence[NativeRuns], known: KnownCuts, *, may_cut: bool
    ) -> None:
        """`cases` are the base's. Without `may_cut`, it only uses what is kept."""
        first = cases[0].runnable
        self._may_cut, self._is_settled, self._is_looking = may_cut, False, False
        self._cases = sorted(cases, key=lambda each: -_input_bytes(each.runnable))[
            :_CASES_LOOKED_AT
        ]
        self._kept = KeptCuts(first.bench.cache)
        self._may_keep = not (isinstance(base, Commit) and base.foreign_to)
        project = base.repository.url if isinstance(base, Commit) else (base.path, first.commands)
        self._key = cache_key(str(project), workload_of(first))
        self._cut = self._kept.read(self._key)
        # History's cut is the same on every worker.
        names = ((each.runnable.case.name, first.case.variant.name) for each in cases)
        stored = next((known[name] for name in names if name in known), None)
        if stored and (self._cut is None or self._cut.phases != stored):
            self._cut = Cut(stored)
        self._looks: dict[str, Future[tuple[Counted, bool]]] = {}
        self.note: Note | None = None

    def start(self, counting: Counting) -> None:
        if self._cut is None:
            self._look(counting)

    def recorded(self, runnable: Runnable) -> RecordedCalls | None:
        """The base's tree, if it was needed for the cut."""
        look = self._looks.get(runnable.case.name)
        return look.result()[0].counts.calls if look and not look.exception() else None

    def applied(self, runnable: Runnable) -> Runnable:
        self._finish_looking()
        phases = self._cut.phases if self._cut else {}
        functions = {name: tuple(globs) for name, globs in phases.items()}
        own = runnable.phases.model_copy(update={"functions": functions})
        return replace(runnable, phases=own, has_discovered_phases=bool(functions))

    def revise(self, of_base: Sequence[Counts], counting: Counting) -> bool:
        """Whether the cut no longer fitted these counts, which were made with it, and changed."""
        before = self._cut
        if self._is_settled or not (before and of_base):
            return False
        cause = _why_stale(before, of_base)
        if cause:
            self._look(counting)
            self._finish_looking()
        self._is_settled = True
        if not self._cut or self._cut.phases == before.phases:
            return False
        if before.phases:
            now = ", ".join(f"`{name}`" for name in self._cut.phases or of_base[0].marks)
            self.note = CallNote.PHASES_CHANGED.note(cause=cause, phases=now or "none")
        return True

    def _look(self, counting: Counting) -> None:
        self._is_settled, self._is_looking = True, self._may_cut
        for each in self._cases if self._may_cut else ():
            self._looks[each.runnable.case.name] = counting.for_calls(each.runnable, each.longest_s)

    def _finish_looking(self) -> None:
        if not self._is_looking:
            return
        self._is_looking = False
        try:
            counts = [look.result()[0].counts for look in self._looks.values()]
        except MeasurementError:
            # The counted run that follows fails too, and says why.
            return
        self._cut = _cut_of(counts, self._cut or Cut())
        if self._may_keep:
            self._kept.write(self._key, self._cut)


def _cut_of(counts: Sequence[Counts], before: Cut) -> Cut:
    functions = max(len(each.functions) for each in counts)
    # A compiler that marks its own phases knows best.
    if any(each.marks for each in counts):
        return Cut({}, 0, functions)
    trees = [each.calls.profile for each in counts if each.calls]
    kept = {globs[0]: name for name, globs in before.phases.items()}
    chosen = cut(trees, kept) if trees else []
    phases = {
        kept.get(function, name): [function]
        for function, name in zip(chosen, phase_names(chosen), strict=True)
    }
    return Cut(phases, share_of_other(trees, chosen) if chosen else 1, functions)


def _why_stale(kept: Cut, of_base: Sequence[Counts]) -> str | None:
    if any(each.marks for each in of_base):
        return "the compiler now marks its own" if kept.phases else None
    if not kept.phases:
        functions = max(len(each.functions) for each in of_base)
        has_grown = functions > _GROWTH_OF_FUNCTIONS * kept.functions
        return "there is more to cut" if has_grown or not kept.other else None
    for name in kept.phases:
        if not any(any(each.matches[name].values()) for each in of_base):
            return f"`{name}` no longer runs"
    other = sum(each.phases[OTHER_PHASE].instructions for each in of_base)
    whole = sum(phase.instructions for each in of_base for phase in each.phases.values())
    return "`other` had grown" if other / whole > kept.other + _GROWTH_OF_OTHER else None


def _input_bytes(runnable: Runnable) -> int:
    file, inputs = runnable.case.values.get("file"), runnable.setting.mounts.get("inputs")
    path = inputs.source / file if file and inputs else None
    return path.lstat().st_size if path and os.path.lexists(path) else 0
