"""Copies one database into another. What the other already has is left as it is."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Table, UniqueConstraint, func, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from phasewatch.store import repositories
from phasewatch.store.models import StoredRepository
from phasewatch.store.queue import leases
from phasewatch.store.schema import METADATA

_BATCH_ROWS = 2000
# These describe the processes that run now, and are made again.
_NOT_COPIED = ("workers", "chores")
_KNOWN_FROM_GITHUB = (
    *("github_id", "installation_id", "active", "admitted_as"),
    *("clone_url", "default_branch", "caught_up_at"),
)
# For the tables that have no unique columns to know a row by.
_IDENTITY = {
    "jobs": ("repository_id", "head_sha", "created_at"),
    "parts": ("job_id", "created_at", "config"),
    "shifts": ("series_id", "after_id", "kind"),
    "marks": ("finding_id", "marked_at"),
    "ranges": ("repository_id", "created_at"),
}


def move_in(source: Session, target: Session) -> tuple[int, list[int]]:
    """Returns how many rows were new, and the ids that the source's repositories now have."""
    added, new_ids = copy_all(source.connection(), target.connection())
    ids = []
    for theirs in repositories.every(source):
        ids.append(new_ids["repositories"].get(theirs.id, theirs.id))
        if added:
            _merge(theirs, into=repositories.lock(target, ids[-1]))
    leases.bring_forward(target, "catch-up")
    return added, ids


def _merge(theirs: StoredRepository, into: StoredRepository) -> None:
    """A repository that the target had already must not show more, or miss more, than before."""
    if theirs.private and not into.private:
        into.published, into.public_until = theirs.published, None
    if theirs.github_id and not into.github_id:
        for name in _KNOWN_FROM_GITHUB:
            setattr(into, name, getattr(theirs, name))
    elif theirs.github_id and into.created_at != theirs.created_at:
        into.caught_up_at = min(each.caught_up_at or each.created_at for each in (theirs, into))
    if into.created_at != theirs.created_at:
        # Each side found its shifts without the other's values.
        into.whole_history_due, into.history_changes = True, into.history_changes + 1
    into.created_at = min(into.created_at, theirs.created_at)


def copy_all(source: Connection, target: Connection) -> tuple[int, dict[str, dict[int, int]]]:
    """Returns how many rows were new and, by table, the ids that had to change.

    A row keeps its id if that is free, so links still work.
    """
    new_ids: dict[str, dict[int, int]] = {}
    tables = [table for table in METADATA.sorted_tables if table.name not in _NOT_COPIED]
    added = sum(_copy(table, source, target, new_ids) for table in tables)
    if target.dialect.name == "postgresql":
        for table in (table for table in tables if table.name in new_ids):
            sequence = func.pg_get_serial_sequence(table.name, "id")
            highest = func.greatest(func.max(table.c.id), func.nextval(sequence))
            target.execute(select(func.setval(sequence, highest)).select_from(table))
    return added, new_ids


def _copy(
    table: Table, source: Connection, target: Connection, new_ids: dict[str, dict[int, int]]
) -> int:
    count = select(func.count()).select_from(table)
    rows_before = target.execute(count).scalar_one()
    numbering = (
        _Numbering(table, source, target) if table.autoincrement_column is not None else None
    )
    dialect = postgresql if target.dialect.name == "postgresql" else sqlite
    insert = dialect.insert(table).on_conflict_do_nothing()
    everything = source.execute(select(table).execution_options(yield_per=_BATCH_ROWS))
    for batch in everything.mappings().partitions():
        rows = [dict(row) for row in batch]
        for key in table.foreign_keys:
            renumbered = new_ids.get(key.column.table.name, {})
            for row in rows:
                row[key.parent.name] = renumbered.get(row[key.parent.name], row[key.parent.name])
        if rows := [row for row in rows if numbering is None or numbering.admit(row)]:
            target.execute(insert, rows)
    if numbering:
        new_ids[table.name] = numbering.new_ids
    return target.execute(count).scalar_one() - rows_before


class _Numbering:
    def __init__(self, table: Table, source: Connection, target: Connection) -> None:
        self.new_ids: dict[int, int] = {}
        unique = (each for each in table.constraints if isinstance(each, UniqueConstraint))
        self._columns = _IDENTITY.get(table.name) or tuple(next(unique).columns.keys())
        self._is_repositories = table.name == "repositories"
        read = ["id", *self._columns, *(["full_name"] if self._is_repositories else [])]
        rows = target.execute(select(*(table.c[name] for name in read))).mappings().all()
        self._known = {name: row["id"] for row in rows for name in self._names(dict(row))}
        self._taken = {row["id"] for row in rows}
        self._last = max([source.scalar(select(func.max(table.c.id))) or 0, *self._taken])

    def admit(self, row: dict[str, Any]) -> bool:
        """Gives the row its id in the target. False if the target has the row already."""
        old_id, identity = row["id"], self._names(row)[0]
        if identity in self._known:
            self.new_ids[old_id] = self._known[identity]
            return False
        if old_id in self._taken:
            self._last += 1
            row["id"] = self.new_ids[old_id] = self._last
        return True

    def _names(self, row: Mapping[str, Any]) -> list[object]:
        identity = tuple(row[name] for name in self._columns)
        if not self._is_repositories:
            return [identity]
        # One that was only ever imported has no id on GitHub.
        return [*([identity] if row["github_id"] else []), row["full_name"].lower()]
