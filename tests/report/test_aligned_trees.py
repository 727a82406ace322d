"""A flame graph pairs its frames through new wrappers and new names."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasewatch.report.trees.flame import flame_data
from tests.support.results import tree

BASE = {"main": 1, "main parse": 50, "main parse lex": 30, "main emit": 20}


def profile(own):
    return tree({tuple(path.split()): (cost, 0) for path, cost in own.items()})


def changes(base, head):
    data = flame_data([profile(base), profile(head)])
    frames = zip(data["functions"], *data["metrics"][0]["costs"], strict=True)
    return {data["names"][name]: after - before for name, before, after in frames}


@pytest.mark.parametrize(
    "head",
    [
        {"main": 1, "main run": 0}
        | {"main run parse": 50, "main run parse lex": 30, "main run emit": 25},
        {"main": 1, "main run": 0, "main run timed": 0, "main emit": 25}
        | {"main run timed parse": 50, "main run timed parse lex": 30},
        {"main": 1, "main read": 50, "main read lex": 30, "main emit": 25},
    ],
    ids=["wrapper", "two wrappers", "rename"],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_only_what_changed_is_coloured(head, sign):
    found = changes(*(BASE, head)[::sign])
    assert (found["emit"], found["main"], found["lex"]) == (5 * sign, 5 * sign, 0)
    assert {*found.values()} == {0, 5 * sign}


def test_a_function_that_replaces_another_stays_apart():
    head = {"main": 1, "main parse": 50, "main parse lex": 30, "main print": 70}
    assert changes(BASE, head) == {"main": 50, "parse": 0, "lex": 0, "emit": -20, "print": 70}


@st.composite
def trees(draw):
    paths = draw(st.lists(st.lists(st.sampled_from("abcde"), min_size=1, max_size=4), min_size=1))
    prefixes = (" ".join(path[: end + 1]) for path in paths for end in range(len(path)))
    return {path: draw(st.integers(1, 9)) for path in prefixes}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(trees(), trees())
def test_each_side_keeps_its_total_and_no_frame_exceeds_its_caller(base, head):
    data = flame_data([profile(base), profile(head)])
    for own, costs in zip((base, head), data["metrics"][0]["costs"], strict=True):
        below = dict.fromkeys([None, *range(len(costs))], 0)
        for caller, cost in zip(data["callers"], costs, strict=True):
            below[caller] += cost
        assert below.pop(None) == sum(own.values())
        assert all(costs[frame] >= cost for frame, cost in below.items())
