"""The runtime's work counts only as far as luck cannot explain its change."""

import pytest

from phasewatch.core.results import RuntimeWork
from phasewatch.core.runtime.luck import difference_of
from phasewatch.core.seeds import with_samples
from phasewatch.report.formats import render_comment
from phasewatch.report.layout.comparison import headline
from tests.support.results import comparison_of, measurement

M = 1_000_000


def run(own, phase=None, **work):
    runtime = RuntimeWork(**work)
    fields = {"phase": phase} if phase else {}
    return measurement(own + runtime.instructions, runtime=[runtime], **fields)


def collected(own, collector, largest=10 * M):
    return run(own, collector=collector, largest={"collector": largest})


def mallocs(allocator, calls=10_000, size=M, reallocs=0):
    asked = {"allocator_calls": calls, "allocator_bytes": size}
    return run(98 * M, allocator=allocator, largest={"allocator": reallocs}, **asked)


@pytest.mark.parametrize(
    ("base", "head", "verdict", "difference"),
    [
        (collected(60 * M, 40 * M), collected(61 * M, 32 * M), "regressed", M),
        (collected(60 * M, 40 * M), collected(61 * M, 49 * M), "regressed", M),
        (collected(60 * M, 40 * M), collected(60 * M, 49 * M), "unchanged", 0),
        (collected(60 * M, 40 * M), collected(60 * M, 70 * M), "regressed", 30 * M),
        (collected(60 * M, 70 * M), collected(61 * M, 40 * M), "improved", -29 * M),
        (collected(95 * M, 5 * M), collected(95 * M, 40 * M, 40 * M), "inconclusive", 0),
        (run(90_000, loader=100_000), run(90_000, loader=125_000), "unchanged", 0),
        (run(90_000, loader=100_000), run(90_000, loader=900_000), "regressed", 800_000),
        (mallocs(2 * M, reallocs=M), mallocs(5 * M, reallocs=4 * M), "unchanged", 0),
        (mallocs(2 * M), mallocs(2_300_000, calls=12_000), "regressed", 300_000),
        (mallocs(2 * M), mallocs(2_300_000, size=2 * M), "regressed", 300_000),
        (mallocs(2 * M), mallocs(2_300_000, calls=10_100), "unchanged", 30_000),
        (mallocs(2 * M), mallocs(M), "improved", -M),
        (measurement(100 * M), collected(60 * M, 49 * M), "regressed", 9 * M),
    ],
)
def test_what_counts_of_a_change(base, head, verdict, difference):
    [row] = comparison_of((base, head)).rows
    assert (row.verdict, row.difference) == (verdict, difference)
    assert (row.base, row.head) == (base.value, head.value)


@pytest.mark.parametrize(
    ("own", "jit", "verdict"),
    [
        (995 * M, 1_215 * M, "inconclusive"),
        (1_005 * M, 1_215 * M, "inconclusive"),
        (995 * M, 1_290 * M, "improved"),
        (1_030 * M, 1_215 * M, "regressed"),
        (1_000 * M, 1_215 * M, "unchanged"),
    ],
)
def test_a_move_that_is_small_beside_the_jits_luck_has_no_verdict(own, jit, verdict):
    comparison = comparison_of((run(1_000 * M, jit=1_300 * M), run(own, jit=jit)))

    assert [row.verdict for row in comparison.rows] == [verdict]
    is_told = "The JIT compiled other things" in render_comment(comparison)
    assert is_told == (verdict == "inconclusive")


def test_a_phase_gets_no_blame_for_the_collection_that_fell_into_it():
    comparison = comparison_of(
        (collected(60 * M, 40 * M), collected(61 * M, 45 * M)),
        (run(30 * M, "parse", collector=40 * M), run(31 * M, "parse", collector=30 * M)),
        (run(30 * M, "emit"), run(30 * M, "emit", collector=15 * M)),
    )
    assert [row.verdict for row in comparison.rows] == ["regressed", "regressed", "unchanged"]
    text = render_comment(comparison)
    assert "| 100.0 M | 106.0 M | 🔴 +1.000% † |" in text
    assert "compile (instr) +5.000% in the collector" in text
    assert "+1.0 M instructions: parse +1.0 M" in text
    assert "| compile: own work | 60.0 M | 61.0 M | +1.0 M |" in text
    assert "| compile: collector | 40.0 M | 45.0 M | +5.0 M |" in text


def test_a_suites_mean_leaves_luck_out():
    pair = collected(60 * M, 40 * M), collected(61 * M, 33 * M)
    [mean] = comparison_of([each.model_copy(update={"suite": "s"}) for each in pair]).suites
    assert mean.change == pytest.approx(0.01)


def test_collections_that_differ_by_seed_are_no_noise():
    def seeded(own, *collectors):
        runs = [collected(own, each) for each in collectors]
        first = runs[0].model_copy(update={"runtime": [each.runtime[0] for each in runs]})
        return with_samples(first, [each.value for each in runs])

    [row] = comparison_of((seeded(60 * M, 40 * M, 48 * M), seeded(61 * M, 47 * M, 39 * M))).rows
    assert (row.verdict, row.noise, row.difference) == ("regressed", 0, M)


@pytest.mark.parametrize(
    ("collector", "title"),
    [(41 * M, "1 regression"), (49 * M, "no verdict on 1 total"), (90 * M, "2 regressions")],
)
def test_a_peak_that_came_with_one_more_collection_has_no_verdict(collector, title):
    peaks = [measurement(each << 20, metric="peak-rss") for each in (20, 26)]
    counts = collected(60 * M, 40 * M), collected(60 * M, collector)
    assert headline(comparison_of(counts, peaks)) == title


def test_a_derived_workload_has_the_luck_of_both_its_sources():
    def derived(whole, part):
        work = difference_of(*(collected(0, each).runtime[0] for each in (whole, part)))
        return measurement(20 * M + work.collector, runtime=[work])

    [row] = comparison_of((derived(40 * M, 39 * M), derived(32 * M, 47 * M))).rows
    assert row.verdict == "unchanged"
