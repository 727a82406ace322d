"""History goes on when its branch is renamed, and when another repository's work fails."""

from contextlib import closing

import pytest
from sqlalchemy import update

from demo.stand_in import Fault
from phasewatch.core.config import Config
from phasewatch.jobs.history import analysis, following
from phasewatch.jobs.queue import lifecycle, sweeper
from phasewatch.jobs.service import Service, Work
from phasewatch.settings import Settings
from phasewatch.store import repositories
from phasewatch.store.history.commits import note_change
from phasewatch.store.history.shifts import Range
from phasewatch.store.models import Delivery, Job, Part, StoredRepository
from phasewatch.store.schema import open_database
from phasewatch_workers.tasks.embedded import LocalQueue
from tests.service.history_tools import commit, settle_history
from tests.service.projects import replies


def rename_default_branch(project, *, is_announced=True):
    project.git.git("branch", "--move", "main", "trunk")
    project.repository.default_branch = "trunk"
    if is_announced:
        changes = {"default_branch": {"from": "main"}}
        project.github.emit("repository", project.repository, action="edited", changes=changes)


@pytest.mark.parametrize("is_announced", [True, False])
@pytest.mark.parametrize("waiting", [Job, Range])
def test_work_that_waits_follows_the_default_branch_to_its_new_name(
    bot, github, project, waiting, is_announced
):
    good, pull = project.land(1000), project.open()
    settle_history(bot)
    github.faults.append(outage := Fault(f"^GIT {project.name} ", 503, times=10**6))
    culprit = commit(project, 1500)
    tip = commit(project, 1500)
    if waiting is Job:
        github.announce_push(project.repository, tip)
    else:
        github.comment(pull, f"/perf bisect {good}..main")
    bot.wait_for(lambda: bot.unfinished(waiting), "the work to wait")
    rename_default_branch(project, is_announced=is_announced)
    bot.wait_for(lambda: not bot.unfinished(Delivery), "the news to arrive")
    outage.times = 0
    settle_history(bot)
    history = {each["sha"]: each["value"] for each in project.history()}
    assert history == {good: 1000, culprit: 1500, tip: 1500}
    assert waiting is Job or culprit[:7] in replies(pull)[-1]


def test_a_push_that_is_delivered_after_the_renaming_is_measured(bot, github, project):
    project.land(1000)
    github.hook.held = []
    project.land(900)
    [late], github.hook.held = github.hook.held, None
    rename_default_branch(project)
    settle_history(bot)
    github.hook.deliver(late)
    settle_history(bot)
    assert sorted(each["value"] for each in project.history()) == [900, 1000]


@pytest.fixture
def service(tmp_path):
    """With no workers, and no GitHub."""
    settings = Settings(home=tmp_path)
    with closing(open_database(settings)) as database:
        yield Service(settings, database, None, LocalQueue())


def test_a_failing_analysis_holds_up_no_other_and_is_tried_again(service, monkeypatch, caplog):
    with service.transaction() as session:
        ids = [repositories.named_or_new(session, f"acme/{n}").id for n in "abc"]
        for each in ids:
            note_change(session, each)
    analyse, tried = analysis.analyse, []

    def fail_for_the_first(database, repository_id, commits):
        tried.append(repository_id)
        if repository_id == tried[0]:
            raise ArithmeticError
        analyse(database, repository_id, commits)

    def left_after_a_turn():
        following.follow_history(service, None)
        with service.database.reading() as session:
            return [id for id in ids if session.get_one(StoredRepository, id).history_changes]

    monkeypatch.setattr(following, "_paused_until", {})
    monkeypatch.setattr(analysis, "analyse", fail_for_the_first)
    assert left_after_a_turn() == left_after_a_turn() == tried[:1]
    assert len(tried) == 3
    assert [each.repository for each in caplog.records] == ["acme/" + "abc"[ids.index(tried[0])]]
    monkeypatch.setattr(analysis, "analyse", analyse)
    monkeypatch.setattr(following.time, "monotonic", lambda: float("inf"))
    assert left_after_a_turn() == []


def test_a_part_that_cannot_be_given_up_keeps_no_worker_asleep(service, monkeypatch):
    with service.transaction() as session:
        for name, attempts in ("acme/a", service.settings.max_attempts), ("acme/b", 0):
            repository = repositories.named_or_new(session, name)
            job = lifecycle.start_history_job(session, repository, "a" * 40)
            lifecycle.queue_parts(session, job, [(None, Config())])
            session.execute(update(Part).filter_by(job_id=job.id).values(attempts=attempts))
    woken = []
    monkeypatch.setattr(service.queue, "wake", lambda *what: woken.append(what))
    monkeypatch.setattr(lifecycle, "fail_part", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        sweeper.sweep(service)
    assert (Work.MEASURE, 2, None) in woken
