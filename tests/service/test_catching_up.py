"""Each repository's events are caught up from where that repository was."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from demo.stand_in import Fault
from phasewatch.store.models import Job, StoredRepository
from tests.service.history_tools import catch_up, run
from tests.service.projects import Project, replies, report, toy_config
from tests.service.test_moving import dmd

HOUR_S = 3600


@pytest.fixture
def bot(alone):
    return alone


def known_since_two_hours_ago(bot, *names):
    """Projects whose last catch-up is that old. Webhooks are lost from now on."""
    bot.github.clock_ahead_s = -2 * HOUR_S
    projects = [Project(bot, bot.folder / name, toy_config()) for name in names]
    for project in projects:
        project.open()
    bot.settle()
    with bot.database.transaction() as session:
        for row in (*session.scalars(select(StoredRepository)), *session.scalars(select(Job))):
            row.created_at -= timedelta(hours=2)
            if isinstance(row, StoredRepository):
                row.caught_up_at = row.created_at
    bot.github.clock_ahead_s, bot.github.hook.held = -HOUR_S, []
    return projects


@pytest.mark.parametrize("has_a_namesake", [False, True])
def test_what_happened_during_a_move_is_caught_up(bot, lab, postgres, has_a_namesake):
    [project] = known_since_two_hours_ago(bot, "toy")
    bot.web.stop()
    run(bot, "export", lab.folder / "export.db")
    pull = project.open(2000)
    bot.github.comment(pull, "/perf help")

    url = postgres.new_database()
    if has_a_namesake:
        file = lab.write("a.json", dmd("a" * 40))
        run(bot, "import", file, "--repository", project.name, database_url=url)
    run(bot, "import", lab.folder / "export.db", database_url=url)
    bot.serve(database_url=url)
    bot.wait_for(lambda: len(pull.bot_comments) == 2, "the report and the reply")
    assert "1 regression" in report(pull)
    assert "/perf status" in replies(pull)[0]


@pytest.mark.parametrize("status", [403, 502])
def test_one_repositorys_trouble_holds_up_no_other_and_loses_nothing(bot, status):
    troubled, other = known_since_two_hours_ago(bot, "troubled", "other")
    late, prompt = troubled.open(2000), other.open(2000)
    fault = Fault(troubled.name, status, times=999)
    bot.github.faults.append(fault)
    catch_up(bot)
    assert (len(late.bot_comments), len(prompt.bot_comments)) == (0, 1)
    bot.github.faults.remove(fault)
    catch_up(bot)
    assert "1 regression" in report(late)
