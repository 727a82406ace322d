"""Where a date lies in history. A commit's date is its author's clock, so any one may be wrong."""

from datetime import datetime, timedelta
from itertools import accumulate

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from phasewatch.store.columns import utc_now
from phasewatch.store.history.commits import StoredCommit

_NEIGHBOURS = 2
_CLOCKS_DIFFER_BY = timedelta(days=1)


def first_position_from(session: Session, repository_id: int, moment: datetime) -> int | None:
    """Cuts the branch where the fewest dates lie on the wrong side. None: all of it is older."""
    at, is_later = StoredCommit.position, StoredCommit.committed_at >= moment
    ours = StoredCommit.repository_id == repository_id
    first = session.scalar(select(func.min(at)).where(ours, is_later))
    last = session.scalar(select(func.max(at)).where(ours, ~is_later))
    if first is None or last is None or last < first:
        return first
    mixed = session.execute(select(at, is_later).where(ours, at.between(first, last)).order_by(at))
    positions, later = zip(*mixed, strict=True)
    wrong = list(accumulate((1 if each else -1 for each in later), initial=0))
    cut = wrong.index(min(wrong))
    beyond = select(func.min(at)).where(ours, at > last)
    return positions[cut] if cut < len(positions) else session.scalar(beyond)


def believable_date(session: Session, commit: StoredCommit) -> datetime:
    """Its own, unless that is out of line with its neighbours' dates, or still to come."""
    at, own = StoredCommit.position, commit.committed_at
    dates = select(StoredCommit.committed_at).filter_by(repository_id=commit.repository_id)
    position = commit.position or 0
    sides = dates.where(at < position).order_by(at.desc()), dates.where(at > position).order_by(at)
    before, after = (list(session.scalars(each.limit(_NEIGHBOURS))) for each in sides)
    if before and (own < min(before) or own > utc_now() + _CLOCKS_DIFFER_BY > before[0]):
        return min(before) if after and before[0] > max(after) else before[0]
    return after[0] if after and own > max(after) and len(after) == _NEIGHBOURS else own
