"""What phasewatch knows about each benchmark harness. harnesses.toml lists them."""

import re
from collections.abc import Mapping
from dataclasses import field
from functools import cache
from typing import Literal

from phasewatch.core.records import adapter
from phasewatch.frozen import frozen
from phasewatch.resources import table_beside

# forget: all that was timed so far. reset: the same, and it stands still. keep: the result is what
# was timed so far, unless a later `keep` replaces it.
StopwatchAction = Literal["start", "stop", "forget", "reset", "keep"]
# All the harnesses' dialects agree on these, and some refuse any other escape.
_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")


@frozen
class StopwatchRule:
    """The action takes effect when the thread next reads the clock."""

    # Globs on the function that is called, and on its caller.
    call: str | tuple[str, ...]
    action: StopwatchAction
    within: str | None = None
    # Only that one of its calls, as an index.
    nth: int | None = None


@frozen
class Harness:
    # The arguments that list the benchmarks, and a regular expression that finds each name.
    list: tuple[str, ...]
    listed: str
    # Those that run those that match the regular expression {benchmark}.
    # {cores} is the workload's, or else 1. Without {iterations}, they must run one.
    run: tuple[str, ...]
    # Its source files: those that git finds by these globs, and that match `marker`.
    sources: tuple[str, ...]
    marker: str
    # Finds the part of a benchmark's name that its source spells out.
    root: str
    stopwatch: tuple[StopwatchRule, ...] = ()
    # Whether a plugin of ours works the stopwatch instead.
    has_plugin: bool = False
    # Between the levels of a name, if it matches each by itself.
    levels: str | None = None
    # Finds how many there were, where a benchmark can insist on more than one.
    iterations_done: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    # The base's tree, so that both sides read the same data.
    cwd: str = "{inputs}"

    @property
    def takes_iterations(self) -> bool:
        return any("{iterations}" in word for word in self.run)

    def pattern_for(self, name: str) -> str:
        parts = name.split(self.levels) if self.levels else [name]
        escaped = (_SPECIAL.sub(r"\\\g<0>", part) for part in parts)
        return (self.levels or "").join(f"^{part}$" for part in escaped)


@cache
def harness_named(name: str) -> Harness:
    return adapter(Harness).validate_python(table_beside(__file__)[name])
