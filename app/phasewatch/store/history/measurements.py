"""The numbers of history: series, and each commit's value in them."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    ColumnElement,
    ForeignKey,
    Index,
    Row,
    Text,
    UniqueConstraint,
    desc,
    exists,
    false,
    select,
    tuple_,
    update,
)
from sqlalchemy.orm import Mapped, Session, mapped_column

from phasewatch.core import results
from phasewatch.core.metrics import Direction, margin_of
from phasewatch.core.records import Number, grouped
from phasewatch.core.results import SeriesKey, Subject
from phasewatch.frozen import frozen
from phasewatch.store.columns import Base, Id
from phasewatch.store.database import upsert
from phasewatch.store.history.commits import StoredCommit

FIRST_POSITION = -(2**30)
_DIGESTS_AT_ONCE = 5000


class StoredSeries(Base):
    __tablename__ = "series"
    __table_args__ = (
        UniqueConstraint("repository_id", "digest"),
        Index(None, "repository_id", "metric"),
    )

    id: Mapped[Id]
    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"))
    # Of the identifying columns, which may be null, and too long for an index.
    digest: Mapped[str]
    workload: Mapped[str | None]
    variant: Mapped[str | None]
    subject: Mapped[Subject]
    metric: Mapped[str]
    phase: Mapped[str | None]
    testbed: Mapped[str]
    phase_source: Mapped[str | None]
    suite: Mapped[str | None]
    derived_from: Mapped[str | None]
    unit: Mapped[str]
    threshold: Mapped[float | None]
    repeats: Mapped[bool] = mapped_column(default=False, server_default=false())
    better: Mapped[Direction] = mapped_column(Text, default="lower", server_default="lower")
    # As it was last measured. Each value keeps its own too.
    noise: Mapped[float | None]

    @property
    def key(self) -> SeriesKey:
        return SeriesKey(self.workload, self.variant, self.subject, self.metric, self.phase)

    @property
    def has_steps(self) -> bool:
        """Whether two commits can show a shift: it is exact, or seeds have measured its noise."""
        return self.repeats or self.noise is not None

    def margin(self, level: float) -> float:
        """As for a verdict, a change of no more than this is none."""
        return margin_of(self.metric, level, self.threshold or 0)


class StoredValue(Base):
    """Kept narrow: there is one for each commit of each series."""

    __tablename__ = "measurements"

    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"), primary_key=True)
    commit_id: Mapped[int] = mapped_column(ForeignKey("commits.id"), primary_key=True, index=True)
    # One of the two is set. A double would round a count above 2^53.
    whole: Mapped[int | None] = mapped_column(BigInteger)
    real: Mapped[float | None]
    # None: the value is the only sample.
    samples: Mapped[list[Number] | None] = mapped_column(JSON(none_as_null=True))
    # The fields of results.EVIDENCE that it has.
    evidence: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))


@frozen
class Point:
    position: int
    series_id: int
    sha: str
    committed_at: datetime
    title: str
    value: Number
    samples: list[Number]


def measured_commits(
    session: Session, repository_id: int, *, before: int | None = None, limit: int
) -> list[StoredCommit]:
    """Newest first."""
    query = select(StoredCommit).where(
        StoredCommit.repository_id == repository_id,
        StoredCommit.position.is_not(None) if before is None else StoredCommit.position < before,
        exists().where(StoredValue.commit_id == StoredCommit.id),
    )
    return list(session.scalars(query.order_by(StoredCommit.position.desc()).limit(limit)))


def commit_before(
    session: Session, head: StoredCommit, testbed: str | None = None
) -> StoredCommit | None:
    """The newest measured one that has a total in common with it, if any has."""
    own = select(StoredSeries.id).join(StoredValue).where(StoredValue.commit_id == head.id)
    own = own.where(StoredSeries.phase.is_(None))
    own = own.where(StoredSeries.testbed == testbed) if testbed else own
    ids = session.scalars(own.where(StoredSeries.workload.is_not(None))).all()
    if head.position is None:
        return None
    query = select(StoredCommit).where(
        StoredCommit.repository_id == head.repository_id,
        StoredCommit.position < head.position,
        exists().where(
            StoredValue.commit_id == StoredCommit.id,
            StoredValue.series_id.in_((ids or session.scalars(own).all())[:_DIGESTS_AT_ONCE]),
        ),
    )
    found = session.scalar(query.order_by(StoredCommit.position.desc()).limit(1))
    earlier = measured_commits(session, head.repository_id, before=head.position, limit=1)
    return found or next(iter(earlier), None)


def testbeds_of(session: Session, commit: StoredCommit) -> list[str]:
    query = select(StoredSeries.testbed).join(StoredValue).where(StoredValue.commit_id == commit.id)
    return sorted(session.scalars(query.distinct()))


# In a commit's context, beside the keys of its workloads.
_TOOLS = "tools"


def context_key(workload: str | None, variant: str | None) -> str:
    return json.dumps([workload, variant])


def add_result(session: Session, commit: StoredCommit, result: results.RevisionResult) -> None:
    """The caller holds the repository's lock."""
    add_measurements(session, commit, result.measurements)
    add_context(commit, result.details)
    add_tools(commit, result.tools)


