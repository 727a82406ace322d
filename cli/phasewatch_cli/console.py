"""What all commands share: where output goes, its format, and the exit status."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum, StrEnum
from typing import Annotated

import typer

from phasewatch.core.errors import MeasurementError, PhasewatchError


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
    except PhasewatchError as error:
        typer.echo(f"phasewatch: {error}", err=True)
        failed_run = isinstance(error, MeasurementError)
        raise typer.Exit(ExitStatus.RUN_FAILED if failed_run else ExitStatus.BAD_INPUT) from error
