"""A run is a frozen request. A stage says which runs it wants, and the scheduler carries them out.

A stage is a generator. It yields the runs that it is waiting for, is sent the outcomes so far,
and at last returns its results. It starts nothing and changes nothing, so it can be dropped
halfway, or be gone through twice at no further cost in runs.
"""

from collections.abc import Callable, Generator, Hashable, Iterable, Mapping, Sequence
from dataclasses import field, replace
from enum import Enum, auto
from typing import Any, Generic, TypeVar, cast

from phasewatch.core.errors import MeasurementError
from phasewatch.frozen import frozen
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.run.runnable import Runnable

Value = TypeVar("Value")


class Load(Enum):
    COUNT = auto()  # Nothing can disturb it, so it may have a head start.
    TIMED = auto()  # Its times only inform, so the other cores go on.
    ALONE = auto()  # Its times are judged or kept, so nothing runs beside it.
    BUILD = auto()  # It may use every core, so all else runs at the lowest priority.


@frozen
class RunRequest(Generic[Value]):
    """Two runs with the same `key` and `owner` are equal, and are carried out once."""

    perform: Callable[[], Value] = field(compare=False)
    # What the progress bar shows meanwhile.
    step: str | None = field(default=None, compare=False)
    load: Load = field(default=Load.COUNT, compare=False)
    # A folder of the user's own that it writes to, where no other run may work meanwhile.
    folder: str | None = field(default=None, compare=False)
    # A digest of all that shapes the result. With one, the result is cached, as a `result_type`.
    key: str | None = None
    result_type: type[Value] | None = field(default=None, compare=False)
    # Tells apart runs that must not share a result. By default, a run equals no other.
    owner: Hashable = field(default_factory=object)
    # It is asked for ahead of need, so it takes only a core that would otherwise idle.
    is_early: bool = field(default=False, compare=False)


@frozen
class Done(Generic[Value]):
    value: Value
    was_cached: bool = False


Outcomes = Mapping[RunRequest[Any], Done[Any] | MeasurementError]
Stage = Generator[list[RunRequest[Any]], Outcomes | None, Value]


def counted_run(
    step: str, runnable: Runnable, request: object, kind: type[Value], perform: Callable[[], Value]
) -> RunRequest[Value]:
    """`request` is all that shapes the result, besides the build, the case and the engine."""
    engine, is_fresh = runnable.bench.machine.engine, runnable.bench.cache.fresh
    commands = runnable.commands, runnable.iterations
    digest = cache_key(runnable.digest, engine and engine.directory.name, commands, request)
    key = digest if runnable.digest else None
    # A fresh job measures each side anew, even if two are the same.
    owner = (runnable.where, runnable.subject, digest) if is_fresh or not key else None
    return RunRequest(perform, step, Load.COUNT, runnable.users_folder, key, kind, owner)


def outcomes_of(runs: Sequence[RunRequest[Value]]) -> Stage[list[Done[Value] | MeasurementError]]:
    so_far: Outcomes = {}
    while missing := [run for run in runs if run not in so_far]:
        so_far = (yield missing) or {}
    return [so_far[run] for run in runs]


def value_of(run: RunRequest[Value]) -> Stage[Value]:
    """For a run whose failures are part of its value."""
    [outcome] = yield from outcomes_of([run])
    if isinstance(outcome, MeasurementError):
        raise outcome
    return outcome.value


def together(stages: Iterable[Stage[Sequence[Value]]]) -> Stage[list[Value]]:
    """All their results, in order. Each stage goes on as soon as its own runs are done."""
    results: dict[object, Sequence[Value]] = dict.fromkeys(stages := [*stages], ())

    def keeping_results(stage: Stage[Sequence[Value]]) -> Stage[None]:
        results[stage] = yield from stage

    parts, so_far = [keeping_results(stage) for stage in stages], None
    while wanted := [run for part in parts for run in _wanted_by(part, so_far)]:
        so_far = yield wanted
    return [each for own in results.values() for each in own]


def meanwhile(stage: Stage[Value], head_start: Stage[object]) -> Stage[Value]:
    """Until `stage` ends, the counts that `head_start` wants are asked for early."""
    so_far = None
    try:
        while True:
            wanted = stage.send(so_far)
            early = (run for run in _wanted_by(head_start, so_far) if run.load is Load.COUNT)
            so_far = yield [*wanted, *(replace(run, is_early=True) for run in early)]
    except StopIteration as end:
        return cast(Value, end.value)


def _wanted_by(stage: Stage[object], so_far: Outcomes | None) -> list[RunRequest[Any]]:
    try:
        return stage.send(so_far)
    except StopIteration:
        return []
