import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from fastapi.testclient import TestClient
from sqlalchemy import MetaData, func, select, text

from phasewatch.github.client import GitHub
from phasewatch.jobs.service import Service
from phasewatch.settings import Settings
from phasewatch.store.database import Database
from phasewatch.store.schema import alembic_config, migrate
from phasewatch.web.app import create_app
from phasewatch_workers.tasks.embedded import LocalQueue
from tests.service.conftest import postgres

__all__ = ["postgres"]

of_both_releases = pytest.mark.parametrize("release", ["bbb247d", "fb88dbe"])
of_the_second_release = pytest.mark.parametrize("release", ["fb88dbe"])


def released_file(path, release):
    """`release` names the dumps that fill it, with spaces between them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as file:
        for name in release.split():
            file.executescript((Path(__file__).parent / f"released/{name}.sql").read_text())
    return path


def copied_to(url, source):
    target, tables, config = Database(url), MetaData(), alembic_config()
    tables.reflect(source.engine)
    with target.engine.begin() as writing, source.engine.connect() as reading:
        config.attributes["connection"] = writing
        command.upgrade(config, reading.scalar(text("SELECT version_num FROM alembic_version")))
        for table in tables.sorted_tables:
            rows = reading.execute(select(table)).mappings().all()
            if rows and table.name != "alembic_version":
                writing.execute(table.insert(), rows)
                if table.autoincrement_column is not None:
                    writing.execute(select(func.setval(f"{table.name}_id_seq", 100)))
    source.close()
    return target


@pytest.fixture
def release():
    return "bbb247d"


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path, release):
    """As that release wrote it, then migrated."""
    database = Database(f"sqlite:///{released_file(tmp_path / 'old.db', release)}")
    if request.param == "postgres":
        database = copied_to(request.getfixturevalue("postgres").new_database(), database)
    migrate(database)
    yield database
    database.close()


@pytest.fixture
def web(database, tmp_path):
    github = GitHub.with_token(None, "http://github.invalid")
    return TestClient(create_app(Service(Settings(home=tmp_path), database, github, LocalQueue())))
