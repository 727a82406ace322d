"""Connections and transactions, alike on SQLite and Postgres."""

import errno
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, InterfaceError, InternalError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.orm import Session

from phasewatch.core.errors import DiskFull, InputError
from phasewatch.data_folder import prepare_database_file
from phasewatch.store.columns import Base, utc_now

# The database is away or overloaded. The same statement may work later.
UNAVAILABLE = (OperationalError, InterfaceError, PoolTimeout)
MAX_ID = 2**31 - 1
STALL_LIMIT_S = 30


class Database:
    def __init__(self, url: str, *, stall_limit_s: float = STALL_LIMIT_S) -> None:
        try:
            parsed = make_url(url)
        except (ArgumentError, ValueError):
            raise InputError(
                "Cannot read PHASEWATCH_DATABASE_URL. Write it as postgresql://user:pass@host/name."
            ) from None
        self.file: Path | None = None
        self._one_writer: AbstractContextManager[Any] = nullcontext()
        if parsed.get_backend_name() == "sqlite":
            self.file = Path(parsed.database or "").absolute()
            self.engine = _sqlite_engine(self.file)
            # SQLite's waiting writers poll, so in a burst some would starve. A lock queues them.
            self._one_writer = threading.Lock()
        else:
            self.engine = _postgres_engine(parsed, stall_limit_s)
        self._writing_engine = self.engine.execution_options(writes=True)

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """Commits at the end. Make no network call inside, since it may hold locks."""
        with (
            self._one_writer,
            Session(self._writing_engine, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    @contextmanager
    def reading(self) -> Iterator[Session]:
        session = Session(self.engine)
        try:
            yield session
        finally:
            # What was read stands, and may have been sent already.
            with suppress(*UNAVAILABLE):
                session.close()

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """All of its reads see the database as it was at one moment."""
        level = {} if self.file else {"isolation_level": "REPEATABLE READ"}
        with self.engine.execution_options(**level).begin() as connection:
            yield connection

    def close(self) -> None:
        self.engine.dispose()


def unusable(error: Exception, file: Path | None = None) -> InputError:
    """For a command that cannot go on. SQLAlchemy's own text quotes the statement's values."""
    cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
    check = file or "the database, and PHASEWATCH_DATABASE_URL"
    return InputError(f"Cannot use the database: {cause}. Check {check}.")


def _postgres_engine(url: URL, stall_limit_s: float) -> Engine:
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        pool_pre_ping=True,
        pool_size=10,
        max_overflow=5,
        connect_args={"connect_timeout": 5, "client_encoding": "utf8", "tcp_user_timeout": 30_000},
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        # A frozen worker must not keep its row locks for ever.
        connection.execute(f"SET idle_in_transaction_session_timeout = {stall_limit_s * 1000:.0f}")
        # A result has megabytes of function names, and the default is slow to compress them.
        connection.execute(
            "SELECT set_config(name, 'lz4', false) FROM pg_settings "
            "WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"
        )
        connection.commit()

    @event.listens_for(engine, "handle_error")
    def count_as_outage(context: ExceptionContext) -> None:
        # The driver calls it an internal error when Postgres hangs up at that limit.
        if context.is_disconnect and isinstance(context.sqlalchemy_exception, InternalError):
            raise OperationalError(None, None, context.original_exception)

    return engine


def _sqlite_engine(file: Path) -> Engine:
    try:
        prepare_database_file(file)
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise DiskFull from error
        raise InputError(
            f"Cannot create {file.parent}: {error.strerror}. Set PHASEWATCH_HOME to another folder."
        ) from error
    engine = create_engine(
        URL.create("sqlite", database=str(file)), connect_args={"timeout": 30}, max_overflow=-1
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: Any) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA foreign_keys = ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A reader that turns writer fails at once if another wrote meanwhile, so lock up front.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine


def _is_postgres(session: Session) -> bool:
    return session.get_bind().dialect.name == "postgresql"


def now(session: Session) -> datetime:
    """The database's clock, which all machines share."""
    if not _is_postgres(session):
        return utc_now()
    moment: datetime = session.execute(select(func.clock_timestamp())).scalar_one()
    return moment.astimezone(UTC)


def upsert(session: Session, model: type[Base]) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes an ON CONFLICT clause."""
    return postgresql.insert(model) if _is_postgres(session) else sqlite.insert(model)
