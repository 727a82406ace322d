"""Brings a database up to the current schema."""

import fcntl
from contextlib import ExitStack

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from phasewatch.core.errors import InputError
from phasewatch.resources import MIGRATIONS
from phasewatch.settings import Settings
from phasewatch.store import models, profiles, tokens
from phasewatch.store.database import STALL_LIMIT_S, Database, unusable
from phasewatch.store.history import (
    commit_names,
    commits,
    findings,
    marks,
    measurements,
    shifts,
    testbeds,
)

_ADVISORY_LOCK = int.from_bytes(b"phasewat")
# Importing a module of tables adds them to this.
METADATA = models.StoredRepository.metadata
_MODULES_WITH_TABLES = (
    commit_names,
    commits,
    findings,
    marks,
    measurements,
    models,
    profiles,
    shifts,
    testbeds,
    tokens,
)


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def migrate(database: Database) -> None:
    """Safe to call from several processes at once: they take turns."""
    config = alembic_config()
    try:
        with ExitStack() as stack:
            if database.file:
                lock = stack.enter_context(open(f"{database.file}.lock", "w"))
                fcntl.flock(lock, fcntl.LOCK_EX)
            session = stack.enter_context(database.transaction())
            if not database.file:
                session.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
            config.attributes["connection"] = session.connection()
            command.upgrade(config, "head")
    except DBAPIError as error:
        raise unusable(error, database.file) from error
    except CommandError as error:
        raise InputError(
            f"The database comes from a newer phasewatch ({error}). Upgrade this one."
        ) from error


def open_database(settings: Settings, stall_limit_s: float = STALL_LIMIT_S) -> Database:
    database = Database(settings.database, stall_limit_s=stall_limit_s)
    migrate(database)
    return database
