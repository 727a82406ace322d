"""The sides of a job, and how all that was found out about them becomes their results."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import field
from typing import Any, Literal

from phasewatch.core import results
from phasewatch.core.config import Config
from phasewatch.core.config.tables import Derived
from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.metrics import METRICS
from phasewatch.core.notes.arranging import located
from phasewatch.core.notes.kinds import noise_note, unknown_kinds
from phasewatch.core.records import Note, grouped
from phasewatch.core.results import (
    CheckResult,
    EditedFunction,
    Failure,
    LeftOut,
    ListedBenchmark,
    Measurement,
    Unmeasured,
    WorkloadDetails,
)
from phasewatch.core.runtime.luck import difference_of
from phasewatch.core.seeds import is_beyond, with_samples
from phasewatch.frozen import frozen
from phasewatch_workers.measure.git.repository import Commit, Revision
from phasewatch_workers.measure.host.workbench import RunSetting, Tracker


@frozen
class Built:
    setting: RunSetting
    # A digest of all the files that workloads can read. An installed compiler could read
    # anything, so it has none, and its counts are never cached.
    digest: str | None
    size_bytes: int | None
    seconds: float | None = None
    was_cached: bool = False
    # {src}, and each repository beside it in which the build left files.
    own_mounts: Sequence[str] = ("src",)
    # As `RevisionResult.tools`.
    tools: Mapping[str, str] = field(default_factory=dict)


@frozen(eq=False)
class Side:
    revision: Revision
    name: str
    is_base: bool


@frozen(eq=False)
class SideBuild:
    side: Side
    variant: Combination
    built: Built | None = None
    failure: Failure | None = None


@frozen
class WorkloadNote:
    workload: str
    note: Note


@frozen
class Disproof:
    """A note that one workload shows to be false, whatever the side's others say."""

    note: Note


class OtherEdits:
    """The head may change the compiler in more ways than its edited functions show."""


# One thing that a step found out about a side.
Entry = tuple[
    Side,
    Measurement
    | WorkloadDetails
    | CheckResult
    | Failure
    | Unmeasured
    | LeftOut
    | ListedBenchmark
    | EditedFunction
    | OtherEdits
    | Note
    | WorkloadNote
    | Disproof,
]


def sides_of(revisions: Sequence[Revision]) -> list[Side]:
    names = {1: ["head"], 2: ["base", "head"]}.get(len(revisions)) or [
        _info(revision, {}).short_name for revision in revisions
    ]
    return [Side(each, names[number], number == 0) for number, each in enumerate(revisions)]


def failure_of(
    step: Literal["fetch", "build", "workload"],
    error: PhasewatchError,
    workload: str | None = None,
    variant: Combination | None = None,
) -> Failure:
    log = error.log if isinstance(error, MeasurementError) else ""
    where = {"workload": workload, "variant": variant.name if variant else None}
    return Failure(step=step, message=str(error), log=log, **where)


def results_of(
    sides: Sequence[Side],
    entries: Iterable[Entry],
    config: Config,
    tracker: Tracker,
    notes: Sequence[Note] = (),
    repositories: Mapping[str, str] | None = None,
    testbed: results.TestbedInfo | None = None,
) -> list[results.RevisionResult]:
    """Sorts the entries into one result for each side, and logs each failure as it arrives."""
    found: dict[Side, dict[type, list[Any]]] = {side: defaultdict(list) for side in sides}
    for side, item in entries:
        if isinstance(item, Failure):
            if item in found[side][Failure]:
                continue
            what = item.workload or item.step
            tracker.log(f"{what} ({side.name}): {item.message}\n{item.log}".rstrip())
        found[side][type(item)].append(item)
    for own in found.values():
        disproved = {each.note for each in own[Disproof]}
        own[WorkloadNote] = [each for each in own[WorkloadNote] if each.note not in disproved]
        derived = list(derive(config.derived, own[Measurement]))
        own[Measurement] += derived
        for total in filter(is_noisy_total, derived):
            own[WorkloadNote].append(WorkloadNote(total.workload or "", noise_note(total.chances)))
    aside = {workload.name for workload in config.workloads if not workload.headline}
    notes = [*notes, *unknown_kinds(config.report.silence)]
    located_notes = _located({side: own[WorkloadNote] for side, own in found.items()})
    return [
        results.RevisionResult(
            revision=_info(side.revision, repositories or {}),
            measurements=own[Measurement],
            details=[
                each.model_copy(update={"headline": False}) if each.workload in aside else each
                for each in own[WorkloadDetails]
            ],
            checks=own[CheckResult],
            failures=own[Failure],
            unmeasured=own[Unmeasured],
            left_out=list(dict.fromkeys(own[LeftOut])),
            benchmarks=own[ListedBenchmark],
            edits=own[EditedFunction],
            has_other_edits=bool(own[OtherEdits]),
            notes=[*notes, *own[Note], *located_notes[side]],
            silenced=list(config.report.silence),
            reference=config.reference,
            testbed=testbed,
        )
        for side, own in found.items()
    ]


