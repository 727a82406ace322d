"""What was found in a repository's history, and the ranges of it that were asked for."""

from collections.abc import Sequence
from enum import StrEnum

from sqlalchemy import ColumnElement, ForeignKey, UniqueConstraint, case, select, update
from sqlalchemy.orm import Mapped, Session, aliased, joinedload, mapped_column, relationship

from phasewatch.core.metrics import worsening
from phasewatch.core.verdicts import Verdict, relative_change
from phasewatch.store.columns import Base, CreatedAt, Id, Leased
from phasewatch.store.history.commits import StoredCommit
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


class StoredShift(Base):
    __tablename__ = "shifts"
    __table_args__ = (UniqueConstraint("series_id", "after_id", "kind"),)

    id: Mapped[Id]
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"))
    kind: Mapped[ShiftKind]
    # The last measured commit at the old level and the first at the new one, or a drift's ends.
    before_id: Mapped[int] = mapped_column(ForeignKey("commits.id"))
    after_id: Mapped[int] = mapped_column(ForeignKey("commits.id"), index=True)
    before_value: Mapped[float]
    after_value: Mapped[float]
    coincides_with: Mapped[Coincidence | None]

    series: Mapped[StoredSeries] = relationship()
    before: Mapped[StoredCommit] = relationship(foreign_keys=[before_id])
    after: Mapped[StoredCommit] = relationship(foreign_keys=[after_id])

    @property
    def change(self) -> float | None:
        return relative_change(self.before_value, self.after_value)

    @property
    def difference(self) -> float:
        return self.after_value - self.before_value

    @property
    def is_worse(self) -> bool:
        return worsening(self.difference, self.series.better) > 0

    @property
    def verdict(self) -> Verdict:
        if self.coincides_with:
            return Verdict.INCONCLUSIVE
        return Verdict.REGRESSED if self.is_worse else Verdict.IMPROVED

    @property
    def commits_between(self) -> int:
        """At least so many. Imported files need not tell of the commits that they skipped."""
        first, last = self.before.position or 0, self.after.position or 0
        return (self.after.push_size or 1) - 1 if first < 0 < last else max(0, last - first - 1)

    @property
    def is_range_known(self) -> bool:
        is_in_git = (self.before.position or 0) > 0
        return is_in_git or (self.after.follows == self.before.sha and bool(self.after.push_size))

    @property
    def is_blamed(self) -> bool:
        """Whether the commit `after` itself is known to have made it."""
        is_step = self.kind is ShiftKind.STEP and not self.coincides_with
        return is_step and self.is_range_known and not self.commits_between

    @property
    def cause(self) -> str:
        if self.kind is ShiftKind.DRIFT:
            return f"slow drift over {self.commits_between + 2:,} commits"
        if self.coincides_with:
            return f"the {self.coincides_with} changed"
        if self.commits_between:
            least = "" if self.is_range_known else "at least "
            return f"one of {least}{self.commits_between + 1:,} commits"
        return "this commit" if self.is_blamed else "this commit, or an unmeasured one before it"

    @property
    def place_in_commit(self) -> int:
        """Orders a commit's shifts. Their ids would not do: each analysis gives new ones."""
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


def newest_first(
    session: Session, repository_id: int, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[StoredShift]:
    """Conditions may name StoredSeries, and AFTER for the commit."""
    related = StoredShift.series, StoredShift.before, StoredShift.after
    query = (
        select(StoredShift)
        .join(StoredShift.series)
        .join(AFTER, StoredShift.after)
        .where(AFTER.repository_id == repository_id, AFTER.position.is_not(None), *conditions)
        .where(StoredShift.before.has(StoredCommit.position.is_not(None)))
        .options(*map(joinedload, related))
        .order_by(AFTER.position.desc(), PLACE_IN_COMMIT.desc())
    )
    return list(session.scalars(query.limit(limit)))


def replace(session: Session, repository_id: int, found: Sequence[StoredShift], since: int) -> None:
    """Those that start before the position `since` stay, unless they left the branch."""
    new = {(each.series_id, each.after_id, each.kind): each for each in found}
    is_outdated = StoredCommit.position.is_(None) | (StoredCommit.position >= since)
    stored = (
        select(StoredShift, is_outdated)
        .join(StoredShift.before)
        .where(StoredCommit.repository_id == repository_id)
    )
    for shift, outdated in session.execute(stored).all():
        if again := new.pop((shift.series_id, shift.after_id, shift.kind), None):
            for column in ("before_id", "before_value", "after_value", "coincides_with"):
                setattr(shift, column, getattr(again, column))
        elif outdated:
            session.delete(shift)
    session.add_all(new.values())
