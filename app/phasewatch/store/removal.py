"""Deletes a repository, with all that belongs to it."""

from sqlalchemy import ColumnElement, Table, select
from sqlalchemy.orm import Session

from phasewatch.store.schema import METADATA


def delete_repository(session: Session, repository_id: int) -> None:
    """The caller holds its lock."""
    for table in reversed(METADATA.sorted_tables):
        if (belongs := _rows_of(table, repository_id)) is not None:
            session.execute(table.delete().where(belongs))


def _rows_of(table: Table, repository_id: int) -> ColumnElement[bool] | None:
    """Follows the foreign keys up to the repository, so that no new table can be forgotten."""
    if table.name == "repositories":
        return table.c.id == repository_id
    for key in (key for key in table.foreign_keys if not key.parent.nullable):
        if (parents := _rows_of(key.column.table, repository_id)) is not None:
            return key.parent.in_(select(key.column).where(parents))
    return None
