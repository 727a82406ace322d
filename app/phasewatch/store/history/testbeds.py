"""Keeps a series under its old testbed id, although ids are now computed another way."""

import re
from collections.abc import Mapping
from typing import Any

from sqlalchemy import ForeignKey, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from phasewatch.core.records import testbed_id
from phasewatch.core.results import RevisionResult, TestbedInfo
from phasewatch.store.columns import Base, CreatedAt
from phasewatch.store.database import upsert
from phasewatch.store.history.measurements import StoredSeries

# The machine's id, then that of its toolchains, which earlier releases did not ask.
_WITH_TOOLCHAINS = re.compile(r"([0-9a-f]{12})-[0-9a-f]{8}")


class StoredTestbed(Base):
    __tablename__ = "testbeds"

    id: Mapped[str] = mapped_column(primary_key=True)
    facts: Mapped[dict[str, Any]]
    created_at: Mapped[CreatedAt]


class TestbedLink(Base):
    __tablename__ = "testbed_links"

    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"), primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    # The whole machine's id when the link was made, if that stands for the same series.
    former_id: Mapped[str | None]
    # The id that its numbers are stored and reported under.
    continues: Mapped[str]


def add_testbed(session: Session, testbed: str, facts: Mapping[str, Any]) -> None:
    row = upsert(session, StoredTestbed).values(id=testbed, facts=dict(facts))
    session.execute(row.on_conflict_do_nothing(index_elements=["id"]))


def continued(session: Session, repository_id: int, testbed: TestbedInfo) -> str:
    """The id under which history knows this testbed. The caller holds the repository's lock."""
    if link := session.get(TestbedLink, (repository_id, testbed.id)):
        return link.continues
    if found := _WITH_TOOLCHAINS.fullmatch(testbed.id):
        return _with_toolchains(session, repository_id, testbed, machine_id=found[1])
    links = session.scalars(select(TestbedLink).filter_by(repository_id=repository_id)).all()
    stored = select(StoredSeries.testbed).filter_by(repository_id=repository_id).distinct()
    known = {id: id for id in session.scalars(stored)}
    known |= {id: each.continues for each in links for id in (each.former_id, each.id) if id}
    alike = None if testbed.former_id in known else _alike(session, testbed, known)
    link = TestbedLink(
        repository_id=repository_id,
        id=testbed.id,
        former_id=None if alike else testbed.former_id,
        continues=alike or known.get(testbed.former_id, testbed.id),
    )
    session.add(link)
    for id in {testbed.id, link.continues} if testbed.facts else ():
        add_testbed(session, id, testbed.facts)
    return link.continues


def _with_toolchains(
    session: Session, repository_id: int, testbed: TestbedInfo, machine_id: str
) -> str:
    """The first toolchains that a machine reports continue its series. Others start their own."""
    facts = {
        name: fact for name, fact in testbed.facts.items() if not name.startswith("toolchain ")
    }
    machine = TestbedInfo(id=machine_id, former_id=testbed.former_id, facts=facts)
    series = continued(session, repository_id, machine)
    sharing = select(TestbedLink.id).filter_by(repository_id=repository_id, continues=series)
    earlier = filter(_WITH_TOOLCHAINS.fullmatch, session.scalars(sharing).all())
    if not all(_agrees(session.get(StoredTestbed, id), testbed) for id in earlier):
        series = testbed.id
    session.add(TestbedLink(repository_id=repository_id, id=testbed.id, continues=series))
    if testbed.facts:
        add_testbed(session, testbed.id, testbed.facts)
    return series


def _agrees(earlier: StoredTestbed | None, testbed: TestbedInfo) -> bool:
    """A run of fewer workloads asks fewer toolchains. An upload does not tell what they said."""
    if earlier is None or not (earlier.facts and testbed.facts):
        return False
    return all(earlier.facts.get(name, fact) == fact for name, fact in testbed.facts.items())


def _alike(session: Session, testbed: TestbedInfo, known: Mapping[str, str]) -> str | None:
    """The newest testbed that differs only in tools which are not used."""
    newest_first = select(StoredTestbed.facts).order_by(StoredTestbed.created_at.desc())
    ids = (testbed_id(facts | testbed.facts) for facts in session.scalars(newest_first).all())
    return next((known[id] for id in ids if id in known), None) if testbed.facts else None


def linked(session: Session, repository_id: int, result: RevisionResult) -> RevisionResult:
    id = result.testbed and continued(session, repository_id, result.testbed)
    if result.testbed is None or id == result.testbed.id:
        return result
    renamed = [each.model_copy(update={"testbed": id}) for each in result.measurements]
    return result.model_copy(update={"measurements": renamed})
