"""Exponents from three costs, on seeded random curves."""

import math
import random

import pytest

from phasewatch.core.config.file import parse_config
from phasewatch.core.errors import ConfigError
from phasewatch.core.growth.exponents import blows_up, exponent, projected


def random_sizes(chance, steps=(2, 2.5, 3, 4, 10)):
    first = chance.randrange(50, 5000)
    second = round(first * chance.choice(steps))
    return first, second, round(second * chance.choice(steps))


def test_a_power_is_found_again_whatever_the_sizes_and_a_small_start_up():
    chance = random.Random(1)
    for _ in range(500):
        sizes, power = random_sizes(chance), chance.choice([1, 1.5, 2, 3])
        start_up = chance.uniform(0, 0.2 if power > 1 else 100) * sizes[0] ** power

        def cost(size, power=power, start_up=start_up):
            return round(1000 * (start_up + size**power))

        costs = tuple(map(cost, sizes))
        assert exponent(sizes, costs) == pytest.approx(power, abs=0.001)
        assert blows_up(sizes, costs) == (power > 1)
        assert projected(sizes, costs, power, 100) == pytest.approx(cost(100 * sizes[2]), rel=0.001)


def copies(size, first_room, factor):
    room, copied = first_room, 0
    while room < size:
        copied, room = copied + room, math.ceil(room * factor)
    return copied


def test_a_sort_or_a_table_that_grows_by_leaps_does_not_blow_up():
    chance = random.Random(2)
    for _ in range(2000):
        sizes = random_sizes(chance)
        assert not blows_up(sizes, tuple(round(n * math.log2(n) - n) for n in sizes))
        table = chance.randrange(1, 17), chance.choice([1.25, 1.5, 2])
        assert not blows_up(sizes, tuple(copies(n, *table) for n in sizes)), (sizes, table)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("sizes = [1, 2, 2]", "three different sizes"),
        ("sizes = [100, 101, 200]", "at least 1.2 times"),
        ("sizes = [0, 2, 4]", "sizes"),
        ("", "unknown placeholder `{n}`"),
        ("max_growth = 1.5", "`max_growth` needs `sizes`"),
    ],
)
def test_sizes_that_give_no_curve_are_refused(keys, message):
    with pytest.raises(ConfigError, match=message):
        parse_config(f'[[workload]]\nname = "w"\nrun = "cc {{n}}"\n{keys}'.encode())
