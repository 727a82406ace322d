"""More than one machine, and the order of the queue."""

from datetime import datetime

import pytest

from tests.service.bot import Bot, children
from tests.service.projects import report, toy_config, workload
from tests.service.servers import Redis


@pytest.fixture(scope="module")
def two_machines(postgres, tmp_path_factory, tools_folder):
    redis = Redis()
    settings = {
        "database_url": postgres.new_database().replace("postgresql://", "postgres://"),
        "redis_url": redis.url,
        "workloads_per_part": 2,
        "label_wait_s": 1,
    }
    try:
        with Bot(tmp_path_factory.mktemp("machines"), tools=tools_folder, **settings) as bot:
            bot.add_machine("--queue", "control")
            bot.add_machine("--queue", "measure")
            bot.quiet = bot.add_machine("--queue", "measure", worker_labels="arm64, quiet")
            bot.serve()
            bot.wait_for(lambda: bot.metrics()["phasewatch_workers"] == 2, "both workers")
            yield bot
    finally:
        redis.stop()


on_two_machines = pytest.mark.parametrize("bot", ["two_machines"], indirect=True)


def measured(comparison):
    return {(row["workload"], row["variant"]) for row in comparison["rows"] if row["workload"]}


@on_two_machines
def test_a_large_job_is_split_and_put_together_in_one_comment(bot, make_project, gate):
    project = make_project(toy_config(more="".join(map(workload, "abc"))))
    pull = project.open(2000, gate.files)
    bot.answer()
    bot.wait_for(lambda: all(part.worker for part in bot.parts(pull)), "all parts to run at once")
    gate.open()
    bot.settle()
    assert len({part.worker for part in bot.parts(pull)}) == 2
    assert measured(bot.comparison(pull)) == {(name, None) for name in ("emit", *"abc")}
    assert "4 regressions" in report(pull)


@on_two_machines
def test_a_variant_goes_to_its_label_or_says_that_nobody_has_it(bot, make_project):
    variants = "".join(
        f'[[variant]]\nname = "{name}"\n{label}\n'
        for name, label in (("any", ""), ("calm", 'label = "quiet"'), ("big", 'label = "s390x"'))
    )
    pull = make_project(toy_config(more=variants)).open(2000)
    bot.settle()
    assert measured(bot.comparison(pull)) == {("emit", "any"), ("emit", "calm")}
    assert "No worker has the label `s390x`" in report(pull)
    workers = {part.label: part.worker for part in bot.parts(pull)}
    assert int(workers["quiet"].split("-")[-2]) in children(bot.quiet)


def test_repositories_take_turns_and_history_goes_last(bot, make_project, gate):
    flooded, modest = make_project(toy_config()), make_project(toy_config())
    flooded.open(files=gate.files)
    gate.wait_until_reached()
    names = {}
    for name, start in (
        ("history", modest.land),
        ("flood 1", lambda: flooded.open().head_sha),
        ("flood 2", lambda: flooded.open().head_sha),
        ("flood 3", lambda: flooded.open().head_sha),
        ("modest 1", lambda: modest.open().head_sha),
        ("modest 2", lambda: modest.open().head_sha),
    ):
        names[start()] = name
        bot.answer()
    gate.open()
    bot.settle()
    jobs = [
        job for each in (flooded, modest) for job in bot.api(f"/repos/{each.name}/jobs")["items"]
    ]
    jobs.sort(key=lambda job: datetime.fromisoformat(job["started_at"]))
    served = [names[job["head_sha"]] for job in jobs[1:]]
    assert served == ["modest 1", "flood 1", "modest 2", "flood 2", "flood 3", "history"]


@on_two_machines
def test_labels_on_two_axes_need_a_worker_that_has_both(bot, make_project):
    variants = "".join(
        f'[[variant]]\nname = "{label}"\naxis = "{axis}"\nlabel = "{label}"\n'
        for axis, label in (("noise", "quiet"), ("cpu", "arm64"), ("cpu", "s390x"))
    )
    pull = make_project(toy_config(more=variants)).open(2000)
    bot.settle()
    assert measured(bot.comparison(pull)) == {("emit", "quiet, arm64")}
    assert "No worker has the label `quiet,s390x`" in report(pull)
