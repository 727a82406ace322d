import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasewatch.core.comparison import merge
from phasewatch.core.profiles import function_changes
from phasewatch.core.results import CheckResult, Failure, WorkloadDetails
from phasewatch.core.verdicts import difference_interval, judge
from tests.support.results import comparison_of, measurement, moved

MIB = 1 << 20
seeded = settings(derandomize=True, deadline=None)
samples = st.lists(st.integers(1, 10**6), min_size=6, max_size=20)


@pytest.mark.parametrize(
    ("metric", "base", "head", "verdict"),
    [
        ("instructions", [10_000_000], [10_010_000], "unchanged"),
        ("instructions", [10_000_000], [10_010_001], "regressed"),
        ("instructions", [10_000_000], [9_989_999], "improved"),
        ("allocations", [0], [3], "regressed"),
        ("allocations", [4], [3], "unchanged"),
        ("allocations", [0], [0], "unchanged"),
        ("peak-rss", [100 * MIB], [103 * MIB], "regressed"),
        ("peak-rss", [2 * MIB], [2.3 * MIB], "unchanged"),
        ("peak-rss", [100 * MIB] * 2, [100 * MIB, 110 * MIB], "inconclusive"),
        ("peak-rss", [100 * MIB] * 2, [100 * MIB, 90 * MIB], "inconclusive"),
        ("wall", [1.0] * 9, [9.0] * 9, "inconclusive"),
    ],
)
def test_default_thresholds(metric, base, head, verdict):
    before, after = measurement(*base, metric=metric), measurement(*head, metric=metric)
    assert judge(before, after, before.threshold) == verdict


def test_a_time_needs_enough_fresh_samples_clear_of_its_threshold():
    def verdict(base, head, **fields):
        return judge(
            measurement(*base, metric="wall", **fields), measurement(*head, metric="wall"), 0.05
        )

    assert verdict([1.0] * 6, [1.2] * 6) == "regressed"
    assert verdict([1.0] * 6, [1.01] * 6) == "unchanged"
    assert verdict([1.0] * 5, [1.2] * 5) == "inconclusive"
    assert verdict([1.0] * 6, [1.0, 1.4] * 3) == "inconclusive"
    assert verdict([1.0] * 6, [1.2] * 6, cached=True) == "inconclusive"


def test_a_time_gets_no_verdict_when_only_the_head_is_cached_or_short_of_samples():
    base = measurement(*[1.0] * 20, metric="wall")
    assert judge(base, measurement(*[2.0] * 6, metric="wall"), 0.05) == "regressed"
    assert judge(base, measurement(*[2.0] * 5, metric="wall"), 0.05) == "inconclusive"
    assert judge(base, measurement(*[2.0] * 6, metric="wall", cached=True), 0.05) == "inconclusive"


def test_the_head_cannot_excuse_itself_with_a_wider_threshold():
    [row] = comparison_of((measurement(100), measurement(110, threshold=0.5))).rows
    assert (row.verdict, row.threshold) == ("regressed", 0.001)


def test_a_rise_from_below_zero_is_a_positive_change():
    [row] = comparison_of(moved(-100, -50, metric="score")).rows
    assert (row.verdict, row.change) == ("regressed", 0.5)


def test_no_verdict_crosses_testbeds():
    assert judge(measurement(100), measurement(200, testbed="other"), 0.001) == "inconclusive"


@seeded
@given(samples, samples, st.integers(0, 1000))
def test_the_interval_mirrors_and_shifts_with_its_samples(base, head, shift):
    low, high = difference_interval(base, head)
    assert low <= high
    assert difference_interval(head, base) == (-high, -low)
    assert difference_interval(base, [each + shift for each in head]) == (low + shift, high + shift)


@pytest.mark.parametrize("size", [6, 12, 30])
def test_the_interval_misses_the_truth_about_once_in_a_hundred_on_skewed_noise(size):
    noise = random.Random(size)
    intervals = [
        difference_interval(*([noise.lognormvariate(0, 1) for _ in range(size)] for _ in "ab"))
        for _ in range(2000)
    ]
    assert 0 < sum(not low <= 0 <= high for low, high in intervals) <= 30


def test_a_phase_that_moved_alone_deserves_no_comment():
    comparison = comparison_of(moved(10**6, 10**6), moved(100, 200, phase="parse"))
    assert comparison.rows[1].verdict == "regressed"
    assert not comparison.noteworthy


