"""The shifts of each series, and the ranges of history that were asked for."""

import sys
from enum import StrEnum
from typing import Protocol

from sqlalchemy import ColumnElement, ForeignKey, case, select, update
from sqlalchemy.orm import Mapped, Session, aliased, mapped_column, relationship, selectinload

from phasewatch.core.metrics import worsening
from phasewatch.core.verdicts import Verdict, relative_change
from phasewatch.frozen import frozen
from phasewatch.store.columns import Base, CreatedAt, Id, Leased
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.marks import Mark, TriageState
from phasewatch.store.history.measurements import StoredSeries
from phasewatch.store.models import StoredRepository


class ShiftKind(StrEnum):
    STEP = "step"
    DRIFT = "drift"


class Coincidence(StrEnum):
    """What else changed at the same commit, so that the compiler may not be to blame."""

    TESTBED = "testbed"
    CONFIG = "config"
    INPUTS = "inputs"
    # The compiler began to give up early, or ceased to.
    WORK_DONE = "work-done"
    # A program ran differently, although the compiler made the very same one.
    SAME_BINARY = "same-binary"


class Withdrawal(StrEnum):
    """Why a shift is none after all."""

    TAKEN_BACK = "taken-back"
    UNCONFIRMED = "unconfirmed"
    OFF_BRANCH = "off-branch"


@frozen
class Suspects:
    """The commits after `before`, up to and with `last`."""

    before: StoredCommit
    last: StoredCommit

    @property
    def positions(self) -> range:
        last = self.last.position or 0
        return range((self.before.position or last - 1) + 1, last + 1)

    @property
    def count(self) -> int:
        """At least so many. Imported files need not tell of the commits that they skipped."""
        is_across = (self.before.position or 0) < 0 < (self.last.position or 0)
        return (self.last.push_size or 1) if is_across else max(1, len(self.positions))

    @property
    def is_count_known(self) -> bool:
        is_in_git = (self.before.position or 0) > 0
        return is_in_git or (self.last.follows == self.before.sha and bool(self.last.push_size))

    def __str__(self) -> str:
        if self.count > 1:
            return f"one of {'' if self.is_count_known else 'at least '}{self.count:,} commits"
        return "this commit" + ("" if self.is_count_known else ", or an unmeasured one before it")


class _HasLevels(Protocol):
    @property
    def before_value(self) -> float: ...
    @property
    def after_value(self) -> float: ...
    @property
    def series(self) -> StoredSeries: ...


class LevelChange:
    """What follows from the two levels of a shift, stored or not."""

    @property
    def change(self: _HasLevels) -> float | None:
        return relative_change(self.before_value, self.after_value)

    @property
    def size(self: _HasLevels) -> float:
        change = relative_change(self.before_value, self.after_value)
        return sys.float_info.max if change is None else abs(change)

    @property
    def difference(self: _HasLevels) -> float:
        return self.after_value - self.before_value

    @property
    def is_worse(self: _HasLevels) -> bool:
        return worsening(self.after_value - self.before_value, self.series.better) > 0


