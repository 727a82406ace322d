"""Narrowing a range's change down to the commits that made it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from phasewatch.core.comparison import Comparison, Row
from phasewatch.core.config.selection import Selection, select
from phasewatch.core.errors import InputError, MeasurementError
from phasewatch.core.metrics import GROWTH, margin_of
from phasewatch.core.ranges.changes import (
    Bisection,
    GuiltyCommit,
    Remainder,
    has_numbers,
    most_telling,
)
from phasewatch.core.ranges.search import MAX_SKIPPED, next_commit
from phasewatch.core.verdicts import relative_change
from phasewatch.frozen import frozen
from phasewatch.report.labels import counted, marked_change, series_label
from phasewatch.report.layout.build_logs import cut_log
from phasewatch.report.terminal import plain_line
from phasewatch.report.text_safety import printable
from phasewatch_cli.local.ranges import lineage
from phasewatch_cli.local.ranges.measuring import Footing, RangeMeasurer
from phasewatch_workers.measure.git.repository import GitError

_MAX_SEARCHES = 3
# Another part of the range is searched too if it holds this much of the whole change.
_SHARE_SEARCHED = 0.25
_LOG_CHARACTERS = 1500


@frozen
class _Stretch:
    """Commits whose two ends were measured."""

    line: Sequence[str]
    # How far the followed total moves between them, in the direction of the whole change.
    amount: float


def bisect(measurer: RangeMeasurer, line: Sequence[str]) -> tuple[Bisection, Footing]:
    ends, footing, whole = _measurable_ends(measurer, line)
    skipped = [sha for sha in line if sha not in ends]
    for end, own in ((line[0], ends[0]), (line[-1], ends[-1])):
        if end != own:
            measurer.notes[f"{end[:7]} gives no number, so {own[:7]} stands in for it."] = None
    culprits, remainders, measured = list[GuiltyCommit](), list[Remainder](), {*skipped}
    if followed := most_telling(whole.moved):
        what = plain_line(series_label(followed))
        measurer.display.tell(f"Following {what}: {plain_line(marked_change(followed))}")
        search = _Search(measurer, footing, followed, skipped, measured)
        culprits, remainders = search.through(ends)
    found = Bisection(
        whole=whole,
        followed=followed,
        culprits=culprits,
        remainders=remainders,
        commits=len(line) - 1,
        measured=len(measured | {ends[0], ends[-1]}),
        skipped=lineage.named(measurer.repository, skipped),
        notes=[*measurer.notes],
    )
    return found, footing


def _measurable_ends(
    measurer: RangeMeasurer, line: Sequence[str]
) -> tuple[Sequence[str], Footing, Comparison]:
    """One footing serves the whole search, so that all its numbers answer one question."""
    measurer.place = "The ends"
    first, last = 0, len(line) - 1
    failures = None
    while first < last and first + len(line) - 1 - last < MAX_SKIPPED:
        footing, standing = measurer.footing_of(line[first])
        if not standing.has_numbers:
            failures = failures or (line[first], standing.failures)
            first += 1
            continue
        if has_numbers(whole := measurer.compare(line[first], line[last], footing)):
            return line[first : last + 1], footing, whole
        footing, standing = measurer.footing_of(line[last])
        if not standing.has_numbers:
            failures = failures or (line[last], standing.failures)
            last -= 1
            continue
        if has_numbers(whole := measurer.compare(line[first], line[last], footing)):
            return line[first : last + 1], footing, whole
        raise MeasurementError(
            f"No config, dependencies and inputs fit both {line[first][:7]} and {line[last][:7]}. "
            "`phasewatch log` gives each commit its own."
        )
    assert failures
    sha, (failure, *_) = failures
    log = map(printable, cut_log(failure.log, _LOG_CHARACTERS).splitlines())
    cause = f"The range has no two ends that can be measured. At {sha[:7]}: {failure.message}"
    raise MeasurementError("\n".join([cause, *log]))


@dataclass
class _Search:
    measurer: RangeMeasurer
    footing: Footing
    followed: Row
    skipped: list[str]
    measured: set[str]
    _set_aside: list[_Stretch] = field(default_factory=list)

    def through(self, line: Sequence[str]) -> tuple[list[GuiltyCommit], list[Remainder]]:
        whole, culprits = self._amount_of(self.followed), list[GuiltyCommit]()
        self._set_aside.append(_Stretch(line, whole))
        for _ in range(_MAX_SEARCHES):
            largest = max(self._set_aside, key=lambda each: each.amount, default=None)
            if largest is None or largest.amount < whole * _SHARE_SEARCHED:
                break
            self._set_aside.remove(largest)
            culprits += filter(None, [self._culprit_in(self._narrowed(largest))])
        culprits.sort(key=lambda each: -(self._amount_in(each.comparison) or 0))
        row = self.followed
        least = margin_of(row.metric, row.base, row.threshold or 0)
        return culprits, [
            Remainder(
                base=each.line[0],
                head=each.line[-1],
                commits=len(each.line) - 1,
                change=relative_change(row.base, row.base + each.amount * self._sign),
            )
            for each in sorted(self._set_aside, key=lambda each: -abs(each.amount))
            if abs(each.amount) > least
        ]

    def _narrowed(self, stretch: _Stretch) -> _Stretch:
        """Goes on in the half that holds more of the change."""
        while sha := next_commit(stretch.line[1:-1], self.skipped):
            line, place = stretch.line, stretch.line.index(sha)
            self.measurer.place = f"{sha[:7]}, of {counted(len(line) - 1, 'suspect')}"
            self.measured.add(sha)
            amount = self._amount_in(self.measurer.compare(line[0], sha, self._for_one_total()))
            if amount is None:
                self.skipped.append(sha)
                self.measurer.display.tell(f"{sha[:7]} gives no number, and is skipped")
                continue
            halves = (
                _Stretch(line[: place + 1], amount),
                _Stretch(line[place:], stretch.amount - amount),
            )
            lesser, stretch = sorted(halves, key=lambda each: each.amount)
            self._set_aside.append(lesser)
            where = "comes after" if stretch is halves[1] else "is there at"
            left = counted(len(stretch.line) - 1, "suspect")
            self.measurer.display.tell(f"The change {where} {sha[:7]}, which leaves {left}")
        return stretch

    def _culprit_in(self, stretch: _Stretch) -> GuiltyCommit | None:
        """None if its share of the change is too small for a verdict."""
        base, *unmeasured, head = stretch.line
        self.measurer.place = head[:7]
        comparison = self.measurer.compare(base, head, self.footing)
        if not self._shows_the_change(comparison):
            return None
        *suspects, commit = lineage.named(self.measurer.repository, [*unmeasured, head])
        if not suspects and (inner := self._within_merge(base, head, stretch.amount)):
            return inner.model_copy(update={"merged_by": commit})
        return GuiltyCommit(**dict(commit), comparison=comparison, suspects=suspects)

    def _within_merge(self, base: str, merge: str, amount: float) -> GuiltyCommit | None:
        """A commit of what was merged, unless it is only the two sides together that do it."""
        repository = self.measurer.repository
        for tip in (each for each in lineage.parents_of(repository, merge) if each != base):
            try:
                line = lineage.path_between(repository, base, tip)
            except GitError:
                continue
            self.measurer.place = f"The branch of {merge[:7]}"
            self.measured |= {line[0], tip}
            own = self._amount_in(self.measurer.compare(line[0], tip, self._for_one_total()))
            if own and own >= amount / 2:
                commits = counted(len(line) - 1, "commit")
                self.measurer.display.tell(f"{merge[:7]} merges it, with {commits}")
                return self._culprit_in(self._narrowed(_Stretch(line, own)))
        return None

    def _for_one_total(self) -> Footing:
        """The other workloads wait for the report."""
        row = self.followed
        chosen = {"suites": [row.suite]} if row.suite else {"workloads": [row.workload]}
        if row.workload and len(self.footing.config.workloads) > 1:
            with suppress(InputError):
                config = select(self.footing.config, Selection.model_validate(chosen))
                return replace(self.footing, config=config)
        return self.footing

    @property
    def _sign(self) -> int:
        return 1 if self.followed.difference > 0 else -1

    def _amount_in(self, comparison: Comparison) -> float | None:
        rows = (row for row in comparison.rows if row.key == self.followed.key)
        return next(map(self._amount_of, rows), None)

    def _amount_of(self, row: Row) -> float:
        # A second blow-up leaves the highest exponent as it was.
        if row.metric == GROWTH:
            return float(row.verdict is self.followed.verdict)
        return row.difference * self._sign

    def _shows_the_change(self, comparison: Comparison) -> bool:
        wanted = self.followed.key, self.followed.verdict
        return any((row.key, row.verdict) == wanted for row in comparison.rows)
