"""Finds a commit by what people call it: its sha, a tag, its pull request or words of its title."""

import re
from collections.abc import Mapping

from sqlalchemy import ColumnElement, ForeignKey, and_, delete, exists, or_, select, true
from sqlalchemy.orm import Mapped, Session, mapped_column

from phasewatch.store.columns import Base
from phasewatch.store.history.commits import StoredCommit, find_commit, find_commits_named
from phasewatch.store.history.measurements import StoredValue

_MAX_WORDS = 10


class Tag(Base):
    __tablename__ = "tags"

    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    sha: Mapped[str]


def has_tags(session: Session, repository_id: int) -> bool:
    return bool(session.scalar(select(exists().where(Tag.repository_id == repository_id))))


def replace_tags(session: Session, repository_id: int, tags: Mapping[str, str]) -> None:
    session.execute(delete(Tag).filter_by(repository_id=repository_id))
    session.add_all(Tag(repository_id=repository_id, name=n, sha=sha) for n, sha in tags.items())


def meant_by(session: Session, repository_id: int, name: str, limit: int) -> list[StoredCommit]:
    """One commit if the name is clear. A tag or a sha goes before a title that mentions it."""
    if tag := session.get(Tag, (repository_id, name)):
        return find_commits_named(session, repository_id, tag.sha)
    # A revision of LNT is a number too. But few digits hardly mean the start of a sha.
    number = re.fullmatch("#?([0-9]{1,9})", name)
    if number and not find_commit(session, repository_id, name):
        found = _merged_as(session, repository_id, int(number[1]), limit)
        if found or name.startswith("#"):
            # Of a pull request that was rebased, the last commit stands for all.
            return found[:1]
    if found := find_commits_named(session, repository_id, name):
        return found
    found = _measured(session, repository_id, _has_words(name), limit)
    return [each for each in found if each.title == name] or found


def search(session: Session, repository_id: int, text: str, limit: int) -> list[StoredCommit]:
    """Measured commits: those of a pull request with that number, then the newest."""
    tagged = select(Tag.sha).where(
        Tag.repository_id == repository_id, Tag.name.icontains(text, autoescape=True)
    )
    ways = [_has_words(text), StoredCommit.sha.in_(tagged)]
    ways.append(StoredCommit.sha.startswith(text.lower(), autoescape=True))
    numbers = map(int, re.findall("^#?([0-9]{1,9})$", text))
    merged = [each for n in numbers for each in _merged_as(session, repository_id, n, limit)]
    found = _measured(session, repository_id, or_(*ways), limit)
    return list(dict.fromkeys([*merged, *found]))[:limit]


def _merged_as(session: Session, repository_id: int, number: int, limit: int) -> list[StoredCommit]:
    title = StoredCommit.title
    is_named = title.endswith(f"(#{number})") | (title + " ").startswith(
        f"Merge pull request #{number} "
    )
    found = _measured(session, repository_id, (StoredCommit.pr == number) | is_named, limit)
    return [each for each in found if each.pull_request == number]


def _has_words(text: str) -> ColumnElement[bool]:
    words = text.split()[:_MAX_WORDS]
    return and_(true(), *(StoredCommit.title.icontains(each, autoescape=True) for each in words))


def _measured(
    session: Session, repository_id: int, condition: ColumnElement[bool], limit: int
) -> list[StoredCommit]:
    query = select(StoredCommit).where(
        StoredCommit.repository_id == repository_id,
        StoredCommit.position.is_not(None),
        exists().where(StoredValue.commit_id == StoredCommit.id),
        condition,
    )
    return list(session.scalars(query.order_by(StoredCommit.position.desc()).limit(limit)))
