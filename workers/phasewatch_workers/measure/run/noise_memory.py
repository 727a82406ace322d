"""What earlier jobs learned about how a workload's counts vary."""

from collections.abc import Iterable, Mapping

from pydantic import TypeAdapter, ValidationError

from phasewatch.core.records import Number
from phasewatch.core.results import Measurement, SeriesKey
from phasewatch_workers.measure.files.cache import Cache, cache_key
from phasewatch_workers.measure.run.runnable import Runnable

# By series and testbed.
KnownNoise = Mapping[tuple[SeriesKey, str], float]

_BY_METRIC = TypeAdapter(dict[str, Number])


class NoiseMemory:
    """It is read even when the caches are off, since it can only make a verdict more careful."""

    def __init__(self, cache: Cache, from_history: KnownNoise) -> None:
        self._cache, self._from_history = cache, from_history

    def noise(self, runnable: Runnable, totals: Iterable[Measurement]) -> dict[str, float]:
        """By metric, the most that the workload, this very build of it or history has shown."""
        stored = [self._read("noise", key) for key in _keys(runnable, is_base=True)]
        known = {}
        for total in totals:
            found = [each.get(total.metric) for each in stored]
            found.append(self._from_history.get((total.key, total.testbed)))
            if values := [each for each in found if each is not None]:
                known[total.metric] = max(values)
        return known

    def keep_noise(self, runnable: Runnable, totals: Iterable[Measurement], is_base: bool) -> None:
        """A head speaks for its own build alone, since it may never be merged."""
        noise = {each.metric: each.noise for each in totals if each.noise is not None}
        for key in _keys(runnable, is_base):
            self._write("noise", key, noise)

    def last_counts(self, runnable: Runnable) -> dict[str, Number]:
        return self._read("levels", _workload_key(runnable))

    def keep_counts(self, runnable: Runnable, totals: Iterable[Measurement]) -> None:
        counts = {each.metric: each.samples[0] for each in totals}
        self._write("levels", _workload_key(runnable), counts)

    def _read(self, kind: str, key: str) -> dict[str, Number]:
        try:
            return _BY_METRIC.validate_json(self._cache.recall(kind, key) or "")
        except ValidationError:
            return {}

    def _write(self, kind: str, key: str, values: Mapping[str, Number]) -> None:
        merged = {**self._read(kind, key), **values}
        self._cache.keep(kind, key, _BY_METRIC.dump_json(merged).decode())


def _workload_key(runnable: Runnable) -> str:
    case = runnable.case
    which = case.name, case.variant.name, runnable.subject
    return cache_key(*which, case.config_digest, case.repeatable, runnable.bench.testbed.id)


def _keys(runnable: Runnable, is_base: bool) -> list[str]:
    workload = _workload_key(runnable)
    of_build = [cache_key(workload, runnable.digest)] if runnable.digest else []
    return [workload, *of_build] if is_base else of_build
