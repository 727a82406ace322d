"""When the clock objects to the counts, and what a report then says."""

import random

import pytest

from phasewatch.core.calls.findings import ClockCause, LockWait, Stint, Timeline
from phasewatch.core.clock.causes import cause_in_misses, cause_outside
from phasewatch.core.clock.objections import is_far, objection, predicted_ratios
from phasewatch.core.comparison import Acceptance
from phasewatch.core.config.policy import GitHubPolicy
from phasewatch.github.checks import conclusion
from phasewatch.report.formats import render_comment, standalone_html
from phasewatch.report.layout.comparison import comparison_document, headline
from tests.support.results import comparison_of, comparison_with, explained, measurement, moved

PATH = {"metric": "critical-path"}


def timed(base_s, head_s, metric="wall", said="holds"):
    def samples(seconds):
        return [seconds * (1 + n / 1000) for n in range(8)]

    head = measurement(*samples(head_s), metric=metric, objection=said)
    return measurement(*samples(base_s), metric=metric), head


def verdicts(comparison):
    return {row.metric: row.verdict for row in comparison.rows if row.phase is None}


@pytest.mark.parametrize(
    ("base_s", "head_s", "predicted", "expected"),
    [
        (1, 1.09, 1, False),
        (1, 1.11, 1, True),
        (1, 0.89, 1, True),
        (0.003, 0.012, 1, False),
        (1, 1, 2, False),
        (1, 1, 0.5, False),
        (1, 1.06, 0.5, True),
        (1, 0.94, 1.7, True),
        (1, 2, 1.5, False),
        (1, 3, 1.5, True),
    ],
)
def test_a_time_is_far_if_the_counts_cannot_explain_it(base_s, head_s, predicted, expected):
    assert is_far(base_s, head_s, [predicted]) is expected


def test_threads_that_find_no_free_core_are_no_objection():
    assert (is_far(1, 1.1, [0.55, 1.1]), is_far(1, 1.5, [0.55, 1.1])) == (False, True)


@pytest.mark.parametrize(("cores", "wall"), [(1, 1), (2, 2), (8, 4)])
def test_the_counts_predict_the_wall_time_on_the_cores_that_there_are(cores, wall):
    pairs = moved(800, 800), moved(200, 800, **PATH)
    base, head = ({each.metric: each for each in side} for side in zip(*pairs, strict=True))
    assert predicted_ratios(base, head, cores) == {"wall": (wall, 1), "cpu": (1,)}


def settled(chance, slowdown, noise):
    base, head = [], []
    while len(base) < 60:
        base.append(1 + noise(chance))
        head.append(slowdown * (1 + noise(chance)))
        if (said := objection(base, head, [1])) != "open":
            return said
    return "open"


NOISES = [
    lambda chance: chance.expovariate(5),
    lambda chance: chance.choice([0, 1]) + chance.random() / 50,
    lambda chance: chance.random(),
]


@pytest.mark.parametrize("noise", NOISES)
def test_noise_alone_next_to_never_holds(noise):
    chance = random.Random(1)
    assert [settled(chance, 1, noise) for _ in range(1000)].count("holds") <= 1


def test_fifteen_percent_is_found_under_a_usual_noise():
    chance = random.Random(1)
    found = [settled(chance, 1.15, lambda c: c.expovariate(30)) for _ in range(200)]
    assert found.count("holds") >= 190


def test_a_time_that_objects_gets_the_verdict_and_a_count_against_it_loses_its_mark():
    calls = moved(500, 300_000, metric="system-calls")
    peak = moved(9 << 20, 1 << 20, metric="peak-heap")
    comparison = comparison_of(moved(10**8, 10**7), calls, peak, timed(0.01, 0.3))
    assert verdicts(comparison) == {
        "instructions": "inconclusive",
        "system-calls": "regressed",
        "peak-heap": "improved",
        "wall": "regressed",
    }
    assert headline(comparison) == "2 regressions, 1 improvement, slower by the clock"
    assert "(instr) -90.000%. The clock says the opposite." in render_comment(comparison)
    assert conclusion(comparison, GitHubPolicy(fail_on=("wall",)), None) == "failure"


def test_the_cpu_time_does_not_overrule_the_critical_path():
    comparison = comparison_of(moved(10**8, 10**7, **PATH), timed(1, 2, "cpu"))
    assert verdicts(comparison) == {"critical-path": "improved", "cpu": "regressed"}


def test_a_time_that_stays_unsettled_rules_out_no_change():
    comparison = comparison_of(moved(10**8, 10**8), timed(1, 2, said="open"))
    assert headline(comparison) == "no verdict on 1 total"
    assert conclusion(comparison, GitHubPolicy(fail_on=("any",)), None) == "neutral"


def test_an_accepted_time_may_wander_but_not_double():
    first, again, worse = (comparison_of(timed(1, s)).regressions[0] for s in (4, 4.5, 8))
    acceptance = Acceptance(by="maintainer", reason="meant", rows=[first])
    assert (acceptance.covers(again), acceptance.covers(worse)) == (True, False)


@pytest.mark.parametrize(
    ("work", "path", "words"),
    [(110, 50, "more instructions but a shorter"), (90, 200, "fewer instructions but a longer")],
)
def test_the_headline_tells_both_if_work_and_path_part_ways(work, path, words):
    comparison = comparison_of(moved(10**8, work * 10**6), moved(10**8, path * 10**6, **PATH))
    assert headline(comparison) == f"1 regression, 1 improvement, {words} critical path"


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({"wall": 1}, "waiting"),
        (
            {"wall": 1, "cpu": 1, "kernel": 0.9, "system-calls": 10**6, "page-faults": 9},
            "system-calls",
        ),
        ({"wall": -1, "cpu": -1, "kernel": -0.9, "page-faults": -(10**6)}, "page-faults"),
        ({"wall": 1, "cpu": 1, "kernel": 0.9, "system-calls": 3}, "kernel"),
        ({"wall": 1, "cpu": 1, "system-calls": 500}, None),
    ],
)
def test_the_cause_is_where_the_time_went(changes, kind):
    names = "wall", "cpu", "kernel", "system-calls", "page-faults"
    cause = cause_outside("wall", {name: (10**7, 10**7 + changes.get(name, 0)) for name in names})
    assert (cause and cause.kind) == kind


def test_misses_are_the_cause_only_if_they_moved_with_the_time():
    pairs = {"estimated-cycles": (1000, 1500), "branch-misses": (10, 60)}
    stalls = {"cache-misses": (100, 100), "branch-misses": (100, 600)}
    functions = {"branch-misses": {"lex": (50, 500), "emit": (50, 100)}}
    cause = cause_in_misses(True, pairs, stalls, functions)
    named = [(each.function, each.share) for each in cause.functions]
    assert (cause.kind, named) == ("branch-misses", [("lex", 0.9)])
    assert cause_in_misses(False, pairs, stalls, functions).kind == "instructions"


def test_the_names_of_phases_locks_and_functions_stay_text():
    name = "<script>@all`"
    stint = Stint(start=0, end=5, phase=name, busy=1)
    missing = [{"function": name, "share": 1}]
    details = explained(
        locks=[LockWait(function=name, base=0, head=10**8)],
        timelines={"head": Timeline(length=10, threads=[[stint]])},
        clock=[ClockCause(kind="cache-misses", base=1, head=2, functions=missing)],
    )
    comparison = comparison_with([details], moved(10**8, 2 * 10**8, **PATH), timed(1, 9))
    page = standalone_html(lambda limits: comparison_document(comparison, limits))
    assert page.count("&lt;script&gt;@all") == 4
    assert "<script>@all" not in page
