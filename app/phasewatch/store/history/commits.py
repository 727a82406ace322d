"""The default branch's commits, in their order."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from heapq import merge
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index, UniqueConstraint, false, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from phasewatch.store.columns import Base, Id, utc_now
from phasewatch.store.models import Job, JobKind, StoredRepository
from phasewatch.store.queue import jobs, leases

_NAMES_A_PULL_REQUEST = re.compile(r"^Merge pull request #([0-9]{1,9})\b|\(#([0-9]{1,9})\)$")


class StoredCommit(Base):
    __tablename__ = "commits"
    __table_args__ = (
        UniqueConstraint("repository_id", "sha"),
        Index(None, "repository_id", "position"),
    )

    id: Mapped[Id]
    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"))
    sha: Mapped[str]
    # Its place in the default branch's first-parent chain, from 1 at the root.
    # Negative: imported, and not yet seen in git. None: a force push took it off the branch.
    position: Mapped[int | None]
    committed_at: Mapped[datetime]
    title: Mapped[str]
    # The job that last measured it. Its parts hold what is not a number, such as profiles.
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id"))
    # Whether a slowdown here is bisected and reported. A backfilled one is old news.
    watched: Mapped[bool] = mapped_column(default=False, server_default=false())
    # By context_key, the digests of each workload's config and inputs.
    context: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    # The pull request that merged it, as GitHub says.
    pr: Mapped[int | None]
    # When it was measured as news: after a push, and not for an import or a backfill.
    news_at: Mapped[datetime | None]
    # For an imported one: the branch's tip before its push, and how many commits that brought.
    follows: Mapped[str | None]
    push_size: Mapped[int | None]

    @property
    def pull_request(self) -> int | None:
        """Good for a link. A title, which this falls back on, proves nothing."""
        named = _NAMES_A_PULL_REQUEST.search(self.title)
        return self.pr or (int(named[1] or named[2]) if named else None)


def find_commit(session: Session, repository_id: int, sha: str) -> StoredCommit | None:
    return session.scalar(select(StoredCommit).filter_by(repository_id=repository_id, sha=sha))


def stored_shas(session: Session, repository_id: int) -> set[str]:
    return set(session.scalars(select(StoredCommit.sha).filter_by(repository_id=repository_id)))


def find_commits_named(session: Session, repository_id: int, name: str) -> list[StoredCommit]:
    """The commit with this sha, or else up to two whose sha starts with it."""
    if commit := find_commit(session, repository_id, name):
        return [commit]
    starts_so = StoredCommit.sha.startswith(name.lower(), autoescape=True)
    query = select(StoredCommit).where(StoredCommit.repository_id == repository_id, starts_so)
    return list(session.scalars(query.limit(2)))


def add_commit(
    session: Session, repository_id: int, sha: str, committed_at: datetime, title: str
) -> StoredCommit:
    """The caller holds the repository's lock."""
    commit = find_commit(session, repository_id, sha)
    if commit is None:
        commit = StoredCommit(
            repository_id=repository_id, sha=sha, committed_at=committed_at, title=title
        )
        session.add(commit)
        session.flush()
    return commit


def reorder(session: Session, repository_id: int, positions: Mapping[str, int]) -> None:
    """Follow the branch as it is now. `positions` has its whole first-parent chain."""
    stored = select(StoredCommit.id, StoredCommit.sha, StoredCommit.position).filter_by(
        repository_id=repository_id
    )
    moved = [
        {"id": commit_id, "position": positions.get(sha)}
        for commit_id, sha, position in session.execute(stored)
        if positions.get(sha) != position and (sha in positions or (position or 0) > 0)
    ]
    if moved:
        session.execute(update(StoredCommit), moved)
        note_change(session, repository_id)


def note_change(session: Session, repository_id: int) -> None:
    """Has the repository's shifts looked for again."""
    ours = update(StoredRepository).where(StoredRepository.id == repository_id)
    session.execute(ours.values(history_changes=StoredRepository.history_changes + 1))
    leases.bring_forward(session, "history")


def place_imported(session: Session, repository_id: int, new: Sequence[StoredCommit]) -> None:
    """Imported commits stand before all that git has placed, until a push shows where they belong.

    `new` is in its own order, which is kept. It is merged with earlier imports by date.
    """
    query = select(StoredCommit).where(
        StoredCommit.repository_id == repository_id, StoredCommit.position < 0
    )
    earlier = list(session.scalars(query.order_by(StoredCommit.position)))
    position = -1
    for commit in reversed(list(merge(earlier, new, key=sequence_of))):
        commit.position = position
        # Which leaves room for the commits of its push that were not measured.
        position -= commit.push_size or 1


def is_revision_number(name: str) -> bool:
    """LNT names a revision by a number, or by several, as in 489.2.10."""
    return bool(re.fullmatch(r"[0-9]{1,11}(?:\.[0-9]{1,11})*", name))


def sequence_of(commit: StoredCommit) -> tuple[float, ...]:
    if is_revision_number(commit.sha):
        return tuple(map(int, commit.sha.split(".")))
    return (commit.committed_at.timestamp(),)


def place_uploaded(session: Session, commit: StoredCommit, position: int) -> None:
    """Another commit in the same place means a force push, which also took its successors."""
    ours = StoredCommit.repository_id == commit.repository_id
    rival = select(StoredCommit.id).where(
        ours, StoredCommit.position == position, StoredCommit.id != commit.id
    )
    if session.scalar(rival.limit(1)):
        successors = update(StoredCommit).where(ours, StoredCommit.position >= position)
        session.execute(successors.values(position=None))
    commit.position = position


def job_of_tip(session: Session, repository_id: int, sha: str) -> Job | None:
    """The job that measures this commit, unless history takes another for the branch's tip."""
    last = jobs.newest(session, repository_id, Job.kind == JobKind.PUSH)
    placed = select(StoredCommit.sha).filter_by(repository_id=repository_id)
    highest = session.scalar(placed.order_by(StoredCommit.position.desc().nulls_last()).limit(1))
    # The last job may be a bisection's or a backfill's.
    if last and sha in (last.head_sha, highest):
        return jobs.newest(session, repository_id, Job.kind == JobKind.PUSH, Job.head_sha == sha)
    return None


def note_result(session: Session, commit: StoredCommit, *, is_news: bool) -> None:
    """An old result can make a shift appear at the next commit. That is no news either."""
    if is_news:
        commit.news_at = commit.news_at or utc_now()
        return
    later = select(StoredCommit).where(
        StoredCommit.repository_id == commit.repository_id,
        StoredCommit.position > (commit.position or 0),
        StoredCommit.news_at.is_not(None),
    )
    if following := session.scalar(later.order_by(StoredCommit.position).limit(1)):
        following.news_at = None