def add_tools(commit: StoredCommit, tools: Mapping[str, str]) -> None:
    """Each part of a split job adds those of its own builds."""
    if tools:
        commit.context = (commit.context or {}) | {_TOOLS: tools_of(commit) | dict(tools)}


def tools_of(commit: StoredCommit) -> dict[str, str]:
    return dict((commit.context or {}).get(_TOOLS, {}))


def add_binaries(commit: StoredCommit, digests: Mapping[tuple[str, str], str]) -> None:
    """Of the programs that the compiler made, by testbed and workload."""
    for testbed, own in grouped(digests, lambda key: key[0]).items():
        known = (commit.context or {}).get(f"binaries on {testbed}", {})
        every = known | {key[1]: digests[key] for key in own}
        commit.context = (commit.context or {}) | {f"binaries on {testbed}": every}


def binary_at(commit: StoredCommit, series: StoredSeries) -> str | None:
    digests: dict[str | None, str] = (commit.context or {}).get(f"binaries on {series.testbed}", {})
    return digests.get(series.workload)


def add_context(commit: StoredCommit, details: Sequence[results.WorkloadDetails]) -> None:
    commit.context = (commit.context or {}) | {
        context_key(each.workload, each.variant): {
            "config": each.config_digest,
            "inputs": each.inputs_digest,
            "repeatable": each.repeatable,
            "setup": each.setup,
            "produced": each.produced and each.produced.model_dump(),
        }
        for each in details
    }


def produced_at(
    commit: StoredCommit, workload: str, variant: str | None
) -> results.Produced | None:
    stored = (commit.context or {}).get(context_key(workload, variant), {}).get("produced")
    return results.Produced.model_validate(stored) if stored else None


def add_measurements(
    session: Session, commit: StoredCommit, measurements: Sequence[results.Measurement]
) -> None:
    """Replaces what the commit had in the same series. The caller holds the repository's lock."""
    by_digest = {_digest(each): each for each in measurements}
    if not by_digest:
        return
    ids = _series_ids(session, commit.repository_id, by_digest)
    if methods := {_method_key(each): each.method for each in measurements if each.method}:
        commit.context = (commit.context or {}) | methods
    insert = upsert(session, StoredValue)
    replace = {name: insert.excluded[name] for name in ("whole", "real", "samples", "evidence")}
    session.connection().execute(
        insert.on_conflict_do_update(index_elements=["series_id", "commit_id"], set_=replace),
        [
            {"series_id": ids[digest], "commit_id": commit.id, **_value_columns(each)}
            for digest, each in by_digest.items()
        ],
    )


