"""Drafts a migration from what changed in the models: python migrations/new.py "Add tokens"."""

import sys
import tempfile
from typing import Any, Literal

from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import Enum, String, TypeDecorator

from phasewatch.store.database import Database
from phasewatch.store.schema import alembic_config, migrate


def plain_type(kind: str, item: Any, _context: Any) -> str | Literal[False]:
    """A migration must not depend on our own types, which may change."""
    if kind == "type" and isinstance(item, TypeDecorator):
        return f"sa.{item.impl!r}"
    if kind == "type" and isinstance(item, Enum):
        return f"sa.{String(item.length)!r}"
    return False


with tempfile.TemporaryDirectory() as folder:
    database = Database(f"sqlite:///{folder}/draft.db")
    migrate(database)
    config = alembic_config()
    number = int(ScriptDirectory.from_config(config).get_current_head() or 0) + 1
    with database.transaction() as session:
        config.attributes.update(connection=session.connection(), render_item=plain_type)
        command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
