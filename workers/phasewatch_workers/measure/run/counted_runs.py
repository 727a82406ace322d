"""Running a case under an engine."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from phasewatch.core.errors import MeasurementError
from phasewatch.core.metrics import DEFAULT_METRICS, EXACT_THRESHOLD, METRICS, Probe
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import Note
from phasewatch.core.results import OTHER_PHASE, Measurement, PhaseSource, Produced, Subject
from phasewatch.frozen import frozen
from phasewatch_workers.measure.engines.interface import (
    CountRequest,
    Counts,
    Engine,
    Reach,
    RecordedCalls,
    Tally,
)
from phasewatch_workers.measure.engines.iterations import iterations_done, per_iteration
from phasewatch_workers.measure.engines.simulator import find_simulator
from phasewatch_workers.measure.host.workbench import Workdir
from phasewatch_workers.measure.plan.flag_placement import Argv
from phasewatch_workers.measure.run.outputs import output_digest
from phasewatch_workers.measure.run.own_code import without_interpreters_calls
from phasewatch_workers.measure.run.printed import produced
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.sandbox.interface import Mount
from phasewatch_workers.measure.sandbox.process import Streams
from phasewatch_workers.measure.sides import Disproof

# Valgrind runs a long program 10 to 60 times slower, and takes seconds to start each process.
_SLOWDOWN = 100
_START_S = 300
# Where a runtime widens the default threshold: to this share, but to no more than this amount.
_LOOSE = {
    # V8 compiles code anew after what a collection has shown it, and that code allocates otherwise.
    ("Node", "allocated-bytes"): (0.02, 2 << 20),
    # What a loop costs before the JIT has compiled it, in a run of any length.
    ("JVM", "instructions"): (0.005, 20_000_000),
}


@frozen
class Counted:
    counts: Counts
    output_digest: str | None
    # Whether the compiler's timers were on, which may send its output elsewhere.
    was_traced: bool = False
    # For a workload without an `output`, which may have no native run.
    produced: Produced | None = None


def request_for(runnable: Runnable) -> CountRequest:
    return CountRequest(
        phases=runnable.phases.functions,
        allocators=runnable.phases.allocators,
        functions=runnable.subject is Subject.COMPILER and "instructions" in runnable.metrics,
        heap="peak-heap" in runnable.metrics,
        sizes="allocated-bytes" in runnable.metrics,
        pages="code-pages" in runnable.metrics,
        metrics=[each for each in runnable.wanted(Probe.COUNTER) if each not in DEFAULT_METRICS],
        seed=runnable.seed if runnable.case.repeatable else None,
        cores=runnable.case.cores,
        own_paths=runnable.own_paths,
        reach_paths=[*map(runnable.bench.path, ("src", "inputs")), *runnable.users_checkout],
        interpreted=runnable.is_interpreted,
        stopwatch=runnable.case.harness.stopwatch if runnable.case.harness else None,
        calls=runnable.records_calls,
        lines_path=runnable.lines_path,
    )


def count(runnable: Runnable) -> Counted:
    request, machine = request_for(runnable), runnable.bench.machine
    counter, simulator = machine.engine, machine.simulator
    assert counter, "no stage asks for a count on a machine without an engine"
    counted = _count_with_calls_if_possible(runnable, counter, request)
    if runnable.subject is Subject.COMPILER:
        counted = replace(counted, counts=without_interpreters_calls(runnable, counted.counts))
    if simulator is None or simulator.abilities.metrics.isdisjoint(request.metrics):
        return counted
    counts, simulated = counted.counts, _count_once(runnable, simulator, request).counts
    total = replace(counts.total, more=counts.total.more | simulated.total.more)
    warnings = list(dict.fromkeys([*counts.warnings, *simulated.warnings]))
    return replace(counted, counts=replace(counts, total=total, warnings=warnings))


def simulate(runnable: Runnable) -> Counts:
    machine = runnable.bench.machine
    if not (simulator := machine.simulator or find_simulator(machine.home / "tools")):
        raise MeasurementError("There is no simulator.")
    return _count_once(runnable, simulator, CountRequest(stalls=True)).counts


def instructions_at_pace(runnable: Runnable, ns_per_instruction: int) -> int:
    counter = runnable.bench.machine.engine
    assert counter, "only a case that has been counted is tried again"
    request = CountRequest(seed=1, clock_pace=ns_per_instruction, cores=runnable.case.cores)
    return _count_once(runnable, counter, request).counts.total.instructions


def reach_of_scripts(runnable: Runnable) -> Reach:
    request = replace(request_for(runnable), source_functions=True, calls=False, lines_path=None)
    counter = runnable.bench.machine.engine
    if not (counter and (reach := _count_once(runnable, counter, request).counts.reach)):
        raise MeasurementError("The run did not show its functions.")
    return reach


def _count_with_calls_if_possible(
    runnable: Runnable, counter: Engine, request: CountRequest
) -> Counted:
    try:
        return _count(runnable, counter, request)
    except MeasurementError as error:
        if not request.calls:
            raise
        note = NoteKind.NO_CALLS.note(cause=error)
    # The calls only explain the counts, so they must not cost the workload its verdict.
    plain = _count(runnable, counter, replace(request, calls=False, lines_path=None))
    return replace(plain, counts=replace(plain.counts, warnings=[*plain.counts.warnings, note]))


def _count(runnable: Runnable, counter: Engine, request: CountRequest) -> Counted:
    plain = _count_once(runnable, counter, request)
    needs_bytes = request.sizes and plain.counts.hides_bytes
    if not (plain.counts.hides_functions or needs_bytes):
        return plain
    request = replace(request, source_functions=True, functions=False, pages=False)
    try:
        shown = _count_once(runnable, counter, request).counts
    except MeasurementError as error:
        if request.calls and (request.phases or needs_bytes):
            # It may yet work without the calls.
            raise
        return replace(plain, counts=_totals_only(plain.counts, error))
    seen = replace(plain.counts, calls=shown.calls or plain.counts.calls, reach=shown.reach)
    plain = replace(plain, counts=_with_bytes_of(shown, seen) if needs_bytes else seen)
    if (shown.matches, shown.unmatched) == (plain.counts.matches, plain.counts.unmatched):
        return plain
    note = NoteKind.PHASES_FROM_OWN_RUN.note(runtimes=" and ".join(shown.runtimes))
    counts = replace(
        plain.counts,
        phases=shown.phases,
        timeline=shown.timeline,
        matches=shown.matches,
        unmatched=shown.unmatched,
        warnings=list(dict.fromkeys([*plain.counts.warnings, *shown.warnings, note])),
    )
    return replace(plain, counts=counts)


def _totals_only(counts: Counts, error: MeasurementError) -> Counts:
    """Whether a pattern matches is unknown, and the calls are only the interpreter's."""
    note = NoteKind.NO_SECOND_RUN.note(runtimes=" and ".join(counts.runtimes), cause=error)
    counts = replace(counts, warnings=[*counts.warnings, note], calls=None)
    if not counts.hides_functions or (counts.marks and not counts.matches):
        return counts
    return replace(counts, phases={}, matches={}, unmatched=[], marks=[])


