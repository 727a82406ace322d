"""Phases for a workload whose config names none: cut from the base's call tree, and then kept."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import field, replace
from functools import partial

from pydantic import ValidationError

from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import adapter, grouped
from phasewatch.core.results import OTHER_PHASE, Subject
from phasewatch.frozen import frozen
from phasewatch_workers.measure.engines.interface import Counts, RecordedCalls
from phasewatch_workers.measure.engines.simulator import SIMULATED
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.run.job import JobContext, Result, working
from phasewatch_workers.measure.run.requests import (
    Done,
    RunRequest,
    Stage,
    outcomes_of,
    together,
    value_of,
)
from phasewatch_workers.measure.run.runnable import Runnable, Where
from phasewatch_workers.measure.run.stages.first_counts import Samples, count_run, first_count

# Of a workload with many files, only so many of the largest have their calls recorded for the cut.
_CASES_LOOKED_AT = 3
# The tree is looked at again once `other` has gained this share of the whole.
_GROWTH_OF_OTHER = 0.2
_GROWTH_OF_FUNCTIONS = 1.25


@frozen
class Cut:
    """A division of a compiler into phases, each with its globs."""

    # Empty where there was nothing to cut.
    phases: dict[str, list[str]] = field(default_factory=dict)
    # When the tree was last looked at: the share that no phase had, and how many functions ran.
    other: float = 0
    functions: int = 0


_Trees = Mapping[Where, RecordedCalls | None]


@frozen(eq=False)
class Discovery(Result):
    """The cut with which this job counts all the files of one workload, in one variant."""

    cut: Cut
    is_new: bool = False
    lasts = True

    def finish(self, job: JobContext) -> None:
        base = self.runnable.side.revision
        if self.is_new and not (isinstance(base, Commit) and base.foreign_to):
            job.bench.cache.keep(
                "cuts", _key_of(self.runnable), adapter(Cut).dump_json(self.cut).decode()
            )


def counts_in_phases(
    job: JobContext, runnables: Sequence[Runnable], earlier: Sequence[Result]
) -> Stage[list[Result]]:
    """The first counts, with discovered phases where the config names none."""
    cuts = {_workload_of(each.runnable): each.cut for each in working(earlier, Discovery)}
    workloads = grouped(runnables, _workload_of).items()
    return together(_count_workload(job, own, cuts.get(name)) for name, own in workloads)


def _count_workload(
    job: JobContext, runnables: Sequence[Runnable], settled: Cut | None
) -> Stage[list[Result]]:
    first = runnables[0]
    is_asked = first.phases.discover and not first.phases.functions and not first.timers
    if settled or not (is_asked and first.sees_functions and "instructions" in first.metrics):
        return (yield from _count(job, runnables, settled or Cut(), {}))
    of_base = [each for each in runnables if _is_bases_compiler(each)]
    notes = []
    if known := _known_cut(job, of_base):
        # That a cut no longer fits shows in the base's counts.
        results = yield from _count(job, runnables, known, {})
        samples = working(results, Samples)
        counts = [each.first.counts for each in samples if _is_bases_compiler(each.runnable)]
        if not (counts and (cause := _why_stale(known, counts))):
            return [Discovery(first, known), *results]
    found, trees = yield from _discover(job, of_base, known or Cut())
    if known and found.cut.phases == known.phases:
        return [found, *results]
    if known and known.phases:
        now = ", ".join(f"`{name}`" for name in found.cut.phases or counts[0].marks) or "none"
        note = NoteKind.PHASES_CHANGED.note(cause=cause, phases=now)
        notes = [Result(each, found=[note]) for each in runnables]
    return [found, *notes, *(yield from _count(job, runnables, found.cut, trees))]


def _count(
    job: JobContext, runnables: Sequence[Runnable], cut: Cut, trees: _Trees
) -> Stage[list[Result]]:
    stages, functions = [], {name: tuple(globs) for name, globs in cut.phases.items()}
    for where, (compiler, *programs) in grouped(runnables, lambda each: each.where).items():
        if functions:
            phases = compiler.phases.model_copy(update={"functions": functions})
            compiler = replace(compiler, phases=phases, has_discovered_phases=True)
        stages.append(first_count(job, [compiler, *programs], trees.get(where)))
    return together(stages)


def _discover(
    job: JobContext, of_base: Sequence[Runnable], before: Cut
) -> Stage[tuple[Discovery, _Trees]]:
    """A new cut, from runs without phases that record the base's calls, and also those calls."""
    if not job.settings.discovers:
        return Discovery(of_base[0], before), {}
    largest = sorted(of_base, key=_input_bytes, reverse=True)[:_CASES_LOOKED_AT]
    metrics = [name for name in of_base[0].metrics if name not in SIMULATED]
    recording = [replace(each, records_calls=True, metrics=metrics) for each in largest]
    runs = [count_run(f"Finding the phases of {each.case.title}", each) for each in recording]
    outcomes = zip(largest, (yield from outcomes_of(runs)), strict=True)
    counts = {each.where: done.value.counts for each, done in outcomes if isinstance(done, Done)}
    trees = {where: each.calls for where, each in counts.items()}
    if len(counts) < len(largest):
        # If a run failed, the count that follows fails too, and says why.
        return Discovery(of_base[0], before), trees
    # As a run, it is worked out once, however often this stage is gone through.
    cutting = RunRequest(partial(_cut_of, [*counts.values()], before), owner=(*runs, repr(before)))
    return Discovery(of_base[0], (yield from value_of(cutting)), is_new=True), trees


def _is_bases_compiler(runnable: Runnable) -> bool:
    return runnable.side.is_base and runnable.subject is Subject.COMPILER


def _workload_of(runnable: Runnable) -> tuple[str, str | None]:
    """Each of a harness's benchmarks may run another part of the compiler."""
    case = runnable.case
    return case.name if case.harness else case.workload.name, case.variant.name


def _key_of(of_base: Runnable) -> str:
    base = of_base.side.revision
    project = base.repository.url if isinstance(base, Commit) else (base.path, of_base.commands)
    return cache_key(str(project), _workload_of(of_base))


def _known_cut(job: JobContext, of_base: Sequence[Runnable]) -> Cut | None:
    """It is read even when the caches are off, since series would otherwise break."""
    kept, known = None, job.settings.known_cuts
    with suppress(ValidationError):
        kept = adapter(Cut).validate_json(job.bench.cache.recall("cuts", _key_of(of_base[0])) or "")
    # History's cut goes before this machine's, since it is the same on every worker.
    names = ((each.case.name, each.case.variant.name) for each in of_base)
    stored = next((known[name] for name in names if name in known), None)
    return Cut(stored) if stored and (kept is None or kept.phases != stored) else kept


def _cut_of(counts: Sequence[Counts], before: Cut) -> Cut:
    functions = max(len(each.functions) for each in counts)
    # A compiler that marks its own phases knows best.
    if any(each.marks for each in counts):
        return Cut({}, 0, functions)
    from phasewatch.core.structure.cuts import cut, share_of_other

    trees = [each.calls.profile for each in counts if each.calls]
    phases = cut(trees, before.phases) if trees else {}
    return Cut(phases, share_of_other(trees, phases) if phases else 1, functions)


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
