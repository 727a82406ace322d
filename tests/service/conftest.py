import shutil
from contextlib import closing
from uuid import uuid4

import pytest
from playwright.sync_api import sync_playwright

from demo.stand_in import StandIn
from phasewatch.settings import Settings
from phasewatch.store.schema import open_database
from tests.service.bot import Bot
from tests.service.contract import assert_conforms
from tests.service.feeding import Feed, web_for
from tests.service.projects import Gate, Project, toy_config
from tests.service.servers import Postgres, Redis


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture(scope="session")
def full_bot(postgres, tmp_path_factory, tools_folder):
    """A GitHub App on Postgres and Redis, with a separate Celery worker."""
    redis = Redis()
    urls = {"database_url": postgres.new_database(), "redis_url": redis.url}
    try:
        with Bot(tmp_path_factory.mktemp("full"), as_app=True, tools=tools_folder, **urls) as bot:
            bot.run("worker")
            bot.serve()
            yield bot
    finally:
        redis.stop()


@pytest.fixture(scope="session")
def embedded_bot(tmp_path_factory, tools_folder):
    """One process on SQLite, with a plain token."""
    with Bot(tmp_path_factory.mktemp("embedded"), tools=tools_folder) as bot:
        bot.serve()
        yield bot


@pytest.fixture
def alone(tmp_path, tools_folder):
    """A bot with no other test's repositories to catch up with."""
    (folder := tmp_path / "bot").mkdir()
    with Bot(folder, tools=tools_folder) as bot:
        bot.serve()
        yield bot
    assert "Traceback" not in bot.log_text()


@pytest.fixture
def bot(request):
    """The full one, unless the test is parametrized with the name of another."""
    bot = request.getfixturevalue(getattr(request, "param", "full_bot"))
    bot.github.exchanges.clear()
    log_start = [len(command.log.read_text()) for command in bot.commands]
    yield bot
    bot.github.faults.clear()
    bot.github.hook.held = None
    bot.settle()
    for command, start in zip(bot.commands, log_start, strict=False):
        assert "Traceback" not in command.log.read_text()[start:]
    assert_conforms(bot.github)


@pytest.fixture
def github(bot):
    return bot.github


def _web(folder, database_url=None):
    settings = Settings(home=folder, database_url=database_url)
    with closing(open_database(settings)) as database:
        yield web_for(settings, database)


@pytest.fixture(scope="session")
def sqlite_web(tmp_path_factory):
    yield from _web(tmp_path_factory.mktemp("web"))


@pytest.fixture(scope="session")
def postgres_web(tmp_path_factory, postgres):
    yield from _web(tmp_path_factory.mktemp("web"), postgres.new_database())


@pytest.fixture
def web(request):
    """The pages and the API in this process, with no workers. By default on SQLite."""
    return request.getfixturevalue(getattr(request, "param", "sqlite") + "_web")


@pytest.fixture
def feed(web):
    return Feed(web)


@pytest.fixture
def stand_in():
    """With no bot: its webhooks go nowhere."""
    with StandIn() as github:
        github.hook.held = []
        yield github
    assert_conforms(github)


@pytest.fixture
def make_project(bot, tmp_path):
    return lambda *config, **how: Project(bot, tmp_path / uuid4().hex, *config, **how)


@pytest.fixture
def project(make_project):
    return make_project(toy_config())


@pytest.fixture
def gate(bot):
    gate = Gate(bot)
    yield gate
    gate.open()


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not installed"
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def page(browser, bot):
    context = browser.new_context(base_url=bot.url)
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda each: "Content Security" in each.text and faults.append(each.text))
    page.on(
        "request", lambda each: each.url.startswith((bot.url, "file:")) or faults.append(each.url)
    )
    yield page
    context.close()
    assert faults == []
