"""Repositories and their pull requests."""

from sqlalchemy import exists, func, select, update
from sqlalchemy.orm import Session

from phasewatch.store.columns import utc_now
from phasewatch.store.database import upsert
from phasewatch.store.models import FormerName, PullRequest, StoredRepository


def by_github_id(session: Session, github_id: int) -> StoredRepository | None:
    return session.scalar(select(StoredRepository).where(StoredRepository.github_id == github_id))


def by_name(session: Session, full_name: str) -> StoredRepository | None:
    """A name can pass from one repository to another. The one that took it last has it."""
    query = select(StoredRepository).where(
        func.lower(StoredRepository.full_name) == full_name.lower()
    )
    return session.scalar(query.order_by(StoredRepository.named_at.desc()).limit(1))


def by_former_name(session: Session, full_name: str) -> StoredRepository | None:
    query = select(StoredRepository).join(FormerName).where(FormerName.name == full_name.lower())
    return session.scalar(query)


def rename(session: Session, repository: StoredRepository, full_name: str) -> None:
    """Of all that ever had a name, the last to give it up keeps its links."""
    owner = {"repository_id": repository.id}
    former = upsert(session, FormerName).values(name=repository.full_name.lower(), **owner)
    session.execute(former.on_conflict_do_update(index_elements=["name"], set_=owner))
    repository.full_name, repository.named_at = full_name, utc_now()


def add(
    session: Session, github_id: int, full_name: str, *, clone_url: str, default_branch: str
) -> None:
    """Does nothing if it is known. It takes over the history that was imported under its name."""
    if by_github_id(session, github_id):
        return
    known = {"clone_url": clone_url, "default_branch": default_branch}
    if (imported := by_name(session, full_name)) and imported.github_id is None:
        ours = update(StoredRepository).filter_by(id=imported.id)
        session.execute(ours.values(github_id=github_id, caught_up_at=utc_now(), **known))
    else:
        names = {"full_name": full_name, "admitted_as": full_name}
        row = upsert(session, StoredRepository).values(github_id=github_id, **names, **known)
        session.execute(row.on_conflict_do_nothing(index_elements=["github_id"]))


def named_or_new(session: Session, full_name: str, *, publish: bool = False) -> StoredRepository:
    """For results that come from outside, maybe before any webhook. `publish` is for a new one."""
    repository = by_name(session, full_name)
    if repository is None:
        unknown = {"clone_url": "", "default_branch": "main"}
        repository = StoredRepository(
            full_name=full_name, admitted_as=full_name, published=publish or None, **unknown
        )
        session.add(repository)
        session.flush()
    return lock(session, repository.id)


def lock(session: Session, repository_id: int) -> StoredRepository:
    """Take this first, in any transaction that changes the repository's jobs or posts.

    One lock, always first, rules out both races and deadlocks.
    """
    return session.get_one(
        StoredRepository, repository_id, with_for_update={"key_share": True}, populate_existing=True
    )


def every(session: Session) -> list[StoredRepository]:
    return list(session.scalars(select(StoredRepository).order_by(StoredRepository.id)))


def active(session: Session) -> list[StoredRepository]:
    query = select(StoredRepository).where(
        StoredRepository.active, StoredRepository.github_id.is_not(None)
    )
    return list(session.scalars(query.order_by(StoredRepository.id)))


def pull_request(session: Session, repository_id: int, number: int | None) -> PullRequest | None:
    query = select(PullRequest).filter_by(repository_id=repository_id, number=number)
    return session.scalar(query)


def has_pull_requests(session: Session, repository_id: int) -> bool:
    return bool(session.scalar(select(exists().where(PullRequest.repository_id == repository_id))))


def pull_request_numbers(session: Session, repository_id: int) -> set[int]:
    return set(session.scalars(select(PullRequest.number).filter_by(repository_id=repository_id)))


def open_pull_requests(session: Session, repository_id: int, **columns: str) -> list[PullRequest]:
    query = select(PullRequest).filter_by(repository_id=repository_id, is_open=True, **columns)
    return list(session.scalars(query.order_by(PullRequest.number)))
