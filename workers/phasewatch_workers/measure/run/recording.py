"""Turning the results of a batch's stages into the measurements, notes and details of its sides."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from phasewatch.core.comparison import FUNCTIONS_KEPT
from phasewatch.core.metrics import GROWTH, Probe, metric_named
from phasewatch.core.profiles import trimmed
from phasewatch.core.records import Note, grouped
from phasewatch.core.results import (
    Measurement,
    Subject,
    Unmeasured,
    UnmeasuredCause,
    WorkloadDetails,
)
from phasewatch_workers.measure.plan.cases import inputs_digest
from phasewatch_workers.measure.run.job import (
    FailedCase,
    Finding,
    JobContext,
    Result,
    by_case,
    working,
)
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.run.stages.first_counts import Foreign, Samples
from phasewatch_workers.measure.run.stages.self_timing import SelfTimed
from phasewatch_workers.measure.run.stages.traces import Traces
from phasewatch_workers.measure.sides import Entry, WorkloadNote

# Over all cases of a large job, to bound its memory.
_FUNCTIONS_HELD = 250_000
# Why a machine that has the means may still give no number.
_CAUSES: dict[Probe, UnmeasuredCause] = {Probe.COUNTER: "runtime", Probe.SIZES: "sizes"}


def failures_in(results: Sequence[Result]) -> list[Entry]:
    return [(each.runnable.side, each.failure) for each in results if isinstance(each, FailedCase)]


def entries_of(
    job: JobContext, counted: Sequence[Runnable], results: Sequence[Result]
) -> Iterator[Entry]:
    yield from failures_in(results)
    in_order = sorted(working(results, Result), key=_row_order)
    by_place = grouped(in_order, lambda each: each.runnable.where)
    paths = {e.runnable.case.title for e in working(results, Samples) if e.needs_its_path(job)}
    for of_case in by_case(counted):
        details = {}
        for (title, side), own in grouped(of_case, lambda each: each.where).items():
            if (title, side) not in by_place:
                continue
            timed = {each.runnable.subject for each in working(by_place[title, side], SelfTimed)}
            findings = [e for e in _findings(by_place[title, side]) if not _is_cost_of(timed, e)]
            details[side] = _details(job, own[0], findings)
            yield from ((side, gap) for each in own for gap in _unmeasured(each, findings, timed))
            for each in findings if title in paths else _without_path(findings):
                if not isinstance(each, Mapping):
                    yield side, WorkloadNote(title, each) if isinstance(each, Note) else each
        profiles = [each.calls for each in details.values()]
        if len(job.plan.batches) > 1 and not any(each.is_tree for each in profiles):
            profiles = trimmed(profiles, FUNCTIONS_KEPT, _FUNCTIONS_HELD // len(job.plan.cases))
        for side, calls in zip(details, profiles, strict=True):
            yield side, details[side].with_calls(calls)


def _without_path(findings: Sequence[Finding]) -> Iterator[Finding]:
    return (e for e in findings if not (isinstance(e, Measurement) and e.metric == "critical-path"))


def _row_order(result: Result) -> tuple[bool, bool]:
    return isinstance(result, Traces), result.runnable.subject is Subject.PROGRAM


def _findings(results: Sequence[Result]) -> list[Finding]:
    foreign = {subject for each in working(results, Foreign) for subject in each.subjects}
    return [
        each.model_copy(update={"foreign": True})
        if isinstance(each, Measurement) and each.subject in foreign
        else each
        for result in results
        for each in result.findings()
    ]


def _is_cost_of(subjects: Collection[Subject], finding: Finding) -> bool:
    if not (isinstance(finding, Measurement) and finding.subject in subjects):
        return False
    return metric_named(finding.metric).probe is not Probe.FILE


def _unmeasured(
    runnable: Runnable, findings: Sequence[Finding], self_timed: Collection[Subject]
) -> Iterator[Unmeasured]:
    case, subject, machine = runnable.case, runnable.subject, runnable.bench.machine
    totals = (each for each in findings if isinstance(each, Measurement) and each.phase is None)
    measured = {each.metric for each in totals if each.subject is subject}
    sized = [GROWTH] if case.workload.sizes and subject is Subject.COMPILER else []
    for metric in (e for e in dict.fromkeys([*runnable.metrics, *sized]) if e not in measured):
        probe = metric_named(metric).probe
        if metric_named(metric).is_optional and metric not in case.named_metrics:
            continue
        # Sizes are among the default metrics even where there is no output.
        if probe is not Probe.FILE and case.thresholds[metric] is not None:
            has_means = machine.engine and machine.offers(metric)
            cause = _CAUSES.get(probe, "machine") if has_means else "machine"
            yield Unmeasured(
                workload=case.name,
                variant=case.variant.name,
                subject=subject,
                metric=metric,
                cause="clock" if subject in self_timed else cause,
            )


def _details(job: JobContext, runnable: Runnable, findings: Sequence[Finding]) -> WorkloadDetails:
    case = runnable.case
    fields: dict[str, Any] = {"workload": case.name, "variant": case.variant.name}
    fields |= {"repeatable": case.repeatable, "profile": case.workload.profile}
    # Only history compares one commit's inputs with another's.
    if job.joins_history:
        fields["config_digest"] = case.config_digest
        fields["inputs_digest"] = inputs_digest(case, job.sources)
    for more in (each for each in findings if isinstance(each, Mapping)):
        for name, value in more.items():
            fields[name] = fields.get(name, {}) | value if isinstance(value, dict) else value
    details = WorkloadDetails(**fields)
    if details.tree:
        return details.with_calls(details.tree.model_copy(update={"exact": details.functions}))
    return details
