"""How often counts under several seeds give a false verdict, and how often they miss a true one."""

import random
from collections import Counter

import pytest

from phasewatch.core.comparison import Acceptance
from phasewatch.core.seeds import (
    SEEDS_TO_LEARN,
    next_seed_count,
    seeds_for_both_levels,
    seeds_for_each_way,
    with_samples,
)
from phasewatch.core.verdicts import judge, needs_another_seed
from tests.support.results import comparison_of, measurement

LEVEL = 10_000_000


def seeded(*samples, known=None, **fields):
    return with_samples(measurement(samples[0], **fields), samples, known)


def settled(draw, known=None, least=1):
    """The verdict and the number of seeds, where `draw` gives both sides' counts for a seed."""
    pairs = [draw() for _ in range(least)]
    while True:
        base, head = (seeded(*side, known=known) for side in zip(*pairs, strict=True))
        more = next_seed_count(len(pairs))
        if not (more and needs_another_seed(base, head)):
            return judge(base, head, base.threshold), len(pairs)
        pairs += [draw() for _ in range(more - len(pairs))]


def verdicts(noise, change, runs, known=None, least=1):
    chance = random.Random(11)

    def draw():
        return round(LEVEL * (1 + noise(chance))), round(LEVEL * (1 + change + noise(chance)))

    return Counter(settled(draw, known, least)[0] for _ in range(runs))


def normal(sigma):
    return lambda chance: chance.gauss(0, sigma)


@pytest.mark.parametrize(
    "noise",
    [
        normal(0.0005),
        normal(0.002),
        normal(0.05),
        lambda chance: chance.uniform(0, 0.01),
        lambda chance: chance.expovariate(100),
    ],
)
def test_noise_alone_gives_a_verdict_less_than_three_times_in_a_thousand(noise):
    found = verdicts(noise, 0, 1500)
    assert found["regressed"] + found["improved"] <= 4


@pytest.mark.parametrize("share", [0.5, 0.25, 0.1])
@pytest.mark.parametrize("way", [{"known": 0.01}, {"least": SEEDS_TO_LEARN}])
def test_noise_with_two_levels_gives_no_verdict_while_it_is_learned_or_after(share, way):
    found = verdicts(lambda chance: 0.02 * (chance.random() < share), 0, 700, **way)
    assert found["regressed"] + found["improved"] <= 2


def test_a_slower_path_that_half_of_the_seeds_take_is_found():
    chance = random.Random(5)

    def draw():
        return (LEVEL, LEVEL) if chance.random() < 0.5 else (LEVEL + 100_000, 5 * LEVEL)

    found = Counter(settled(draw, least=SEEDS_TO_LEARN)[0] for _ in range(300))
    assert found["regressed"] >= 290


@pytest.mark.parametrize(
    ("offsets", "seeds"),
    [
        ((0, 1, 0, 90, 91, 0), 4),
        ((90, 0, 90, 90, 90, 90), 2),
        ((0, 20, 45, 60, 80, 90), 1),
        ((0, 0, 0, 5, 5, 0), 1),
    ],
)
def test_only_counts_with_two_levels_need_a_seed_for_each(offsets, seeds):
    assert seeds_for_both_levels(seeded(*(LEVEL + 1000 * each for each in offsets))) == seeds


def test_only_a_few_ways_through_the_code_need_a_seed_for_each():
    assert [seeds_for_each_way(each) for each in ("aaaa", "aabab", "abcdea", "")] == [1, 3, 1, 1]


@pytest.mark.parametrize(("sigma", "change"), [(0.00006, 0.01), (0.002, 0.01), (0.005, 0.02)])
def test_a_real_slowdown_is_found(sigma, change):
    assert verdicts(normal(sigma), change, 300)["regressed"] >= 297


def test_an_unchanged_compiler_with_slight_noise_reads_unchanged():
    assert verdicts(normal(0.0003), 0, 500)["unchanged"] >= 497


@pytest.mark.parametrize("sigma", [0.001, 0.002, 0.01])
def test_under_known_noise_a_change_of_nothing_takes_fewer_seeds_than_a_regression(sigma):
    chance = random.Random(3)

    def seeds(change):
        def draw():
            return tuple(
                round(LEVEL * (level + chance.gauss(0, sigma))) for level in (1, 1 + change)
            )

        return sum(settled(draw, known=sigma)[1] for _ in range(300))

    assert seeds(0) < seeds(5 * sigma)


def test_an_exact_count_takes_a_second_seed_only_when_it_moved():
    assert settled(lambda: (LEVEL, LEVEL + 9000)) == ("unchanged", 1)
    assert settled(lambda: (LEVEL, LEVEL + 11_000)) == ("regressed", 2)


def test_a_small_change_shows_through_noise_that_the_sides_share():
    chance = random.Random(1)

    def draw(change):
        level = round(LEVEL * chance.uniform(1, 1.2))
        return level, level + change

    assert settled(lambda: draw(50_000)) == ("regressed", 6)
    assert settled(lambda: draw(300), known=0.05) == ("unchanged", 1)


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ((LEVEL, LEVEL + 4000), (LEVEL + 12_000, LEVEL + 15_000)),
        ((LEVEL, LEVEL + 900_000), (LEVEL + 100_000, LEVEL + 1_000_000)),
    ],
)
def test_two_differences_that_may_agree_by_chance_ask_for_more(base, head):
    assert judge(seeded(*base), seeded(*head), 0.001) == "inconclusive"
    assert needs_another_seed(seeded(*base), seeded(*head))


@pytest.mark.parametrize("head", [LEVEL + 9000, LEVEL + 200_000])
def test_one_count_of_a_noisy_workload_is_not_exact(head):
    [row] = comparison_of((seeded(LEVEL, known=0.005, cached=True), measurement(head))).rows
    assert (row.verdict, row.repeats) == ("inconclusive", False)


def test_a_traced_phase_has_all_the_noise_of_its_total():
    total = seeded(LEVEL, LEVEL + 20_000), seeded(LEVEL + 3_000_000, LEVEL + 3_020_000)
    phases = [
        [measurement(value, phase=name, phase_source="trace") for value in values]
        for name, values in (("small", (50_000, 53_000)), ("large", (500_000, 797_000)))
    ]
    found = [row.verdict for row in comparison_of(total, *phases).rows]
    assert found == ["regressed", "inconclusive", "regressed"]


def test_a_phase_that_moved_alone_under_one_seed_has_no_verdict_if_chance_had_a_part():
    total = measurement(LEVEL, chances=["threads"])
    phase = measurement(100, phase="parse"), measurement(200, phase="parse")
    rows = comparison_of((total, total), phase).rows
    assert [(r.verdict, r.doubt) for r in rows] == [
        ("unchanged", None),
        ("inconclusive", "unconfirmed"),
    ]


def test_an_acceptance_outlives_the_noise_of_the_next_run():
    def row(head):
        return comparison_of((seeded(LEVEL, known=0.005), seeded(head, known=0.005))).rows[0]

    acceptance = Acceptance(by="me", reason="meant", rows=[row(12_000_000)])
    assert acceptance.covers(row(12_050_000))
    assert not acceptance.covers(row(12_300_000))