def with_tools(
    of_one_side: Sequence[results.RevisionResult], builds: Iterable[SideBuild]
) -> list[results.RevisionResult]:
    tools = {k: v for each in builds if each.built for k, v in each.built.tools.items()}
    return [result.model_copy(update={"tools": tools}) for result in of_one_side]


def _info(revision: Revision, repositories: Mapping[str, str]) -> results.RevisionInfo:
    sha = revision.sha if isinstance(revision, Commit) and not revision.is_working_tree else None
    return results.RevisionInfo(sha=sha, label=revision.label, repositories=dict(repositories))


def _located(notes: Mapping[Side, Sequence[WorkloadNote]]) -> dict[Side, list[Note]]:
    """Each note stands once, with all the workloads and sides that it is about."""
    by_side = {side: grouped(own, lambda each: each.note) for side, own in notes.items()}

    def with_places(note: Note) -> Note:
        sides = [side for side, own in by_side.items() if note in own]
        workloads = dict.fromkeys(each.workload for side in sides for each in by_side[side][note])
        return located(note, [*workloads], [side.name for side in sides if len(sides) < len(notes)])

    return {side: [with_places(note) for note in own] for side, own in by_side.items()}


def is_noisy_total(each: Measurement) -> bool:
    is_judged = each.phase is None and each.threshold is not None
    return is_judged and is_beyond(each.noise, each.threshold)


def derive(rules: Iterable[Derived], measurements: Sequence[Measurement]) -> Iterator[Measurement]:
    """The workloads that are the difference of two others."""
    # Peaks do not subtract, and the difference of two times is mostly noise.
    additive = {name for name, metric in METRICS.items() if metric.by_phase and metric.adds_up}
    own = (each for each in measurements if each.subject is results.Subject.COMPILER)
    totals = {each.key: each for each in own if each.phase is None and each.metric in additive}
    for rule in rules:
        for key, whole in totals.items():
            part = totals.get(key._replace(workload=rule.minus))
            if key.workload == rule.workload and part:
                changed = {"workload": rule.name, "derived_from": rule.workload, "suite": None}
                yield _difference(whole, part).model_copy(update=changed)


def _difference(whole: Measurement, part: Measurement) -> Measurement:
    samples = [a - b for a, b in zip(whole.samples, part.samples, strict=False)]
    blocks = whole.large_blocks, part.large_blocks
    first = whole.model_copy(
        update={
            "samples": (samples[0],),
            "runtime": tuple(map(difference_of, whole.runtime, part.runtime)),
            "chances": tuple(dict.fromkeys(whole.chances + part.chances)),
            "unmatched": whole.unmatched + part.unmatched,
            "large_blocks": {
                size: blocks[0].get(size, 0) - blocks[1].get(size, 0)
                for size in blocks[0] | blocks[1]
            },
        }
    )
    sigmas = [each.noise * each.value for each in (whole, part) if each.noise is not None]
    known = math.hypot(*sigmas) / max(abs(samples[0]), 1) if sigmas else None
    return with_samples(first, samples, known)
