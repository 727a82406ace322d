"""What all commands share: their output, their exit status, and a quick start."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum, StrEnum
from typing import Annotated

import typer

from phasewatch.core.errors import MeasurementError, PassingFault, PhasewatchError

_USUAL_THRESHOLDS = gc.get_threshold()


class ExitStatus(IntEnum):
    REGRESSION = 1
    BAD_INPUT = 2
    RUN_FAILED = 3


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"
    HTML = "html"


FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the result.")
]


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Turn an expected failure into its message and exit status."""
    try:
        yield
    except (PhasewatchError, PassingFault) as error:
        typer.echo(f"phasewatch: {error}", err=True)
        failed_run = isinstance(error, MeasurementError | PassingFault)
        raise typer.Exit(ExitStatus.RUN_FAILED if failed_run else ExitStatus.BAD_INPUT) from error


def collect_rarely() -> None:
    # Searching the libraries' lasting objects for garbage is a quarter of a command's start.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


def collect_what_is_new() -> None:
    """For a process that goes on running, once all is loaded. It also keeps forks small."""
    gc.freeze()
    gc.set_threshold(*_USUAL_THRESHOLDS)
