"""Made-up results, for tests of the code that judges and shows them."""

from phasewatch.core.calls.findings import Explanation, GuiltyPath, TouchedLine
from phasewatch.core.comparison import compare
from phasewatch.core.metrics import metric_named
from phasewatch.core.profiles import Profile
from phasewatch.core.results import Measurement, RevisionInfo, RevisionResult, WorkloadDetails


def measurement(*samples, metric="instructions", workload="compile", **fields):
    known = metric_named(metric)
    defaults = {"testbed": "t", "unit": known.unit, "threshold": known.threshold}
    if "phase" in fields:
        defaults["phase_source"] = "functions"
    return Measurement(workload=workload, metric=metric, samples=samples, **defaults | fields)


def moved(base, head, **fields):
    return measurement(base, **fields), measurement(head, **fields)


def guilty(*path, explains, share, cause="new", calls=(0, 1), **fields):
    defaults = {"metric": "instructions", "base": 0, "head": explains, "changed": path[-2:][0]}
    counts = {"base_calls": calls[0], "head_calls": calls[1]}
    found = {"path": path, "cause": cause, "explains": explains, "share": share}
    return GuiltyPath(**defaults | counts | found | fields)


def explained(*paths, workload="compile", lines=(), **fields):
    """A head's details. Each of `lines` is a file, a line and its instructions."""
    touched = [TouchedLine(file=file, line=line, instructions=cost) for file, line, cost in lines]
    why = Explanation(against="a" * 40, paths=paths, lines=touched, **fields)
    return WorkloadDetails(workload=workload, explanation=why)


def comparison_with(details, *pairs):
    """Of a head with these details, and a base that has none to speak of."""
    plain = [WorkloadDetails(workload=each.workload) for each in details]
    return comparison_of(*pairs, base={"details": plain}, head={"details": details})


def tree(own):
    """From each path, a tuple, to its own instructions and allocations. Callers come first."""
    paths = list(own)
    instructions, allocations = map(list, zip(*own.values(), strict=True))
    return Profile(
        names=[path[-1] for path in paths],
        callers=[paths.index(path[:-1]) if path[:-1] else None for path in paths],
        costs={"instructions": instructions, "allocations": allocations},
        calls=[1] * len(paths),
    )


def result_with(calls, digit="a", workloads=("compile",)):
    metrics = [
        measurement(sum(costs), metric=metric, workload=workload)
        for workload in workloads
        for metric, costs in calls.costs.items()
    ]
    details = [WorkloadDetails(workload=each).with_calls(calls) for each in workloads]
    revision = RevisionInfo(sha=digit * 40)
    return RevisionResult(revision=revision, measurements=metrics, details=details)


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
