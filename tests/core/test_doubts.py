"""Verdicts that are withheld or turned round, and checks that have nothing to go by."""

import pytest

from phasewatch.core.comparison import Acceptance, Comparison, merge
from phasewatch.core.config.policy import GitHubPolicy
from phasewatch.core.gate import held_to
from phasewatch.core.results import CheckResult, Failure, Unmeasured, WorkloadDetails
from phasewatch.github.checks import conclusion
from phasewatch.report.formats import render_comment
from phasewatch.report.layout.comparison import headline
from tests.support.results import comparison_of, measurement, moved

MIB = 1 << 20
DOUBLING = {MIB: 1, 2 * MIB: 1, 4 * MIB: 1}


@pytest.mark.parametrize("metric", ["allocated-bytes", "peak-heap"])
@pytest.mark.parametrize(
    ("base", "head", "besides", "verdict"),
    [
        ({MIB: 5}, {MIB: 6}, 40, "inconclusive"),
        ({MIB: 6}, {MIB: 5}, 40, "inconclusive"),
        (DOUBLING, DOUBLING | {8 * MIB: 1}, 0, "inconclusive"),
        ({MIB: 5}, {MIB: 7}, 0, "regressed"),
        ({MIB: 5}, {MIB: 6}, 100_000, "regressed"),
        ({MIB: 5}, {MIB: 5}, MIB, "regressed"),
        ({MIB: 5}, {MIB: 5, 2 * MIB: 1}, 0, "regressed"),
        ({}, {MIB: 1}, 0, "regressed"),
    ],
)
def test_one_chunk_of_a_pool_is_no_move(metric, base, head, besides, verdict):
    def side(blocks, more):
        total = 500_000 + more + sum(size * count for size, count in blocks.items())
        phase = measurement(total, metric=metric, phase="parse")
        return measurement(total, metric=metric, large_blocks=blocks), phase

    comparison = comparison_of(*zip(side(base, 0), side(head, besides), strict=True))
    assert [row.verdict for row in comparison.rows] == [verdict] * 2
    assert ("one chunk of a pool" in render_comment(comparison)) == (verdict == "inconclusive")


@pytest.mark.parametrize(
    ("head", "judged"),
    [
        ({"parse": 100, "check": 700, "other": 300, "emit": 90}, {"check", "emit"}),
        ({"parse": 100, "check": 700, "other": 100, "emit": 90}, {"emit"}),
    ],
)
def test_a_one_sided_pattern_upsets_every_phase_that_may_have_got_its_work(head, judged):
    base = {"parse": 300, "check": 500, "other": 100, "emit": 100}
    found = WorkloadDetails(workload="compile", repeatable=True)
    missed = found.model_copy(update={"unmatched": {"parse": ["lex"]}})
    pairs = [moved(base[name], head[name], phase=name) for name in base]
    forwards = comparison_of(*pairs, base={"details": [found]}, head={"details": [missed]})
    backwards = comparison_of(
        *(pair[::-1] for pair in pairs), base={"details": [missed]}, head={"details": [found]}
    )
    for comparison in (forwards, backwards):
        assert {row.phase for row in comparison.rows if row.verdict != "inconclusive"} == judged


def test_a_phase_that_only_one_side_has_upsets_other():
    new = None, measurement(40, phase="marked")
    rows = comparison_of(new, moved(100, 60, phase="other"), moved(5, 9, phase="parse")).rows
    assert [row.verdict for row in rows] == ["inconclusive", "regressed"]


def lacking(metric, cause):
    gap = Unmeasured(workload="compile", metric=metric, cause=cause)
    return {"unmeasured": [gap], "details": [WorkloadDetails(workload="compile")]}


SIZE = moved(5, 5, metric="size")
OWN_SIZE = moved(5, 5, metric="size", workload=None)
NO_VALGRIND, NO_HEAP = lacking("instructions", "machine"), lacking("allocations", "runtime")
WHOLE = {"details": NO_HEAP["details"]}
BROKEN = {"failures": [Failure(step="build", message="It failed.")]}
CHECKED = {"checks": [CheckResult(name="tests", passed=True)]}
UNMEASURED = "1 metric not measured"


