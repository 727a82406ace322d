"""What `log` and `bisect` find out about a range of commits."""

from collections.abc import Iterable
from typing import Literal

from phasewatch.core.comparison import Comparison, Row
from phasewatch.core.metrics import is_noisy
from phasewatch.core.records import Record, Text, Time
from phasewatch.core.results import Failure
from phasewatch.core.verdicts import Verdict


class NamedCommit(Record):
    sha: str
    subject: Text
    committed_at: Time


class LoggedCommit(NamedCommit):
    # first: it can be measured, but not beside the commit before it. skipped: it cannot at all.
    state: Literal["compared", "first", "skipped"]
    # With its parent, or with the nearest commit before that one which was not skipped.
    comparison: Comparison | None = None
    # Why there is no comparison.
    failures: list[Failure] = []


class CommitLog(Record):
    format: Literal[1] = 1
    # The first commit's parent.
    base: NamedCommit
    commits: list[LoggedCommit]
    # How many more the range has, after Ctrl-C.
    unfinished: int = 0
    notes: list[Text] = []

    @property
    def comparisons(self) -> list[Comparison]:
        return [each.comparison for each in self.commits if each.comparison]


class GuiltyCommit(NamedCommit):
    comparison: Comparison
    # Those just before it that were skipped, so that any of them may be the cause too.
    suspects: list[NamedCommit] = []
    # The merge that brought it into the range's own line.
    merged_by: NamedCommit | None = None


class Remainder(Record):
    """A part of the range that holds some of the change too, and was not searched."""

    base: str
    head: str
    commits: int
    # As a share of the value at the range's start.
    change: float | None


class Bisection(Record):
    format: Literal[1] = 1
    # Of the range's two ends.
    whole: Comparison
    # The total that the search followed. None: nothing moved.
    followed: Row | None = None
    # The largest change comes first.
    culprits: list[GuiltyCommit] = []
    remainders: list[Remainder] = []
    commits: int
    measured: int
    skipped: list[NamedCommit] = []
    notes: list[Text] = []


def has_numbers(comparison: Comparison) -> bool:
    """A size alone does not count where the workloads failed."""
    return not comparison.failures or any(row.workload for row in comparison.rows)


def most_telling(rows: Iterable[Row]) -> Row | None:
    """A workload before the compiler, a regression before a gain, a count before a time."""

    def rank(row: Row) -> tuple[bool | float, ...]:
        return (
            row.workload is not None,
            row.verdict is Verdict.REGRESSED,
            not is_noisy(row.metric),
            row.metric == "instructions",
            float("inf") if row.change is None else abs(row.change),
        )

    return max(rows, key=rank, default=None)
