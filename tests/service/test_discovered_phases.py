"""The service keeps a workload's discovered phases in its history."""

import shutil

from tests.calls.compiler import SOURCE, config, edited


def test_a_phases_series_goes_on_when_the_workers_cache_is_lost(bot, make_project):
    project = make_project(config())
    project.land(files={"src/toy.c": SOURCE})
    bot.settle()
    shutil.rmtree(next(bot.folder.glob("*/cache/cuts")))
    # A new cut would leave out a stage that has become so small.
    project.land(files={"src/toy.c": edited("i < 500", "i < 1")})
    bot.settle()
    points = project.history(workload="toy", metric="instructions", phase="parse")
    smaller, larger = sorted(point["value"] for point in points)
    assert larger > 100 * smaller
