"""Made-up results, for tests of the code that judges and shows them."""

from phasewatch.core.comparison import compare
from phasewatch.core.metrics import metric_named
from phasewatch.core.results import Measurement, RevisionInfo, RevisionResult


def measurement(*samples, metric="instructions", workload="compile", **fields):
    known = metric_named(metric)
    defaults = {"testbed": "t", "unit": known.unit, "threshold": known.threshold}
    if "phase" in fields:
        defaults["phase_source"] = "functions"
    return Measurement(workload=workload, metric=metric, samples=samples, **defaults | fields)


def moved(base, head, **fields):
    return measurement(base, **fields), measurement(head, **fields)


def comparison_of(*pairs, base=None, head=None):
    sides = [
        RevisionResult(
            revision=RevisionInfo(sha=digit * 40),
            measurements=[pair[number] for pair in pairs if pair[number]],
            **(fields or {}),
        )
        for number, (digit, fields) in enumerate((("a", base), ("b", head)))
    ]
    return compare(*sides)
