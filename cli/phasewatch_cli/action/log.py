"""The job's log, in which the runner obeys any line that looks like a workflow command."""

from typing import Literal

import typer

from phasewatch.report.layout.annotations import Remark
from phasewatch.report.text_safety import printable, shorten

_MAX_LINE_LENGTH = 2000
_IN_A_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def say(text: str) -> None:
    for line in text.splitlines():
        typer.echo(f"| {_inert(line)}".encode())


def annotate(level: Literal["notice", "warning", "error"], text: str) -> None:
    typer.echo(f"::{level} title=phasewatch::{_inert(text).replace('%', '%25')}".encode())


def annotate_line(remark: Remark) -> None:
    file = _inert(remark.file).translate(_IN_A_PROPERTY)
    where = f"file={file},line={remark.line},title=phasewatch"
    typer.echo(f"::{remark.level} {where}::{_inert(remark.message).replace('%', '%25')}".encode())


def _inert(text: str) -> str:
    # "::" counts only at the start of a line, but the older "##[" counts anywhere.
    return shorten(printable(text), _MAX_LINE_LENGTH).replace("##[", "## [")
