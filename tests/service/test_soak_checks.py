"""The soak's checks hold for a service that nothing befalls, and each notices what it is for."""

from datetime import timedelta
from random import Random

import pytest
from sqlalchemy import delete, update

from benchmarks import soak_checks as checks
from benchmarks.soak_traffic import Traffic
from phasewatch.store.columns import utc_now
from phasewatch.store.history.measurements import StoredValue
from phasewatch.store.history.shifts import StoredShift
from phasewatch.store.models import Job, JobState, Part
from tests.service.bot import Bot
from tests.service.history_tools import settle_history
from tests.service.projects import reports


@pytest.fixture
def traffic(tmp_path, tools_folder):
    with Bot(tmp_path, as_app=True, tools=tools_folder) as bot:
        bot.serve()
        traffic, rng = Traffic(bot, counted=1, others=0), Random(1)
        traffic.toys[0].push([2000, 2400, 2400])
        traffic.open(rng)
        traffic.command(rng, "/perf status")
        traffic.bisect(rng)
        settle_history(bot)
        yield traffic


def test_each_check_holds_until_what_it_checks_is_spoiled(traffic):
    assert [line for check in checks.CHECKS for line in check(traffic)] == []
    bot, [toy], [change] = traffic.bot, traffic.toys, traffic.changes
    pull, (*_, innocent, guilty, _) = change.pull, toy.landed
    [report], status, bisected = (
        reports(pull),
        *(
            next(each for each in pull.bot_comments if words in each.body)
            for words in (", job ", "bisection")
        ),
    )

    def store(statement):
        with bot.database.transaction() as session:
            session.execute(statement)

    def now_says(check, words):
        assert any(words in line for line in check(traffic)), list(check(traffic))

    store(update(Part).values(due_at=utc_now() + timedelta(days=1)))
    now_says(checks.stuck_work, "of parts is unfinished")
    store(update(Job).values(state=JobState.FAILED))
    now_says(checks.failed_work, "of jobs failed")
    with bot.web.log.open("a") as log:
        log.write("Traceback (most recent call last):\n")
    now_says(checks.tracebacks, "1 tracebacks")

    report.body = report.body.replace("+", "+1")
    now_says(checks.pull_requests, "other numbers")
    pull.comments += [report, status]
    now_says(checks.pull_requests, "2 reports")
    now_says(checks.pull_requests, "2 replies to 1")
    bisected.body += f"\n- {innocent.sha[:7]} +1.00%\n\n<!-- -->"
    now_says(checks.pull_requests, "bisections that found")
    change.commands[0].reactions.clear()
    now_says(checks.pull_requests, "the reactions []")
    pull.check_runs[-1] |= {"status": "in_progress", "conclusion": None}
    now_says(checks.pull_requests, "the check [None]")
    now_says(checks.open_checks, "never ends")

    innocent.merged_by.comments, guilty.merged_by.comments = guilty.merged_by.comments, []
    now_says(checks.blames, "1 blames for the innocent")
    now_says(checks.blames, "0 blames for the guilty")
    store(update(StoredShift).values(before_id=1))
    now_says(checks.steps, f"missing the step in instructions at {guilty.sha}")
    now_says(checks.steps, "a wrong step")
    store(update(StoredValue).values(whole=StoredValue.whole + 1))
    now_says(checks.history, "the size 2401")
    now_says(checks.history, "the instructions")
    store(delete(StoredValue))
    now_says(checks.history, "the size None")
