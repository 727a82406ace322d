import random
from itertools import accumulate
from statistics import NormalDist, mean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasewatch.core.comparison import compare
from phasewatch.core.noise import learned_threshold, with_learned_thresholds
from phasewatch.core.results import RevisionInfo, RevisionResult
from phasewatch.core.shifts import find_drift, find_shifts, find_steps
from tests.support.results import measurement


def noisy(levels, seed, noise=0.01):
    return list(
        np.asarray(levels) * np.exp(np.random.default_rng(seed).normal(0, noise, len(levels)))
    )


def indexes(values):
    return [shift.index for shift in find_shifts(values)]


def alarm_count(values):
    shifts = find_shifts(values)
    return len(shifts) + len(find_drift(values, shifts))


@pytest.mark.parametrize("seed", range(5))
def test_steps_are_found_among_noise_and_outliers(seed):
    values = noisy([100] * 80 + [106] * 60 + [98] * 70, seed)
    values[20] = values[110] = values[111] = 500
    up, down = find_shifts(values)
    assert (up.index, down.index) == pytest.approx((80, 140), abs=1)
    assert up.change == pytest.approx(0.06, abs=0.015)


def test_noise_alone_gives_next_to_no_shift_or_drift():
    series = [noisy([100] * 300, seed) for seed in range(600)]
    assert sum(map(alarm_count, series)) <= 1


@pytest.mark.parametrize(("memory", "per_thousand_commits"), [(0.3, 0.1), (0.5, 1.9)])
def test_noise_that_lingers_gives_a_bounded_number_of_false_alarms(memory, per_thousand_commits):
    """Each commit keeps a share of the noise of the one before. The rates are 0.07 and 1.7."""

    def lingering(seed):
        shocks = np.random.default_rng(seed).normal(0, 0.01, 300)
        return list(np.exp(list(accumulate(shocks, lambda last, new: memory * last + new))))

    alarms = sum(alarm_count(lingering(seed)) for seed in range(300))
    assert 1000 * alarms / (300 * 300) <= per_thousand_commits


def test_a_step_of_one_and_a_half_times_the_noise_is_found_nine_times_in_ten():
    found = [indexes(noisy([100] * 100 + [101.5] * 100, seed)) for seed in range(200)]
    assert sum(any(abs(index - 100) <= 5 for index in each) for each in found) >= 180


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


@pytest.mark.parametrize(
    ("values_a_side", "step", "is_found"), [(4, 3, False), (6, 3, True), (4, 4, True)]
)
def test_few_values_take_a_larger_step_to_show_a_shift(values_a_side, step, is_found):
    before = [101, 99] * (values_a_side // 2)
    assert indexes([*before, *(value + step for value in before)]) == [values_a_side] * is_found


@pytest.mark.parametrize(("rise", "noise"), [(0.3, 0), (0.06, 0.01), (0.5, 0.01), (-0.2, 0.01)])
def test_slow_drift_is_drift_and_no_staircase(rise, noise):
    values = noisy(np.geomspace(100, 100 * (1 + rise), 300), 1, noise)
    assert indexes(values) == []
    [drift] = find_drift(values)
    assert drift.change == pytest.approx(rise, rel=0.2)


def test_a_rise_that_turns_back_is_no_drift():
    assert find_drift(np.interp(range(300), [0, 180, 299], [100, 130, 115]), shifts=[]) == []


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


def test_a_threshold_follows_the_noise_and_ignores_real_steps():
    values = wandering(1, 100, 0.001)
    threshold = learned_threshold(values, 0.001)
    assert 0.0025 < threshold < 0.0045
    stepped = [value * 1.2 ** (n // 4) for n, value in enumerate(values)]
    assert learned_threshold(stepped, 0.001) == pytest.approx(threshold, rel=0.25)
    assert learned_threshold([value for value in values for _ in range(5)], 0.001) == 0.001
    assert learned_threshold(values[:5], 0.001) == learned_threshold([5] * 99, 0.001) == 0.001


def test_a_thousand_noisy_rows_raise_an_alarm_in_under_four_comparisons_in_a_hundred():
    """The rate is 3.6%, not the 1% aimed at, since 100 commits give only a rough idea of noise."""
    thresholds = [
        learned_threshold(wandering(n, 100, 0.001), 0.001, rows=1000) for n in range(10_000)
    ]
    chance_per_row = mean(2 * NormalDist(0, 0.001).cdf(-each) for each in thresholds)
    assert 1 - (1 - chance_per_row) ** 1000 < 0.04


def test_small_real_changes_of_an_exact_count_hide_no_later_step():
    values = wandering(1, 30, 0.007)
    values += [values[-1] * 1.02] * 2
    assert find_steps(values)[-1].index == len(values) - 2


def test_a_quiet_series_keeps_its_configured_threshold():
    assert learned_threshold(wandering(1, 100, 0.00001), 0.001) == 0.001


@pytest.mark.parametrize(("rows", "verdict"), [(1, "regressed"), (1000, "inconclusive")])
def test_a_change_near_the_noise_counts_alone_but_not_among_a_thousand_rows(rows, verdict):
    base, head = (
        RevisionResult(
            revision=RevisionInfo(), measurements=[measurement(*[count] * 6, repeats=False)]
        )
        for count in (10_000_000, 10_035_000)
    )
    history = {base.measurements[0].key: [1000, 1001] * 50}
    [row] = compare(with_learned_thresholds(base, history, rows), head).rows
    assert (row.verdict, row.threshold_learned) == (verdict, True)
    assert with_learned_thresholds(exact := exactly(base), history, rows) == exact


def exactly(side):
    return side.model_copy(update={"measurements": [measurement(side.measurements[0].value)]})
