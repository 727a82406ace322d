"""What earlier jobs learned about how a workload's counts vary.

It is read even when the caches are off, since it can only make a verdict more careful.
"""

from collections.abc import Iterable, Mapping, Sequence

from pydantic import ValidationError

from phasewatch.core.records import Number, adapter
from phasewatch.core.results import Measurement
from phasewatch.frozen import frozen
from phasewatch_workers.measure.files.cache import Cache, cache_key
from phasewatch_workers.measure.purpose import KnownNoise
from phasewatch_workers.measure.run.runnable import Runnable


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


@frozen
class Lesson:
    """What enough seeds have shown of a program that draws random numbers."""

    noise: dict[str, float]
    # How many it takes to see all that they showed.
    seeds: int


def lessons(runnable: Runnable) -> tuple[Lesson | None, Lesson | None]:
    """That of the case itself, and that of all its workload's files together."""
    own, shared = (_lesson(runnable.bench.cache, key) for key in _lesson_keys(runnable))
    return own, shared


def keep_lesson(runnable: Runnable, totals: Iterable[Measurement], seeds: int) -> None:
    cache, (own_key, shared_key) = runnable.bench.cache, _lesson_keys(runnable)
    own = shared = Lesson({each.metric: each.noise or 0 for each in totals}, seeds)
    # A file that is sampled again speaks of the compiler as it is now.
    if not _lesson(cache, own_key) and (old := _lesson(cache, shared_key)):
        shared = Lesson(widest([old.noise, own.noise]), max(old.seeds, seeds))
    for key, lesson in ((own_key, own), (shared_key, shared)):
        cache.keep("lessons", key, adapter(Lesson).dump_json(lesson).decode())


def widest(noises: Sequence[Mapping[str, float]]) -> dict[str, float]:
    metrics = {metric for each in noises for metric in each}
    return {metric: max(each.get(metric, 0) for each in noises) for metric in metrics}


def _lesson(cache: Cache, key: str) -> Lesson | None:
    try:
        return adapter(Lesson).validate_json(cache.recall("lessons", key) or "")
    except ValidationError:
        return None


def _lesson_keys(runnable: Runnable) -> tuple[str, str]:
    case = runnable.case
    which = case.workload.name, case.commands, case.variant.name, runnable.subject
    shared = cache_key(runnable.project, *which, case.repeatable, runnable.bench.testbed.id)
    return cache_key(shared, case.name), shared


def last_counts(runnable: Runnable) -> dict[str, Number]:
    return _read(runnable.bench.cache, "levels", _keys(runnable)[0])


def keep_counts(runnable: Runnable, totals: Iterable[Measurement]) -> None:
    counts = {each.metric: each.samples[0] for each in totals}
    _write(runnable.bench.cache, "levels", _keys(runnable)[0], counts)


def _read(cache: Cache, kind: str, key: str) -> dict[str, Number]:
    try:
        return adapter(dict[str, Number]).validate_json(cache.recall(kind, key) or "")
    except ValidationError:
        return {}


def _write(cache: Cache, kind: str, key: str, values: Mapping[str, Number]) -> None:
    cache.keep(
        kind,
        key,
        adapter(dict[str, Number]).dump_json({**_read(cache, kind, key), **values}).decode(),
    )


def _keys(runnable: Runnable) -> list[str]:
    """The workload's key, and then that of this build of it, unless the compiler is installed."""
    case = runnable.case
    which = case.name, case.variant.name, runnable.subject
    workload = cache_key(*which, case.config_digest, case.repeatable, runnable.bench.testbed.id)
    return [workload, cache_key(workload, runnable.digest)] if runnable.digest else [workload]
