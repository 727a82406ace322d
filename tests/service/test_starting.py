"""Settings, the schema, and what an operator sees."""

import socket
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from demo.processes import free_port
from demo.stand_in.hook import Delivery
from phasewatch.core.errors import InputError
from phasewatch.github.client import GitHub
from phasewatch.settings import Settings, load_settings
from phasewatch.store.database import Database
from phasewatch.store.schema import METADATA, migrate
from phasewatch_workers.measure.host.machine import default_mounts
from tests.service.bot import Bot
from tests.service.projects import toy_config
from tests.support.paths import ROOT


@pytest.fixture
def settings_from(monkeypatch):
    def read(**variables):
        for name in (*Settings.model_fields, "mounts"):
            monkeypatch.setenv(f"PHASEWATCH_{name.upper()}", variables.get(name, ""))
        return load_settings(Path("/default"))

    return read


def test_settings_are_read_as_people_type_them(settings_from):
    settings = settings_from(
        repositories=" Acme/*, other/cc\r\n",
        github_token="ghp_secret\r\n",
        github_api_url="https://git.example/api/v3/ ",
        mounts="/opt/a:/opt/b, /opt/c d",
        sandbox=" Off",
    )
    allowed = [settings.allows(name) for name in ("acme/CC", "other/cc", "other/cc2", "x/acme")]
    assert allowed == [True, True, False, False]
    assert settings.github_token.get_secret_value() == "ghp_secret"
    assert settings.github_api_url == "https://git.example/api/v3"
    assert default_mounts() == [Path("/opt/a"), Path("/opt/b"), Path("/opt/c d")]
    assert (settings.sandbox, settings.home) == (False, Path("/default"))
    assert not settings_from().allows("acme/cc")


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"repositories": "compiler"}, "owner/name"),
        ({"database_url": "mysql://user:hunter2@db"}, "PHASEWATCH_DATABASE_URL: it must start"),
        ({"redis_url": "redis://:hunter2@cache"}, "needs PHASEWATCH_DATABASE_URL"),
        ({"github_app_id": "1"}, "PHASEWATCH_GITHUB_PRIVATE_KEY_FILE"),
        ({"public_url": "perf.example"}, "PHASEWATCH_PUBLIC_URL"),
        ({"sandbox": "maybe"}, "PHASEWATCH_SANDBOX"),
        ({"lease_s": "0"}, "PHASEWATCH_LEASE_S"),
        ({"lease_s": "inf"}, "PHASEWATCH_LEASE_S"),
    ],
)
def test_a_bad_setting_is_named_without_its_secret(settings_from, variables, named):
    with pytest.raises(InputError, match=named) as error:
        settings_from(**variables)
    assert "hunter2" not in str(error.value)


def test_the_manual_has_every_setting():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert [name for name in Settings.model_fields if f"{name.upper()}`" not in manual] == []


@pytest.mark.parametrize("content", [None, b"", b"not a key", b"\xff\xfe"])
def test_a_bad_key_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "app.pem").write_bytes(content)
    with pytest.raises(InputError, match=r"app\.pem"):
        GitHub.as_app("1", tmp_path / "app.pem", "http://127.0.0.1")


def migrate_at(url):
    migrate(Database(url))


@pytest.mark.parametrize("kind", ["postgres", "sqlite"])
def test_processes_migrate_at_once_to_what_the_models_say(postgres, tmp_path, kind):
    url = postgres.new_database() if kind == "postgres" else f"sqlite:///{tmp_path}/new.db"
    with ProcessPoolExecutor(3, get_context("fork")) as pool:
        list(pool.map(migrate_at, [url] * 3))
    database = Database(url)
    with database.transaction() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), METADATA) == []
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer phasewatch"):
        migrate(database)
    database.close()


def test_what_keeps_it_from_starting_is_said_without_a_traceback(tmp_path):
    with Bot(tmp_path) as bot, socket.create_server(("127.0.0.1", 0)) as taken:
        nobody_there = f"postgresql://user:hunter2@127.0.0.1:{free_port()}/db"
        expected = {
            bot.run("serve", "--port", str(taken.getsockname()[1])): "Cannot listen",
            bot.run("migrate", database_url=nobody_there): "Cannot use the database",
            bot.run("worker"): "A worker needs",
        }
        for command, message in expected.items():
            assert command.process.wait(90) == 2
            assert f"phasewatch: {message}" in command.log.read_text()
        assert "hunter2" not in bot.log_text()


def test_without_a_secret_no_webhook_is_accepted(tmp_path):
    with Bot(tmp_path, webhook_secret="") as bot:
        bot.github.hook.secret = ""
        bot.serve()
        assert bot.github.hook.deliver(Delivery("ping", {})) == 401


def test_logs_and_metrics_follow_a_job_and_hold_no_secret(bot, github, make_project):
    before = bot.metrics()
    pull = make_project(toy_config(), private=True).open(2000)
    bot.settle()
    after = bot.metrics()
    done, webhooks = (
        'phasewatch_jobs{state="done"}',
        'phasewatch_request_seconds_count{route="/webhooks/github",status="202"}',
    )
    assert after[done] == before[done] + 1
    assert after[webhooks] > before.get(webhooks, 0)
    assert (after["phasewatch_workers"], after['phasewatch_backlog{work="measure"}']) == (1, 0)
    states = [each["state"] for each in bot.log_entries() if each.get("sha") == pull.head_sha]
    assert states == ["queued", "running", "done"]

    on_disk = [
        each.read_bytes() for each in bot.folder.glob("home/mirrors/*/[cF]*") if each.is_file()
    ]
    for secret in (github.hook.secret, *github.credentials.installation_tokens):
        assert secret not in bot.log_text()
        assert not any(secret.encode() in content for content in on_disk)
