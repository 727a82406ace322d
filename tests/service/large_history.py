"""A made-up history: 50 workloads with four metrics each, noise, and planted shifts."""

import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from phasewatch.core.metrics import METRICS
from phasewatch.core.results import Measurement
from phasewatch.jobs.history.analysis import analyse
from phasewatch.store import repositories
from phasewatch.store.history import commits, measurements
from tests.service.feeding import sha_at

NAME = "example/large"
# Each metric's level, and its noise as a share of that.
LEVELS = {
    "instructions": (2e9, 0.00005),
    "allocations": (3e6, 0),
    "peak-rss": (30e6, 0.004),
    "wall": (0.8, 0.02),
}


@dataclass(frozen=True)
class Plant:
    position: int
    workloads: range
    factor: float
    metrics: tuple = ("instructions", "wall")


PLANTED = [
    Plant(200, range(1), 1.5),
    Plant(640, range(10, 30), 1.12),
    Plant(700, range(40, 45), 1.3),
    Plant(760, range(40, 45), 1 / 1.3),
    Plant(985, range(50), 1.02, ("instructions",)),
    Plant(990, range(5, 8), 0.9),
    # Less than the floor of 1 MiB.
    Plant(900, range(50), 1.025, ("peak-rss",)),
]


def fill(database, count=1000):
    rng, start = random.Random(1), datetime(2026, 1, 1, tzinfo=UTC)
    with database.transaction() as session:
        repository_id = repositories.named_or_new(session, NAME, publish=True).id
    for position in range(1, count + 1):
        title = f"Rework part {position} of the {rng.choice(['parser', 'inliner'])} (#{position})"
        rows = [row for number in range(50) for row in _rows(position, number, rng)]
        with database.transaction() as session:
            when = start + timedelta(hours=8 * position)
            commit = commits.add_commit(session, repository_id, sha_at(position), when, title)
            commit.position = position
            measurements.add_measurements(session, commit, rows + _phases(position, rows[0]))
    analyse(database, repository_id, None)


def _rows(position, number, rng):
    for metric, (level, noise) in LEVELS.items():
        for plant in PLANTED:
            if position >= plant.position and number in plant.workloads and metric in plant.metrics:
                level *= plant.factor
        value, known = rng.gauss(level, level * noise), METRICS[metric]
        yield Measurement(
            workload=f"module {number}",
            metric=metric,
            testbed="t",
            unit=known.unit,
            threshold=known.threshold,
            samples=[value if metric == "wall" else round(value)],
        )


def _phases(position, total):
    shares = {"parse": 4 * 10**8, "check" if position < 500 else "analyse": 6 * 10**8}
    shares["optimise"] = total.value - sum(shares.values())
    return [
        total.model_copy(update={"phase": name, "phase_source": "functions", "samples": (value,)})
        for name, value in shares.items()
    ]
