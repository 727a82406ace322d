"""Collects each side's results as a job goes."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from phasewatch.core import results
from phasewatch.core.config import Config
from phasewatch.core.config.tables import Derived
from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.metrics import METRICS
from phasewatch.core.records import Note
from phasewatch.core.seeds import with_samples
from phasewatch.report.note_kinds import unknown_kinds
from phasewatch.report.notes import located
from phasewatch_workers.measure.git.repository import Commit, Revision
from phasewatch_workers.measure.host.workbench import RunSetting, Tracker


@dataclass(frozen=True)
class Built:
    setting: RunSetting
    # Of all that workloads can read of it. None for an installed compiler, which could read
    # anything, so that its counts are never cached.
    digest: str | None
    size_bytes: int | None
    seconds: float | None = None
    was_cached: bool = False


@dataclass(eq=False)
class Side:
    revision: Revision
    name: str
    tracker: Tracker
    # By the name of the variants that shaped the build. A failed build is missing.
    builds: dict[str | None, Built] = field(default_factory=dict)
    measurements: list[results.Measurement] = field(default_factory=list)
    details: list[results.WorkloadDetails] = field(default_factory=list)
    checks: list[results.CheckResult] = field(default_factory=list)
    failures: list[results.Failure] = field(default_factory=list)
    unmeasured: list[results.Unmeasured] = field(default_factory=list)
    # Each doubt, with the workloads that raised it.
    doubts: dict[Note, list[str]] = field(default_factory=dict)

    def fail(
        self,
        step: Literal["fetch", "build", "workload"],
        error: PhasewatchError,
        workload: str | None = None,
        variant: str | None = None,
    ) -> None:
        log = error.log if isinstance(error, MeasurementError) else ""
        where = {"workload": workload, "variant": variant}
        self.add(results.Failure(step=step, message=str(error), log=log, **where))

    def add(self, failure: results.Failure) -> None:
        if failure not in self.failures:
            self.failures.append(failure)
            what = failure.workload or failure.step
            self.tracker.log(f"{what} ({self.name}): {failure.message}\n{failure.log}".rstrip())

    def doubt(self, workload: str, note: Note) -> None:
        self.doubts.setdefault(note, []).append(workload)


def sides_of(revisions: Sequence[Revision], tracker: Tracker) -> list[Side]:
    names = {1: ["head"], 2: ["base", "head"]}.get(len(revisions)) or [
        _info(revision, {}).short_name for revision in revisions
    ]
    return [Side(revision, name, tracker) for revision, name in zip(revisions, names, strict=True)]


def results_of(
    sides: Sequence[Side],
    config: Config,
    repositories: dict[str, str],
    notes: Sequence[Note],
    testbed: results.TestbedInfo | None = None,
) -> list[results.RevisionResult]:
    aside = {workload.name for workload in config.workloads if not workload.headline}
    notes = [*notes, *unknown_kinds(config.report.silence)]
    return [
        results.RevisionResult(
            revision=_info(side.revision, repositories),
            measurements=[*side.measurements, *derive(config.derived, side.measurements)],
            details=[
                each.model_copy(update={"headline": False}) if each.workload in aside else each
                for each in side.details
            ],
            checks=side.checks,
            failures=side.failures,
            unmeasured=side.unmeasured,
            notes=[*notes, *(_located(note, sides) for note in side.doubts)],
            silenced=list(config.report.silence),
            reference=config.reference,
            testbed=testbed,
        )
        for side in sides
    ]


def _info(revision: Revision, repositories: dict[str, str]) -> results.RevisionInfo:
    sha = revision.sha if isinstance(revision, Commit) and not revision.is_working_tree else None
    return results.RevisionInfo(sha=sha, label=revision.label, repositories=repositories)


def _located(note: Note, sides: Sequence[Side]) -> Note:
    """A doubt stands once, however many workloads and sides raised it."""
    doubting = [side for side in sides if note in side.doubts]
    workloads = list(dict.fromkeys(name for side in doubting for name in side.doubts[note]))
    return located(note, workloads, [side.name for side in doubting if doubting != list(sides)])


def derive(
    rules: Iterable[Derived], measurements: Sequence[results.Measurement]
) -> Iterator[results.Measurement]:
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


def _difference(whole: results.Measurement, part: results.Measurement) -> results.Measurement:
    samples = [a - b for a, b in zip(whole.samples, part.samples, strict=False)]
    blocks = whole.large_blocks, part.large_blocks
    first = whole.model_copy(
        update={
            "samples": (samples[0],),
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
