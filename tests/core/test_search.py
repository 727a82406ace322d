"""The search that the service's bisection and the command share."""

import pytest

from phasewatch.core.ranges.search import MAX_SKIPPED, next_commit


def search(commits: int, guilty: int, broken=()) -> tuple[range, int]:
    """The commits that are left as suspects, and the builds that it took."""
    good, bad, skipped, builds = 0, commits, set(), 0
    while chosen := next_commit([str(n) for n in range(good + 1, bad)], skipped):
        builds += 1
        if int(chosen) in broken:
            skipped.add(chosen)
        elif int(chosen) < guilty:
            good = int(chosen)
        else:
            bad = int(chosen)
    return range(good + 1, bad + 1), builds


def test_any_of_128_commits_is_found_in_seven_builds():
    for guilty in range(1, 129):
        assert search(128, guilty) == (range(guilty, guilty + 1), 7)


@pytest.mark.parametrize("guilty", [3, 20, 110, 128])
def test_a_long_stretch_of_broken_commits_is_stepped_over(guilty):
    suspects, builds = search(128, guilty, broken=range(40, 90))
    assert list(suspects) == [guilty]
    assert builds <= 12


def test_a_change_among_broken_commits_leaves_them_all_as_suspects():
    assert search(64, 31, broken=range(30, 34))[0] == range(30, 35)


def test_the_search_gives_up_where_nothing_builds():
    assert search(500, 7, broken=range(500)) == (range(1, 501), MAX_SKIPPED)


def test_a_postponed_commit_comes_last():
    assert next_commit("abc", skipped="a", postponed="b") == "c"
    assert next_commit("abc", skipped="ac", postponed="b") == "b"
