"""A plugin for the project's own pytest. It has each benchmark time one call, and says when.

It may run on any Python, and imports nothing of phasewatch.
"""

from __future__ import annotations

import os
import re
from typing import Any

_STOPWATCH = "/proc/phasewatch-stopwatch/"


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--phasewatch-only", default="", help="A regular expression on test ids.")


def pytest_collection_modifyitems(config: Any, items: list[Any]) -> None:
    wanted = re.compile(config.getoption("phasewatch_only"))
    benchmarks = (item for item in items if "benchmark" in getattr(item, "fixturenames", ()))
    items[:] = [item for item in benchmarks if wanted.match(item.nodeid)]


def pytest_report_collectionfinish(config: Any, items: list[Any]) -> list[str]:
    runs = (item for item in items if not item.get_closest_marker("skip"))
    return [f"phasewatch lists {item.nodeid}" for item in runs]


def pytest_runtest_call(item: Any) -> None:
    fixture = item.funcargs["benchmark"]
    # It then calls its function once.
    fixture.disabled = True

    class Timed(type(fixture)):  # type: ignore[misc]
        def __call__(self, target: Any, /, *arguments: Any, **keywords: Any) -> Any:
            # The first call fills caches, and has the interpreter adapt its code.
            target(*arguments, **keywords)
            return super().__call__(_timed(target), *arguments, **keywords)

        def pedantic(self, target: Any, *arguments: Any, **keywords: Any) -> Any:
            return super().pedantic(_timed(target), *arguments, **keywords)

    fixture.__class__ = Timed


def _timed(target: Any) -> Any:
    start, stop = f"{_STOPWATCH}start".encode(), f"{_STOPWATCH}stop".encode()

    def iteration(*arguments: Any, **keywords: Any) -> Any:
        os.access(start, os.F_OK)
        try:
            return target(*arguments, **keywords)
        finally:
            os.access(stop, os.F_OK)

    return iteration
