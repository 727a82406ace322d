"""The service's database, for the commands that an operator runs beside it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlalchemy.orm import Session


@contextmanager
def transaction() -> Iterator["Session"]:
    from phasewatch.settings import settings_from_environment
    from phasewatch.store.schema import open_database

    with (
        closing(open_database(settings_from_environment())) as database,
        database.transaction() as session,
    ):
        yield session
