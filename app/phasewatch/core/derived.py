"""Workloads that are the difference of two others."""

from collections.abc import Iterable, Iterator, Sequence

from phasewatch.core.config.tables import Derived
from phasewatch.core.metrics import METRICS
from phasewatch.core.results import Measurement, Subject


def derive(rules: Iterable[Derived], measurements: Sequence[Measurement]) -> Iterator[Measurement]:
    # Peaks do not subtract, and the difference of two times is mostly noise.
    additive = {name for name, metric in METRICS.items() if metric.by_phase and metric.adds_up}
    totals = {
        each.key: each
        for each in measurements
        if each.phase is None and each.subject is Subject.COMPILER and each.metric in additive
    }
    for rule in rules:
        for key, whole in totals.items():
            part = totals.get(key._replace(workload=rule.minus))
            if key.workload == rule.workload and part:
                yield whole.model_copy(
                    update={
                        "workload": rule.name,
                        "derived_from": rule.workload,
                        "suite": None,
                        "samples": (whole.value - part.value,),
                    }
                )
