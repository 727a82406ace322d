"""The profiles of a part's results. They are large, so they are kept apart and can expire."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import ForeignKey, delete, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from phasewatch.core.profiles import Profile
from phasewatch.core.results import RevisionResult
from phasewatch.store.columns import Base, JsonModel, utc_now
from phasewatch.store.models import Job, Part, PartResult


class StoredProfile(Base):
    __tablename__ = "profiles"

    part_id: Mapped[int] = mapped_column(ForeignKey("parts.id"), primary_key=True)
    # Its place among the part's revisions, and among that revision's details.
    revision: Mapped[int] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    calls: Mapped[Profile] = mapped_column(JsonModel(Profile))


def save_results(session: Session, part: Part, revisions: Sequence[RevisionResult]) -> None:
    session.add_all(
        StoredProfile(part_id=part.id, revision=revision, number=number, calls=details.calls)
        for revision, result in enumerate(revisions)
        for number, details in enumerate(result.details)
        if details.functions
    )
    bare = [each.with_profiles([Profile()] * len(each.details)) for each in revisions]
    part.result = PartResult(revisions=bare)


def results_of_part(session: Session, part: Part) -> list[RevisionResult]:
    """With those of their profiles that have not expired."""
    stored = session.scalars(select(StoredProfile).filter_by(part_id=part.id))
    calls = {(each.revision, each.number): each.calls for each in stored}
    return [
        result.with_profiles(
            calls.get((revision, n), Profile()) for n in range(len(result.details))
        )
        for revision, result in enumerate(part.result.revisions if part.result else ())
    ]


def have_expired(session: Session, job: Job, days: float | None) -> bool:
    """Whether it counted something, is old enough, and has none left."""
    if not (days and job.finished_at and job.finished_at < utc_now() - timedelta(days=days)):
        return False
    sides = (side for part in job.parts if part.result for side in part.result.revisions)
    has_counts = any(m.metric == "instructions" for side in sides for m in side.measurements)
    left = select(StoredProfile.part_id).join(Part).where(Part.job_id == job.id)
    return has_counts and session.scalar(left.limit(1)) is None


def forget_profiles(session: Session, before: datetime) -> None:
    old = select(Part.id).join(Part.job).where(Job.finished_at < before)
    session.execute(delete(StoredProfile).where(StoredProfile.part_id.in_(old)))