def _with_bytes_of(shown: Counts, plain: Counts) -> Counts:
    def merged(tally: Tally, other: Tally | None) -> Tally:
        return replace(tally, allocated_bytes=other.allocated_bytes if other else None)

    phases = {name: merged(each, shown.phases.get(name)) for name, each in plain.phases.items()}
    return replace(plain, total=merged(plain.total, shown.total), phases=phases)


def _count_once(runnable: Runnable, counter: Engine, request: CountRequest) -> Counted:
    with runnable.bench.cpu(), runnable.prepared() as workdir:
        argvs = runnable.argvs(workdir)
        counts, streams = run_counted(runnable, workdir, counter, request, argvs)
        if harness := runnable.case.harness:
            times = iterations_done(harness, streams[0]) or runnable.iterations
            # What it prints is the harness's report, and no sign of the work that was done.
            return Counted(per_iteration(counts, times), None)
        if runnable.subject is Subject.PROGRAM or not runnable.case.workload.output:
            return Counted(counts, None, produced=produced(streams, None))
        runnable.finish(workdir)
        return Counted(counts, output_digest(runnable, workdir))


def run_counted(
    runnable: Runnable,
    workdir: Workdir,
    counter: Engine,
    request: CountRequest,
    argvs: Sequence[Argv],
    envs: Sequence[Mapping[str, str]] = (),
) -> tuple[Counts, list[Streams]]:
    bench, native_s = runnable.bench, runnable.native_s
    reports = workdir.add_folder("reports")
    workdir.setting = workdir.setting.adding({"counter": Mount(counter.directory)})
    timeout_s = _START_S + _SLOWDOWN * (workdir.setting.timeout_s if native_s is None else native_s)
    if runnable.users_folder and native_s is None:
        # A hang must not outlast the user's own limit. If this is too short, a native run is next.
        timeout_s = runnable.case.workload.timeout or timeout_s
    streams, io = [], runnable.case.io(runnable.subject)
    for argv, own_env in zip(argvs, envs or [{}] * len(argvs), strict=True):
        command, env = counter.wrap(
            argv, request, directory=bench.path("counter"), report_dir=bench.path("reports")
        )
        what = runnable.what if native_s is None else f"Under the counter, {runnable.what.lower()}"
        try:
            streams.append(
                workdir.run(what, command, env={**own_env, **env}, timeout_s=timeout_s, io=io)[1]
            )
        except MeasurementError as error:
            workdir.reclaim()
            log = os.linesep.join(filter(None, [error.log, counter.log(reports)]))
            raise MeasurementError(str(error), log) from error
    workdir.reclaim()
    return counter.read(reports, request), streams


