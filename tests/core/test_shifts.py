import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasewatch.core.noise import learned_threshold
from phasewatch.core.shifts import find_drift, find_shifts, find_steps


def noisy(levels, seed, noise=0.01):
    return list(
        np.asarray(levels) * np.exp(np.random.default_rng(seed).normal(0, noise, len(levels)))
    )


def indexes(values):
    return [shift.index for shift in find_shifts(values)]


@pytest.mark.parametrize("seed", range(5))
def test_steps_are_found_among_noise_and_outliers(seed):
    values = noisy([100] * 80 + [106] * 60 + [98] * 70, seed)
    values[20] = values[110] = values[111] = 500
    up, down = find_shifts(values)
    assert (up.index, down.index) == pytest.approx((80, 140), abs=1)
    assert up.change == pytest.approx(0.06, abs=0.015)


def test_noise_alone_gives_next_to_no_shift_or_drift():
    series = [noisy([100] * 300, seed) for seed in range(40)]
    assert sum(len(find_shifts(each)) + len(find_drift(each)) for each in series) <= 2


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([], []),
        ([5] * 50, []),
        ([100] * 10 + [101] * 10, [10]),
        ([0] * 10 + [5] * 10, [10]),
        ([100] * 10 + [150] * 3 + [100] * 10, []),
        ([100] * 30 + [110] * 2, []),
        ([100] * 30 + [110] * 3, [30]),
        ([1_000_000] * 20 + [1_000_500] * 20, []),
    ],
)
def test_a_shift_must_last_and_matter(values, expected):
    assert indexes(values) == expected


@pytest.mark.parametrize(("rise", "noise"), [(0.3, 0), (0.06, 0.01), (0.5, 0.01)])
def test_slow_drift_is_drift_and_no_staircase(rise, noise):
    values = noisy(np.geomspace(100, 100 * (1 + rise), 300), 1, noise)
    assert indexes(values) == []
    [drift] = find_drift(values)
    assert drift.change == pytest.approx(rise, rel=0.2)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(0, 10**12), max_size=60), st.sampled_from([2.0**-20, 2.0**10]))
def test_shifts_are_in_order_inside_the_series_and_blind_to_its_unit(values, scale):
    found = indexes(values)
    assert found == sorted(set(found))
    assert all(0 < index < len(values) for index in found)
    assert indexes([value * scale for value in values]) == found


def test_an_exact_count_steps_at_once_unless_the_next_commit_takes_it_back():
    assert [step.index for step in find_steps([1000, 1000, 1100])] == [2]
    assert find_steps([1000, 1100, 1000, 1000]) == []


def wandering(seed, count, noise):
    generator, values = random.Random(seed), [1e9]
    for _ in range(count):
        values.append(values[-1] * (1 + generator.gauss(0, noise)))
    return values


def test_a_threshold_follows_the_noise_and_ignores_real_steps_and_idle_commits():
    values = wandering(1, 100, 0.001)
    threshold = learned_threshold(values, 0.001)
    assert 0.0025 < threshold < 0.0045
    stepped = [value * 1.2 ** (n // 4) for n, value in enumerate(values)]
    assert learned_threshold(stepped, 0.001) == pytest.approx(threshold, rel=0.25)
    assert learned_threshold([value for value in values for _ in range(5)], 0.001) == threshold
    assert learned_threshold(values[:5], 0.001) == learned_threshold([5] * 99, 0.001) == 0.001


def test_a_thousand_noisy_rows_seldom_raise_any_alarm():
    thresholds = [
        learned_threshold(wandering(n, 100, 0.001), 0.001, rows=1000) for n in range(1000)
    ]
    changes = np.abs(np.random.default_rng(0).normal(0, 0.001, (100, 1000)))
    assert (changes > 0.001).any(axis=1).all()
    assert (changes > thresholds).any(axis=1).mean() < 0.15
