"""find_shifts beside Otava and PELT, on series whose change points are known.

    .venv/bin/pip install apache-otava
    .venv/bin/python -m benchmarks.shifts FILE.json...

Each file is {"series": [{"values": [...], "change_points": [...], "disputed": [...]}]}.
Generated series are always scored too.
"""

import json
import math
import sys
import time
from pathlib import Path

import numpy as np
from otava.analysis import compute_change_points
from ruptures import KernelCPD

from phasewatch.core.shifts import find_shifts

WARM_UP = 30
MARGIN = 5


def ours(values):
    return [shift.index for shift in find_shifts(values)]


def otava(values):
    points, _ = compute_change_points(values, window_len=50, max_pvalue=0.00001)
    return [point.index for point in points]


def pelt(values):
    levels = np.log(values)
    steps = np.diff(levels)
    spread = 1.4826 * np.median(np.abs(steps - np.median(steps))) or steps.std() or 1
    detector = KernelCPD("rbf", min_size=2).fit(levels / (spread / math.sqrt(2)))
    return detector.predict(pen=0.75 * math.log(len(values)))[:-1]


def generated():
    """Normal, heavy-tailed, skewed, outlier-ridden and correlated noise, with steps."""
    random, length = np.random.default_rng(2026), 400

    def correlated():
        return np.convolve(random.normal(size=length + 9), 0.917 * 0.4 ** np.arange(10), "valid")

    noises = (
        lambda: random.normal(size=length),
        lambda: random.standard_t(3, length) / 1.13,
        lambda: random.lognormal(0, 0.5, length) / 0.51,
        lambda: random.normal(size=length) + (random.random(length) < 0.04) * 10,
        correlated,
    )
    for noise in noises * 12:
        sigmas = noise()
        points = sorted(random.choice(range(50, 380, 30), random.integers(4), replace=False))
        for point in points:
            sigmas[point:] += random.choice([1.5, 2, 3, 4, 6]) * random.choice([-1, 1])
        yield {"values": list(np.exp(0.02 * sigmas)), "change_points": points, "disputed": []}


def score(series, detector):
    hits = false_alarms = points = commits = 0
    started = time.process_time()
    for each in series:
        alarms = [index for index in detector(each["values"]) if index >= WARM_UP]
        marked = each["change_points"] + each["disputed"]
        false_alarms += sum(all(abs(alarm - at) > MARGIN for at in marked) for alarm in alarms)
        for point in each["change_points"]:
            nearest = min(alarms, key=lambda alarm: abs(alarm - point), default=math.inf)
            if abs(nearest - point) <= MARGIN:
                alarms.remove(nearest)
                hits += 1
        points += len(each["change_points"])
        commits += len(each["values"]) - WARM_UP
    cpu_ms = (time.process_time() - started) * 1000
    f1 = 2 * hits / (hits + false_alarms + points)
    return f"{hits} of {points} | {f1:.3f} | {1000 * false_alarms / commits:.2f} | {cpu_ms:.0f}"


def main():
    sets = {path.name: json.loads(path.read_text())["series"] for path in map(Path, sys.argv[1:])}
    print("| Series | Detector | Found | F1 | False alarms per 1,000 | CPU ms |")
    print("|---|---|--:|--:|--:|--:|")
    for name, series in (sets | {"generated": list(generated())}).items():
        for detector in (ours, otava, pelt):
            print(f"| {name} | {detector.__name__} | {score(series, detector)} |")


if __name__ == "__main__":
    main()
