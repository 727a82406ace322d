"""What the stages of one job share, and what their results have in common."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, TypeVar

from phasewatch.core.records import Note, grouped
from phasewatch.core.results import CheckResult, Failure, Measurement
from phasewatch.frozen import frozen
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.workbench import Workbench
from phasewatch_workers.measure.plan import Plan
from phasewatch_workers.measure.purpose import JobSettings
from phasewatch_workers.measure.run.python_setup import PythonSetup
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.sides import Disproof, Side

if TYPE_CHECKING:
    from phasewatch_workers.measure.explain.edits import SourceChange

# A mapping has fields of the case's WorkloadDetails.
Finding = Measurement | Note | Disproof | Failure | CheckResult | Mapping[str, object]
Kind = TypeVar("Kind", bound="Result")


@frozen
class JobContext:
    settings: JobSettings
    plan: Plan
    sides: Sequence[Side]
    sources: Sources
    bench: Workbench

    @cached_property
    def python_setup(self) -> PythonSetup:
        return PythonSetup(self.bench)

    @cached_property
    def changes(self) -> Mapping[Side, "SourceChange"]:
        """Of each head that is a commit of the base's repository."""
        from phasewatch_workers.measure.explain.edits import SourceChange
        from phasewatch_workers.measure.explain.source_diff import SourceDiff

        base, built_at = self.sides[0].revision, self.bench.path("src")
        diffs = {side: SourceDiff.between(base, side.revision, built_at) for side in self.sides[1:]}
        return {side: SourceChange(self.bench, diff) for side, diff in diffs.items() if diff}

    @property
    def joins_history(self) -> bool:
        """The profile of a commit may too, since it can be uploaded."""
        return not self.settings.purpose.compares and isinstance(self.sides[0].revision, Commit)

    @property
    def is_one_off(self) -> bool:
        """Whether the numbers are only shown, and neither judged nor kept."""
        return not (self.settings.purpose.compares or self.joins_history)

    def comparable(self, runnables: Iterable[Runnable], least_sides: int = 2) -> list[Runnable]:
        """Without the base, or without any head, nobody would see a case's numbers."""
        kept, least = [], min(least_sides, len(self.sides))
        for own in by_case(runnables):
            if own[0].side.is_base and len({each.side for each in own}) >= least:
                kept += own
        return kept


@frozen(eq=False)
class Result:
    """What a stage found out about one case on one side. A subclass adds what later stages read."""

    runnable: Runnable
    found: Sequence[Finding] = field(default=(), kw_only=True)
    # Whether the stages get to see it in the job's later batches too.
    lasts: ClassVar[bool] = False

    def findings(self) -> Iterable[Finding]:
        """What goes into the side's results."""
        return self.found

    def finish(self, job: JobContext) -> None:
        """Once its batch is recorded: keeps what later jobs can use, and removes its files."""


@frozen(eq=False)
class FailedCase(Result):
    """The case has no numbers on this side, whatever its other runs gave."""

    failure: Failure


def by_case(runnables: Iterable[Runnable]) -> Iterable[list[Runnable]]:
    return grouped(runnables, lambda each: each.case.title).values()


def working(results: Sequence[Result], kind: type[Kind]) -> list[Kind]:
    """The results of one kind, but for those of a case that has failed on their side."""
    failed = {each.runnable.where for each in results if isinstance(each, FailedCase)}
    return [
        each for each in results if isinstance(each, kind) and each.runnable.where not in failed
    ]
