"""What all commands share: their output and their exit status."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum, StrEnum
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from phasewatch.core.errors import (
    MeasurementError,
    PassingFault,
    PhasewatchError,
    system_fault_text,
)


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


class ReportingErrors(TyperGroup):
    """Turns an expected failure of any command into its message and exit status."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        try:
            with explaining_faults():
                return super().main(*arguments, **options)
        except (PhasewatchError, PassingFault) as error:
            typer.echo(f"phasewatch: {error}", err=True)
            failed_run = isinstance(error, MeasurementError | PassingFault)
            sys.exit(ExitStatus.RUN_FAILED if failed_run else ExitStatus.BAD_INPUT)


@contextmanager
def explaining_faults() -> Iterator[None]:
    """Makes an expected failure of what the system or the database refuses, wherever it does."""
    try:
        yield
    except (PhasewatchError, PassingFault, typer.Exit):
        raise
    except OSError as error:
        raise PassingFault(system_fault_text(error)) from error
    except Exception as error:
        # Only now, since most commands have no use for the database's libraries.
        from phasewatch.store.database import UNAVAILABLE, unusable

        if isinstance(error, UNAVAILABLE):
            raise unusable(error) from error
        raise