def measurements_of(runnable: Runnable, counts: Counts, *, cached: bool) -> Iterator[Measurement]:
    totals = counts.total.by_metric() | {"code-pages": counts.code_pages}
    # A phase whose patterns matched nothing has no number, rather than a zero.
    found = [phase for phase, globs in counts.matches.items() if any(globs.values())]
    # The compiler's own timers give the phases, unless patterns do.
    if runnable.phases.functions or not runnable.timers:
        found = list(dict.fromkeys([*found, *counts.marks]))
    source: PhaseSource = "discovered" if runnable.has_discovered_phases else "functions"
    for metric in runnable.wanted(Probe.COUNTER):
        if (total := totals.get(metric)) is None:
            continue
        whole = _with_runtime(runnable.measurement(metric, [total], cached=cached), counts.total)
        yield _with_runtimes_threshold(whole, counts.runtimes)
        for phase in [*found, OTHER_PHASE] if found and METRICS[metric].by_phase else []:
            if (value := counts.phases[phase].by_metric().get(metric)) is not None:
                part = runnable.measurement(metric, [value], phase=(phase, source), cached=cached)
                yield _with_runtime(part, counts.phases[phase])


def _with_runtimes_threshold(total: Measurement, runtimes: Sequence[str]) -> Measurement:
    found = [_LOOSE[key] for name in runtimes if (key := (name, total.metric)) in _LOOSE]
    if not found or total.threshold != EXACT_THRESHOLD:
        return total
    share, amount = found[0]
    loose = min(share, round(amount / max(total.value, 1), 3))
    return total.model_copy(update={"threshold": max(EXACT_THRESHOLD, loose)})


def _with_runtime(measurement: Measurement, tally: Tally) -> Measurement:
    work = {"instructions": tally.runtime, "critical-path": tally.path_runtime}.get(
        measurement.metric
    )
    return measurement.model_copy(update={"runtime": (work,)}) if work else measurement


def details_of(
    runnable: Runnable, counts: Counts, calls: RecordedCalls | None
) -> dict[str, object]:
    """Fields of WorkloadDetails."""
    matches = counts.matches.items()
    missed = {phase: [glob for glob in globs if not globs[glob]] for phase, globs in matches}
    return {
        "functions": counts.functions,
        "matched": {phase: sorted(set().union(*globs.values())) for phase, globs in matches},
        "unmatched": {phase: globs for phase, globs in missed.items() if globs},
        "discovered": runnable.phases.functions if runnable.has_discovered_phases else {},
        "tree": calls and calls.profile,
        "timeline": counts.timeline
        if counts.is_shared and runnable.case.workload.profile
        else None,
    }


def notes_about(runnable: Runnable, counts: Counts) -> Iterator[Note | Disproof]:
    # Nobody wrote the patterns of discovered phases, so nobody can be asked to mend them.
    are_users = not runnable.has_discovered_phases
    yield from (n for n in counts.warnings if are_users or n.kind != NoteKind.OPEN_PHASE.kind)
    for glob in counts.unmatched:
        if are_users or glob in runnable.phases.allocators:
            yield NoteKind.UNMATCHED_PATTERN.note(glob=glob)
    matched = [glob for globs in counts.matches.values() for glob in globs if globs[glob]]
    if counts.total.allocations:
        matched += (glob for glob in runnable.phases.allocators if glob not in counts.unmatched)
    yield from (Disproof(NoteKind.UNMATCHED_PATTERN.note(glob=glob)) for glob in matched)
    of_the_heap = {"allocations", "peak-heap"}
    of_the_heap |= {"allocated-bytes"} if counts.total.allocated_bytes is None else set()
    if counts.total.allocations is None and of_the_heap & set(runnable.wanted(Probe.COUNTER)):
        managed = NoteKind.MANAGED_HEAP.note(runtimes=" and ".join(counts.runtimes))
        yield managed if counts.runtimes else NoteKind.NO_ALLOCATOR.note()
    other = counts.phases.get(OTHER_PHASE)
    in_phases = sum(each.instructions for each in counts.phases.values())
    if are_users and other and not counts.unmatched and other.instructions * 2 > in_phases:
        yield NoteKind.MOSTLY_OTHER.note()