class StoredShift(LevelChange, Base):
    """Later commits may move it, resize it or withdraw it. It is never deleted."""

    __tablename__ = "shifts"

    id: Mapped[Id]
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"), index=True)
    kind: Mapped[ShiftKind]
    # The last measured commit at the old level and the first at the new one, or a drift's ends.
    before_id: Mapped[int] = mapped_column(ForeignKey("commits.id"))
    after_id: Mapped[int] = mapped_column(ForeignKey("commits.id"), index=True)
    before_value: Mapped[float]
    # For a drift, without the steps on its way.
    after_value: Mapped[float]
    coincides_with: Mapped[Coincidence | None]
    # Where noise leaves its place open: the last commit that is surely at the old level, and the
    # first that is surely at the new one. `after` is then only the likeliest.
    surely_before_id: Mapped[int | None] = mapped_column(ForeignKey("commits.id"))
    surely_after_id: Mapped[int | None] = mapped_column(ForeignKey("commits.id"))
    withdrawn: Mapped[Withdrawal | None]
    finding_id: Mapped[int | None] = mapped_column(ForeignKey("findings.id"), index=True)
    # The commit that took it back.
    fixed_at_id: Mapped[int | None] = mapped_column(ForeignKey("commits.id"))
    # The last mark that was made with this shift in view.
    mark_id: Mapped[int | None] = mapped_column(ForeignKey("marks.id"))
    # What follows from all that. None unless it is, or was, a regression.
    state: Mapped[TriageState | None]
    reason: Mapped[str] = mapped_column(default="", server_default="")
    decided_by: Mapped[str] = mapped_column(default="", server_default="")

    series: Mapped[StoredSeries] = relationship()
    before: Mapped[StoredCommit] = relationship(foreign_keys=[before_id])
    after: Mapped[StoredCommit] = relationship(foreign_keys=[after_id])
    surely_before: Mapped[StoredCommit | None] = relationship(foreign_keys=[surely_before_id])
    surely_after: Mapped[StoredCommit | None] = relationship(foreign_keys=[surely_after_id])
    fixed_at: Mapped[StoredCommit | None] = relationship(foreign_keys=[fixed_at_id])
    mark: Mapped[Mark | None] = relationship()

    @property
    def position(self) -> int:
        return self.after.position or 0

    @property
    def is_uncertain(self) -> bool:
        return self.surely_before_id is not None

    @property
    def suspects(self) -> Suspects:
        return Suspects(self.surely_before or self.before, self.surely_after or self.after)

    @property
    def verdict(self) -> Verdict:
        if self.coincides_with:
            return Verdict.INCONCLUSIVE
        return Verdict.REGRESSED if self.is_worse else Verdict.IMPROVED

    @property
    def commits_between(self) -> int:
        return Suspects(self.before, self.after).count - 1

    @property
    def is_blamed(self) -> bool:
        """Whether the commit `after` itself is known to have made it."""
        is_step = self.kind is ShiftKind.STEP and not (self.coincides_with or self.is_uncertain)
        return is_step and self.suspects.is_count_known and self.suspects.count == 1

    @property
    def cause(self) -> str:
        return self.cause_among(self.suspects)

    def cause_among(self, suspects: Suspects) -> str:
        if self.coincides_with is Coincidence.SAME_BINARY:
            return "not the compiler, since the binary is the same"
        if self.kind is ShiftKind.DRIFT:
            return f"slow drift over {suspects.count + 1:,} commits"
        if self.coincides_with is Coincidence.WORK_DONE:
            return f"the compiler {'no longer gives' if self.is_worse else 'may give'} up early"
        if self.coincides_with:
            return f"the {self.coincides_with} changed"
        if not self.is_uncertain:
            return str(suspects)
        return f"{suspects}, likeliest this one" if suspects.count > 1 else f"probably {suspects}"

    @property
    def place_in_commit(self) -> int:
        """Orders a commit's shifts."""
        return 2 * self.series_id + (self.kind is ShiftKind.STEP)


class Range(Leased):
    """A request to measure commits of the default branch. Its lease covers finding them."""

    __tablename__ = "ranges"

    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"))
    first: Mapped[str]
    last: Mapped[str]
    # Measure every so many commits. None: measure the ends, and bisect.
    step: Mapped[int | None]
    requested_by: Mapped[str]
    # The pull request that waits for a bisection's answer, until it has one.
    waiting_pr: Mapped[int | None]
    first_position: Mapped[int | None]
    last_position: Mapped[int | None]
    jobs_started: Mapped[int | None]
    error: Mapped[str | None]
    created_at: Mapped[CreatedAt]

    repository: Mapped[StoredRepository] = relationship()


def follow_default_branch(session: Session, repository_id: int, name: str) -> None:
    """Stores its name, also in the waiting ranges that call it by the former one.

    The caller holds the repository's lock.
    """
    repository = session.get_one(StoredRepository, repository_id)
    waiting = update(Range).where(Range.repository_id == repository_id, Range.due_at.is_not(None))
    if name != repository.default_branch:
        for end in (Range.first, Range.last):
            session.execute(waiting.where(end == repository.default_branch).values({end: name}))
        repository.default_branch = name


AFTER = aliased(StoredCommit)
PLACE_IN_COMMIT = 2 * StoredShift.series_id + case((StoredShift.kind == ShiftKind.STEP, 1), else_=0)
WITH_COMMITS = [
    selectinload(each)
    for each in (
        *(StoredShift.series, StoredShift.before, StoredShift.after),
        *(StoredShift.surely_before, StoredShift.surely_after),
    )
]


def newest_first(
    session: Session, repository_id: int, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[StoredShift]:
    """Those that stand. Conditions may name StoredSeries, and AFTER for the commit."""
    query = (
        select(StoredShift)
        .join(StoredShift.series)
        .join(AFTER, StoredShift.after)
        .where(AFTER.repository_id == repository_id, AFTER.position.is_not(None), *conditions)
        .where(StoredShift.before.has(StoredCommit.position.is_not(None)))
        .where(StoredShift.withdrawn.is_(None))
        .options(*WITH_COMMITS)
        .order_by(AFTER.position.desc(), PLACE_IN_COMMIT.desc())
    )
    return list(session.scalars(query.limit(limit)))


def open_to_revision(session: Session, repository_id: int, since: int) -> list[StoredShift]:
    """Withdrawn or not: the steps from this position on, all drift, and what left the branch."""
    has_left = AFTER.position.is_(None) & StoredShift.withdrawn.is_distinct_from(
        Withdrawal.OFF_BRANCH
    )
    query = select(StoredShift).join(AFTER, StoredShift.after)
    query = query.where(AFTER.repository_id == repository_id).where(
        (AFTER.position >= since) | (StoredShift.kind == ShiftKind.DRIFT) | has_left
    )
    return list(session.scalars(query.options(*WITH_COMMITS).order_by(StoredShift.id)))
