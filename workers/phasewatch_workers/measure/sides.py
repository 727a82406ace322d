"""Collects each side's results as a job goes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from phasewatch.core.config import Config
from phasewatch.core.derived import derive
from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.results import (
    CheckResult,
    Failure,
    Measurement,
    RevisionInfo,
    RevisionResult,
    WorkloadDetails,
)
from phasewatch_workers.measure.build.builder import Built
from phasewatch_workers.measure.git.revisions import Commit, Revision
from phasewatch_workers.measure.progress import Tracker

_WORKLOADS_IN_A_NOTE = 2


@dataclass(eq=False)
class Side:
    revision: Revision
    name: str
    tracker: Tracker
    # By the name of the variants that shaped the build. A failed build is missing.
    builds: dict[str | None, Built] = field(default_factory=dict)
    measurements: list[Measurement] = field(default_factory=list)
    details: list[WorkloadDetails] = field(default_factory=list)
    checks: list[CheckResult] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    # Each doubt, with the workloads that raised it.
    doubts: dict[str, list[str]] = field(default_factory=dict)

    def fail(
        self,
        step: Literal["fetch", "build", "workload"],
        error: PhasewatchError,
        workload: str | None = None,
        variant: str | None = None,
    ) -> None:
        log = error.log if isinstance(error, MeasurementError) else ""
        failure = Failure(
            step=step, message=str(error), workload=workload, variant=variant, log=log
        )
        if failure not in self.failures:
            self.failures.append(failure)
            self.tracker.log(f"{workload or step} ({self.name}): {error}\n{log}".rstrip())

    def doubt(self, workload: str, sentence: str) -> None:
        workloads = self.doubts.setdefault(sentence, [])
        if workload not in workloads:
            workloads.append(workload)


def sides_of(revisions: Sequence[Revision], tracker: Tracker) -> list[Side]:
    names = {1: ["head"], 2: ["base", "head"]}.get(len(revisions)) or [
        _info(revision, {}).short_name for revision in revisions
    ]
    return [Side(revision, name, tracker) for revision, name in zip(revisions, names, strict=True)]


def results_of(
    sides: Sequence[Side], config: Config, repositories: dict[str, str], notes: Sequence[str]
) -> list[RevisionResult]:
    return [
        RevisionResult(
            revision=_info(side.revision, repositories),
            measurements=[*side.measurements, *derive(config.derived, side.measurements)],
            details=side.details,
            checks=side.checks,
            failures=side.failures,
            notes=[*notes, *(_note(sentence, sides) for sentence in side.doubts)],
            reference=config.reference,
        )
        for side in sides
    ]


def _info(revision: Revision, repositories: dict[str, str]) -> RevisionInfo:
    sha = revision.sha if isinstance(revision, Commit) else None
    return RevisionInfo(sha=sha, label=revision.label, repositories=repositories)


def _note(sentence: str, sides: Sequence[Side]) -> str:
    """A doubt stands once, however many workloads and sides raised it."""
    doubting = [side for side in sides if sentence in side.doubts]
    workloads = list(dict.fromkeys(name for side in doubting for name in side.doubts[sentence]))
    where = ", ".join(f"`{name}`" for name in workloads[:_WORKLOADS_IN_A_NOTE])
    if len(workloads) > _WORKLOADS_IN_A_NOTE:
        where += f" and {len(workloads) - _WORKLOADS_IN_A_NOTE} more"
    if len(doubting) < len(sides):
        where += f", on {' and '.join(side.name for side in doubting)} only"
    return f"{sentence} ({where})"
