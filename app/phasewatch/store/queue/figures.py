"""Counts for monitoring."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from phasewatch.store.columns import Leased
from phasewatch.store.models import Job, JobState, Post


def jobs_by_state(session: Session) -> dict[JobState, int]:
    counted = session.execute(select(Job.state, func.count()).group_by(Job.state))
    return dict.fromkeys(JobState, 0) | dict(counted.all())


def unfinished(session: Session, model: type[Leased]) -> int:
    return session.execute(select(func.count()).where(model.due_at.is_not(None))).scalar_one()


def failed_posts(session: Session) -> int:
    return session.execute(select(func.count()).where(Post.error.is_not(None))).scalar_one()
