"""Benchmarks and growth on their way through the service."""

from tests.growth import test_blow_ups as growth
from tests.harnesses.projects import GOOGLE
from tests.service.history_tools import settle_history
from tests.service.test_bisection import shifts


def test_a_benchmark_has_a_series_and_an_edit_to_it_blames_nobody(bot, make_project):
    files = GOOGLE.files()
    project = make_project(files.pop(".phasewatch.toml") + 'benchmarks = "Compile"')
    project.land(files=files)
    bot.settle()
    path, source = GOOGLE.benchmarks
    project.land(files={path: source.replace("state) compile();", "state) compile(), compile();")})
    settle_history(bot)
    points = project.history(workload="bench: Compile", metric="instructions")
    smaller, larger = sorted(point["value"] for point in points)
    assert round(larger / smaller, 2) == 2
    assert {each["coincides_with"] for each in shifts(project)} == {"inputs"}


def test_a_pull_request_is_told_of_its_blow_up_with_a_link_to_the_line(bot, make_project):
    project = make_project(growth.CONFIG)
    project.land(files={"toy.c": growth.source()})
    pull = project.open(files={"toy.c": growth.source(growth.SEARCH)})
    bot.settle()
    [comment] = pull.bot_comments
    assert "`find_duplicate` blows up in many names" in comment.body
    assert f"/blob/{pull.head_sha}/toy.c#L9" in comment.body
    assert project.history(workload="many names", metric="growth")[0]["value"] == 1