@pytest.mark.parametrize(
    ("pairs", "base", "head", "fail_on", "outcome", "title"),
    [
        ([], {}, {}, [], "failure", "nothing compared"),
        ([OWN_SIZE], NO_VALGRIND, NO_VALGRIND, [], "failure", "nothing compared"),
        ([moved(5, 5, foreign=True)], {}, {}, [], "failure", "nothing compared"),
        ([SIZE], NO_VALGRIND, NO_VALGRIND, ["instructions"], "failure", UNMEASURED),
        ([SIZE], NO_VALGRIND, NO_VALGRIND, ["any"], "failure", UNMEASURED),
        ([SIZE], NO_VALGRIND, NO_VALGRIND, ["size"], "neutral", UNMEASURED),
        ([SIZE], NO_HEAP, NO_HEAP, ["any"], "success", "no change"),
        ([SIZE], NO_HEAP, NO_HEAP, ["allocations"], "failure", UNMEASURED),
        ([SIZE], WHOLE, NO_HEAP, ["any"], "failure", UNMEASURED),
        ([SIZE], {}, {}, ["peak-heap"], "failure", UNMEASURED),
        ([], BROKEN, {}, ["instructions"], "neutral", "1 failure"),
        ([OWN_SIZE], {}, {}, ["size"], "success", "no change"),
        ([], CHECKED, CHECKED, ["any"], "success", "no change"),
        ([OWN_SIZE, moved(1.0, 9.0, metric="wall")], {}, {}, [], "success", "no verdict"),
    ],
)
def test_a_green_check_needs_a_measurement(pairs, base, head, fail_on, outcome, title):
    policy = GitHubPolicy(fail_on=fail_on)
    whole = merge([comparison_of(*pairs, base=base, head=head)])
    comparison = held_to(whole, policy, custom=False)
    assert (conclusion(comparison, policy, None), headline(comparison)) == (outcome, title)
    assert comparison.noteworthy or outcome != "failure"
    assert ("⚠️" in render_comment(comparison)) >= (outcome == "failure")


def test_a_gate_on_a_metric_that_the_config_took_out_is_pointed_out():
    policy = GitHubPolicy(fail_on="instructions")
    comparison = held_to(comparison_of(SIZE), policy, custom=False)
    assert conclusion(comparison, policy, None) == "success"
    assert comparison.notes == [
        "`fail_on` names `instructions`, which the config measures nowhere."
    ]


def test_a_custom_run_may_leave_out_a_metric_of_fail_on():
    policy = GitHubPolicy(fail_on="peak-heap")
    assert conclusion(comparison_of(SIZE), policy, None, custom=True) == "success"


def test_where_more_is_better_a_fall_is_the_regression():
    def speed(head, **fields):
        return moved(100, head, metric="speed", better="higher", suite="s", **fields)

    lower = moved(100, 200, metric="speed", suite="s", workload="c")
    comparison = comparison_of(speed(80), speed(125, workload="b"), lower)
    assert [row.verdict for row in comparison.rows] == ["regressed", "improved", "regressed"]
    means = {each.better: each.change for each in comparison.suites}
    assert means == {"higher": pytest.approx(0), "lower": pytest.approx(1)}
    assert "🔴 -20.000%" in render_comment(comparison)

    acceptance = Acceptance(by="me", reason="meant", rows=comparison.rows[:1])
    assert [acceptance.covers(comparison_of(speed(n)).rows[0]) for n in (90, 70)] == [True, False]


def test_json_without_a_direction_reads_as_lower():
    old = comparison_of(moved(1, 2, metric="speed")).model_dump(mode="json")
    del old["rows"][0]["better"]
    assert Comparison.model_validate(old).rows[0].better == "lower"


def test_a_steady_size_does_not_speak_for_instructions_that_are_too_noisy():
    base = measurement(100_000_000, 150_000_000, noise=0.2, repeats=False)
    head = measurement(170_000_000, 125_000_000, noise=0.2, repeats=False)
    comparison = comparison_of(SIZE, (base, head))
    assert headline(comparison) == "no verdict on 1 total"
    assert "+18.000%. That is too noisy to tell." in render_comment(comparison)
    assert conclusion(comparison, GitHubPolicy(fail_on="any"), None) == "neutral"


@pytest.mark.parametrize(
    ("metric", "base", "head", "title"),
    [
        ("instructions", 400_000, 400_891, "no change"),
        ("instructions", 400_000, 401_501, "1 regression"),
        ("instructions", 1000, 1010, "1 regression"),
        ("allocations", 604, 605, "no change"),
        ("allocations", 604, 607, "1 regression"),
    ],
)
def test_a_speck_is_no_move(metric, base, head, title):
    assert headline(comparison_of(moved(base, head, metric=metric))) == title
