"""The job's log, in which the runner obeys any line that looks like a workflow command."""

from typing import Literal

import typer

from phasewatch.report.text_safety import printable, shorten

_MAX_LINE_LENGTH = 2000


def say(text: str) -> None:
    for line in text.splitlines():
        typer.echo(f"| {_inert(line)}".encode())


def annotate(level: Literal["notice", "warning", "error"], text: str) -> None:
    typer.echo(f"::{level} title=phasewatch::{_inert(text).replace('%', '%25')}".encode())


def _inert(text: str) -> str:
    # "::" counts only at the start of a line, but the older "##[" counts anywhere.
    return shorten(printable(text), _MAX_LINE_LENGTH).replace("##[", "## [")
