"""A repository is readable without a token only while GitHub or its operator says so."""

from datetime import timedelta
from uuid import uuid4

import pytest
from sqlalchemy import func, select

from demo.stand_in import Fault
from phasewatch.store import repositories, visibility
from phasewatch.store.columns import utc_now
from phasewatch.store.models import StoredRepository
from phasewatch.store.schema import METADATA
from tests.service.bot import on_both_bots
from tests.service.history_tools import call, catch_up, new_token, run, settle_history, upload
from tests.service.projects import Project, toy_config
from tests.service.test_moving import dmd

ROWS = [{"samples": [1]}]


@pytest.fixture
def name():
    return f"visible/{uuid4().hex}"


def is_public(bot, name):
    is_listed = name in [each["full_name"] for each in bot.api("/repos", limit=1000)["items"]]
    assert bot.get(f"/api/v1/repos/{name}").ok == bot.get(f"/repos/{name}").ok == is_listed
    return is_listed


def heard_of(project):
    project.land(files={"note": uuid4().hex})
    settle_history(project.bot)
    return project


def test_an_import_is_private_until_it_is_published_and_can_be_hidden_again(bot, lab, name):
    importing = "import", lab.write("a.json", dmd("a" * 40)), "--repository", name
    assert f"{name} is private" in run(bot, *importing)
    upload(bot, name, 1, ROWS, private=False)
    assert not is_public(bot, name)
    assert f"{name} is public" in run(bot, *importing, "--public")
    run(bot, *importing)
    assert is_public(bot, name)
    run(bot, *importing, "--private")
    assert not is_public(bot, name)


def test_an_upload_hides_only_when_it_says_so(bot, name):
    seen = []
    for private in (False, None, True, None, False):
        upload(bot, name, 1, ROWS, private=private)
        seen.append(is_public(bot, name))
    assert seen == [True, True, False, False, False]
    upload(bot, f"{name}-2", 1, ROWS, private=None)
    assert not is_public(bot, f"{name}-2")


def test_a_workflow_relays_what_github_says_and_that_lapses(bot, name):
    upload(bot, name, 1, ROWS, private=False)
    upload(bot, name, 1, ROWS, private=None, private_on_github=True)
    assert not is_public(bot, name)
    upload(bot, name, 1, ROWS, private=None, private_on_github=False)
    assert is_public(bot, name)
    with bot.database.transaction() as session:
        repositories.by_name(session, name).public_until -= timedelta(days=14)
    assert not is_public(bot, name)


def test_an_upload_cannot_open_a_repository_that_the_bot_can_ask_about(bot, make_project):
    project = heard_of(make_project(toy_config(), private=True))
    upload(bot, project.name, 9, ROWS, private=False, private_on_github=False)
    assert not is_public(bot, project.name)


@pytest.mark.parametrize("status", [403, 404])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_late_webhook_opens_nothing_when_github_will_not_confirm_it(
    bot, github, project, status, is_first
):
    github.hook.held = []
    project.land()
    [late], github.hook.held = github.hook.held, None
    project.repository.private = True
    if not is_first:
        heard_of(project)
    github.faults += [Fault(r"GET /repos(itories/\d+|/[^/]+/[^/]+)$", status, times=99)]
    github.hook.deliver(late)
    settle_history(bot)
    assert not is_public(bot, project.name)
    assert call(bot, "GET", f"/repos/{project.name}", new_token(bot, project.name)).ok


def test_it_follows_github_both_ways_and_is_hidden_before_the_webhook_is_answered(
    bot, github, project
):
    assert is_public(bot, heard_of(project).name)
    outage = Fault("GET /repos", 502, times=999)
    github.faults.append(outage)
    github.set_private(project.repository, True)
    assert not is_public(bot, project.name)
    github.faults.remove(outage)
    github.set_private(project.repository, False)
    bot.settle()
    assert is_public(bot, project.name)


def test_it_is_hidden_while_the_app_cannot_hear_of_it(bot, github, project):
    heard_of(project)
    seen = []
    for suspended in (True, False):
        github.set_suspended(project.repository, suspended)
        bot.settle()
        seen.append(is_public(bot, project.name))
    github.uninstall(project.repository)
    bot.settle()
    assert [*seen, is_public(bot, project.name)] == [False, True, False]