def test_a_pass_that_is_new_counts_from_zero_but_a_renamed_function_has_no_row():
    traced = {"workload": "traced", "phase_source": "trace"}
    comparison = comparison_of(
        moved(5, 5, phase="old", **traced),
        (None, measurement(7, phase="new", **traced)),
        moved(5, 12, phase="other"),
        (measurement(7, phase="renamed"), None),
        (measurement(9, workload="crashed on the head"), None),
    )
    values = {row.phase: (row.base, row.head) for row in comparison.rows}
    assert values == {"old": (5, 5), "new": (0, 7), "other": (5, 12)}


def test_phases_do_not_fall_to_zero_when_the_head_gave_no_report():
    parse = measurement(7, phase="parse", phase_source="trace")
    assert [row.phase for row in comparison_of(moved(9, 9), (parse, None)).rows] == [None]


def test_a_geomean_leaves_out_phases_and_totals_of_zero():
    comparison = comparison_of(
        moved(100, 200, workload="a", suite="s"),
        moved(1, 50, workload="a", suite="s", phase="parse"),
        moved(100, 0, workload="b", suite="s"),
        moved(0, 100, workload="c", suite="s"),
    )
    assert [mean.change for mean in comparison.suites] == [pytest.approx(1)]


@pytest.mark.parametrize(
    ("before", "after", "regressed", "noteworthy"),
    [
        (True, True, False, False),
        (True, False, True, True),
        (False, True, False, True),
        (False, False, False, False),
    ],
)
def test_a_check_deserves_a_comment_when_it_changes_and_regresses_when_it_breaks(
    before, after, regressed, noteworthy
):
    base, head = ({"checks": [CheckResult(name="tests", passed=each)]} for each in (before, after))
    comparison = comparison_of(base=base, head=head)
    assert (comparison.regressed, comparison.noteworthy) == (regressed, noteworthy)


def test_a_failure_deserves_a_comment_and_is_blamed_on_the_sides_that_had_it():
    old, shared, new = (Failure(step="build", message=text) for text in ("old", "shared", "new"))
    comparison = comparison_of(base={"failures": [old, shared]}, head={"failures": [shared, new]})
    blamed = [(each.message, each.side) for each in comparison.failures]
    assert blamed == [("shared", "both"), ("new", "head"), ("old", "base")]
    assert comparison.noteworthy


def test_functions_that_matched_on_one_side_only_are_pointed_out():
    def details(*names):
        return {"details": [WorkloadDetails(workload="compile", matched={"parse": list(names)})]}

    [note] = comparison_of(base=details("lex", "parse"), head=details("parse")).notes
    assert "`lex` only on the base" in note


def test_checks_are_told_apart_by_what_the_base_did():
    def checks(*passed):
        return {"checks": [CheckResult(name=str(n), passed=each) for n, each in enumerate(passed)]}

    comparison = comparison_of(
        base=checks(True, True, False, False), head=checks(*[True, False] * 2)
    )
    states = [check.state for check in comparison.checks]
    assert states == ["passing", "newly-failing", "fixed", "already-failing"]


def test_merged_parts_give_one_geomean_and_report_the_build_once():
    failed = {"failures": [Failure(step="build", variant="lto", message="It failed.")]}
    size = moved(10, 10, metric="size", workload=None)
    whole = merge(
        [
            comparison_of(size, moved(100, 400, workload="a", suite="s"), head=failed),
            comparison_of(size, moved(100, 100, workload="b", suite="s"), head=failed),
        ]
    )
    assert [row.workload for row in whole.rows] == [None, "a", "b"]
    assert [mean.change for mean in whole.suites] == [pytest.approx(1)]
    assert len(whole.failures) == 1


def test_a_function_whose_signature_changed_is_neither_new_nor_removed():
    base = {"match(void delegate(int))": 900, "match(char)": 5, "gone(int)": 7, "same()": 1}
    head = {"match(scope void delegate(int))": 880, "match(char)": 6, "same()": 1}
    changes = [(each.name, each.base, each.head) for each in function_changes(base, head)]
    assert changes == [("match", 900, 880), ("gone(int)", 7, None), ("match(char)", 5, 6)]


def test_a_functions_name_is_made_fit_to_store():
    details = WorkloadDetails(workload="w", functions={"plain": 1, "a\0b": 2, "\ud800é": 3})
    assert details.functions == {"plain": 1, "a\ufffdb": 2, "?é": 3}


def test_methods_of_two_go_types_are_two_functions():
    changes = function_changes({"main.(*Lexer).next": 5}, {"main.(*Parser).next": 7})
    assert [(each.base, each.head) for each in changes] == [(None, 7), (5, None)]
