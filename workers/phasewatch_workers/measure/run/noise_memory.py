"""What earlier jobs learned about how a workload's counts vary.

It is read even when the caches are off, since it can only make a verdict more careful.
"""

from collections.abc import Iterable, Mapping

from pydantic import TypeAdapter, ValidationError

from phasewatch.core.records import Number
from phasewatch.core.results import Measurement
from phasewatch_workers.measure.files.cache import Cache, cache_key
from phasewatch_workers.measure.purpose import KnownNoise
from phasewatch_workers.measure.run.runnable import Runnable

_BY_METRIC = TypeAdapter(dict[str, Number])


def known_noise(
    runnable: Runnable, totals: Iterable[Measurement], history: KnownNoise
) -> dict[str, float]:
    """By metric, the most that the workload, this very build of it or history has shown."""
    stored = [_read(runnable.bench.cache, "noise", key) for key in _keys(runnable)]
    known = {}
    for total in totals:
        found = [
            *(each.get(total.metric) for each in stored),
            history.get((total.key, total.testbed)),
        ]
        if values := [each for each in found if each is not None]:
            known[total.metric] = max(values)
    return known


def keep_noise(runnable: Runnable, totals: Iterable[Measurement]) -> None:
    """A head speaks for its own build alone, since it may never be merged."""
    noise, keys = {m.metric: m.noise for m in totals if m.noise is not None}, _keys(runnable)
    for key in keys if runnable.side.is_base else keys[1:]:
        _write(runnable.bench.cache, "noise", key, noise)


def last_counts(runnable: Runnable) -> dict[str, Number]:
    return _read(runnable.bench.cache, "levels", _keys(runnable)[0])


def keep_counts(runnable: Runnable, totals: Iterable[Measurement]) -> None:
    counts = {each.metric: each.samples[0] for each in totals}
    _write(runnable.bench.cache, "levels", _keys(runnable)[0], counts)


def _read(cache: Cache, kind: str, key: str) -> dict[str, Number]:
    try:
        return _BY_METRIC.validate_json(cache.recall(kind, key) or "")
    except ValidationError:
        return {}


def _write(cache: Cache, kind: str, key: str, values: Mapping[str, Number]) -> None:
    cache.keep(kind, key, _BY_METRIC.dump_json({**_read(cache, kind, key), **values}).decode())


def _keys(runnable: Runnable) -> list[str]:
    """The workload's key, and then that of this build of it, unless the compiler is installed."""
    case = runnable.case
    which = case.name, case.variant.name, runnable.subject
    workload = cache_key(*which, case.config_digest, case.repeatable, runnable.bench.testbed.id)
    return [workload, cache_key(workload, runnable.digest)] if runnable.digest else [workload]
