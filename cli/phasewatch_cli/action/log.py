"""The job's log, in which the runner obeys any line that looks like a workflow command."""

from typing import TYPE_CHECKING, Literal

import typer

from phasewatch.report.text_safety import printable, shorten

if TYPE_CHECKING:
    from phasewatch.core.comparison import Annotation

_MAX_LINE_LENGTH = 2000
_IN_A_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def say(text: str) -> None:
    for line in text.splitlines():
        typer.echo(f"| {_inert(line)}".encode())


def folded(title: str, lines: list[str]) -> None:
    """For text that is our own."""
    typer.echo("\n".join([f"::group::{title}", *lines, "::endgroup::"]))


def annotate(level: Literal["notice", "warning", "error"], text: str) -> None:
    _command(f"{level} title=phasewatch", text)


def annotate_line(annotation: "Annotation") -> None:
    file = _inert(annotation.file).translate(_IN_A_PROPERTY)
    where = f"file={file},line={annotation.line},title=phasewatch"
    _command(f"{annotation.level} {where}", annotation.message)


def _command(head: str, text: str) -> None:
    typer.echo(f"::{head}::{_inert(text).replace('%', '%25')}".encode())


def _inert(text: str) -> str:
    # "::" counts only at the start of a line, but the older "##[" counts anywhere.
    return shorten(printable(text), _MAX_LINE_LENGTH).replace("##[", "## [")
