"""After an upgrade, a repository is public only if GitHub or its operator said so."""

import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from phasewatch.settings import settings_from_environment
from phasewatch.store import repositories
from phasewatch.store.columns import utc_now
from phasewatch.store.schema import open_database
from phasewatch_cli.service.import_export import import_files
from tests.upgrade.conftest import of_the_second_release, released_file


def public(web):
    return [each["full_name"] for each in web.get("/api/v1/repos").json()["items"]]


@of_the_second_release
def test_what_was_public_by_default_or_can_no_longer_be_asked_about_is_hidden(web, database):
    assert public(web) == ["acme/toy", "acme/uploaded"]
    with database.reading() as session:
        stored = {each.full_name: each for each in repositories.every(session)}
    assert stored["acme/toy"].public_until < utc_now() + timedelta(hours=1)
    assert {name: each.published for name, each in stored.items()} == {
        **dict.fromkeys(("acme/toy", "acme/secret", "acme/uninstalled", "acme/imported")),
        "acme/imported-in-private": False,
        "acme/uploaded": True,
    }


@pytest.mark.parametrize("release", ["bbb247d bbb247d-imports"])
def test_so_is_what_the_first_release_imported(web):
    assert public(web) == ["acme/toy"]


def test_an_old_export_is_caught_up_from_each_repositorys_last_job(tmp_path, monkeypatch):
    export = released_file(tmp_path / "export.db", "fb88dbe")
    with closing(sqlite3.connect(export, isolation_level=None)) as file:
        file.execute("DELETE FROM chores")
        [last] = file.execute("SELECT created_at FROM jobs WHERE id = 4").fetchone()
    monkeypatch.setenv("PHASEWATCH_HOME", str(tmp_path / "home"))
    import_files([export], None, private=None)
    with closing(open_database(settings_from_environment())) as moved, moved.reading() as session:
        toy = repositories.by_name(session, "acme/toy")
    assert toy.caught_up_at == datetime.fromisoformat(f"{last}Z")
