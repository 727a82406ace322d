"""SQLite has one writer, so a large upload must let webhooks in between its rows."""

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import event

from phasewatch.github.client import GitHub
from phasewatch.jobs.service import Service
from phasewatch.settings import Settings
from phasewatch.store import tokens
from phasewatch.store.schema import open_database
from phasewatch.web.app import create_app
from phasewatch_workers.tasks.embedded import LocalQueue
from tests.service.test_small_input import ROW, UPLOAD

REPO = "/api/v1/repos/acme/large"


@pytest.fixture
def database(tmp_path):
    database = open_database(Settings(home=tmp_path))
    yield database
    database.close()


def test_no_transaction_grows_with_the_upload_and_no_half_of_it_shows(database, tmp_path):
    github = GitHub.with_token(None, "http://github.invalid")
    web = TestClient(create_app(Service(Settings(home=tmp_path), database, github, LocalQueue())))
    with database.transaction() as session:
        secret = tokens.create(session, "ci", ["*"], can_write=True)[1]
    stored = []

    @event.listens_for(database.engine, "commit")
    def note(connection):
        counts = "(SELECT count(*) FROM measurements), (SELECT count(position) FROM commits)"
        stored.append(tuple(connection.exec_driver_sql(f"SELECT {counts}").one()))

    rows = [ROW | {"phase": str(n)} for n in range(5000)]
    headers = {"Authorization": f"Bearer {secret}"}
    answer = web.post(f"{REPO}/results", json=UPLOAD | {"rows": rows}, headers=headers)
    assert answer.json() == {"measurements": 5000, "private": True}
    assert stored == [(0, 0), (2000, 0), (4000, 0), (5000, 0), (5000, 1)]