def method_of(commit: StoredCommit, series: StoredSeries | results.Series) -> str | None:
    return (commit.context or {}).get(_method_key(series))


def _method_key(series: StoredSeries | results.Series) -> str:
    return json.dumps(series.key[:-1])


def _series_ids(
    session: Session, repository_id: int, by_digest: Mapping[str, results.Measurement]
) -> dict[str, int]:
    """Makes the series, or brings them up to date. In bulk, since other writers are waiting."""
    table, connection = Base.metadata.tables["series"], session.connection()
    described = [name for name in results.Measurement.model_fields if name in table.c]
    read = select(table.c.digest, table.c.id, *table.c[*described])

    def stored(digests: list[str]) -> Iterator[Row[*tuple[Any, ...]]]:
        for at in range(0, len(digests), _DIGESTS_AT_ONCE):
            some = table.c.digest.in_(digests[at : at + _DIGESTS_AT_ONCE])
            yield from connection.execute(read.filter_by(repository_id=repository_id).where(some))

    def columns(digest: str) -> dict[str, Any]:
        return {name: getattr(by_digest[digest], name) for name in described}

    ids, changed = {}, []
    for digest, id, *values in stored(list(by_digest)):
        ids[digest], old, new = id, dict(zip(described, values, strict=True)), columns(digest)
        new["noise"] = old["noise"] if new["noise"] is None else new["noise"]
        changed += [new | {"id": id}] if new != old else []
    if changed:
        session.execute(update(StoredSeries), changed)
    if missing := [digest for digest in by_digest if digest not in ids]:
        rows = [
            columns(each) | {"repository_id": repository_id, "digest": each} for each in missing
        ]
        made = connection.execute(table.insert().returning(table.c.digest, table.c.id), rows)
        ids |= {each.digest: each.id for each in made}
    return ids


def _digest(series: results.Series) -> str:
    return hashlib.sha256(json.dumps([*series.key, series.testbed]).encode()).hexdigest()[:32]


def _value_columns(measurement: results.Measurement) -> dict[str, Any]:
    value = measurement.value
    is_whole = isinstance(value, int) and abs(value) < 2**63
    return {
        "whole": value if is_whole else None,
        "real": None if is_whole else float(value),
        "samples": list(measurement.samples) if len(measurement.samples) > 1 else None,
        "evidence": measurement.evidence() or None,
    }


def find_series(session: Session, repository_id: int, **columns: str | None) -> list[StoredSeries]:
    query = select(StoredSeries).filter_by(repository_id=repository_id, **columns)
    return list(session.scalars(query.order_by(StoredSeries.id)))


def points(
    session: Session,
    repository_id: int,
    series_ids: Sequence[int],
    *conditions: ColumnElement[bool],
    after: tuple[int, int] = (FIRST_POSITION, 0),
    limit: int | None = None,
    newest_first: bool = False,
) -> list[Point]:
    """`after` is the position and series of the last point already seen."""
    order = StoredCommit.position, StoredValue.series_id
    rows = session.execute(
        select(*order, StoredCommit.sha, StoredCommit.committed_at, StoredCommit.title)
        .add_columns(StoredValue.whole, StoredValue.real, StoredValue.samples)
        .join(StoredValue, StoredValue.commit_id == StoredCommit.id)
        .where(
            StoredCommit.repository_id == repository_id,
            StoredCommit.position >= after[0],
            StoredValue.series_id.in_(series_ids),
            tuple_(StoredCommit.position, StoredValue.series_id) > after,
            *conditions,
        )
        .order_by(*(map(desc, order) if newest_first else order))
        .limit(limit)
    )
    return [
        Point(position or 0, series_id, sha, committed_at, title, value, samples or [value])
        for position, series_id, sha, committed_at, title, whole, real, samples in rows
        if (value := real if whole is None else whole) is not None
    ]