def test_catching_up_hides_what_went_without_a_webhook_and_renews_the_rest(alone, tmp_path):
    deleted, closed, kept = (
        heard_of(Project(alone, tmp_path / str(n), toy_config())) for n in range(3)
    )
    with alone.database.transaction() as session:
        repositories.by_name(session, kept.name).public_until -= timedelta(days=1)
    assert [is_public(alone, each.name) for each in (deleted, closed, kept)] == [True, True, False]
    alone.github.repositories.remove(deleted.repository)
    closed.repository.private = True
    catch_up(alone)
    assert [is_public(alone, each.name) for each in (deleted, closed, kept)] == [False, False, True]


def test_an_answer_that_a_webhook_has_overtaken_opens_nothing():
    repository, asked_at = StoredRepository(), utc_now()
    visibility.note_private(repository)
    visibility.note_answer(repository, False, asked_at)
    assert repository.private
    visibility.note_answer(repository, False, utc_now())
    assert not repository.private


def test_the_operators_word_stands_until_the_repository_turns_private(bot, github, project):
    name = heard_of(project).name
    run(bot, "repository", "hide", name.upper())
    assert not is_public(bot, heard_of(project).name)
    assert "is public, as on GitHub" in run(bot, "repository", "follow", name)
    run(bot, "repository", "publish", name)
    github.set_private(project.repository, True)
    assert not is_public(bot, name)
    run(bot, "repository", "publish", name)
    assert is_public(bot, heard_of(project).name)
    assert f"{name}\tpublic, as its operator chose" in run(bot, "repository", "list")
    assert "No repository has the name" in run(bot, "repository", "hide", "no/such", status=2)


def test_an_export_does_not_open_its_history_through_a_public_namesake(alone, lab, name):
    bot = alone
    elsewhere = {"database_url": f"sqlite:///{lab.folder}/elsewhere.db", "redis_url": ""}
    run(bot, "import", lab.write("a.json", dmd("a" * 40)), "--repository", name, **elsewhere)
    run(bot, "export", lab.folder / "export.db", **elsewhere)
    upload(bot, name, 1, ROWS, private=False)
    assert f"{name} is private" in run(bot, "import", lab.folder / "export.db")
    assert not is_public(bot, name)


def rows_by_table(bot):
    shared = ("deliveries", "workers", "chores", "tokens", "testbeds")
    with bot.database.snapshot() as connection:
        return {
            table.name: connection.scalar(select(func.count()).select_from(table))
            for table in METADATA.sorted_tables
            if table.name not in shared
        }


@on_both_bots
def test_deleting_takes_all_of_one_repository_and_stops_its_job(bot, make_project, gate):
    heard_of(make_project(toy_config()))
    token, before = new_token(bot, "acme/*"), rows_by_table(bot)
    project = heard_of(make_project(toy_config()))
    project.git.git("tag", "v1")
    project.github.announce_push(project.repository, project.git.base, ref="refs/tags/v1")
    slower = project.land(2000)
    settle_history(bot)
    repo = f"/repos/{project.name}"
    assert call(
        bot, "POST", f"{repo}/regressions/{slower}/mark", token, state="noise", reason="x"
    ).ok
    assert call(bot, "POST", f"{repo}/backfills", token, first="v1", last="main").ok
    settle_history(bot)
    with bot.database.transaction() as session:
        stored = repositories.by_name(session, project.name)
        for name in (f"{project.name}-for-a-while", project.name):
            repositories.rename(session, stored, name)
    project.open(3000, gate.files)
    gate.wait_until_reached()
    bot.answer()
    assert [table for table, n in rows_by_table(bot).items() if n == before[table]] == ["profiles"]

    assert "Aborted" in run(bot, "repository", "delete", project.name, status=1)
    run(bot, "repository", "delete", project.name, "--yes")
    gate.wait_until_deserted()
    assert rows_by_table(bot) == before
