"""`phasewatch phases`: what a compiler's timing file says."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phasewatch.core.errors import InputError
from phasewatch.report.text_safety import code_span, printable, shorten
from phasewatch_cli.console import Format, FormatOption
from phasewatch_cli.named_files import open_seekable

if TYPE_CHECKING:
    from phasewatch_workers.measure.phases.model import PhaseTime, Timing

_MAX_PIPED_BYTES = 1 << 30
_MAX_DECIMALS = 6


def phases(
    file: Annotated[Path, typer.Argument(help="A trace or a report. Its content tells which.")],
    format: FormatOption = Format.TEXT,
    pattern: Annotated[
        str | None,
        typer.Option(help="For another format: a regex with the named groups phase and value."),
    ] = None,
    unit: Annotated[
        str | None, typer.Option(help="The unit of the pattern's values: s (default), ms, us, ns.")
    ] = None,
    input_format: Annotated[
        str | None, typer.Option(help="The format to read, where a file holds several.")
    ] = None,
) -> None:
    """Show the time of each phase in a compiler's timing file, slowest first."""
    if unit is not None and pattern is None:
        raise InputError("--unit goes with --pattern. A known format has its own unit.")
    if format is Format.HTML:
        raise InputError("`phases` prints text, markdown or json.")
    timing = _read(file, input_format, pattern, unit)
    render = {Format.TEXT: _as_text, Format.MARKDOWN: _as_markdown, Format.JSON: _as_json}[format]
    typer.echo(render(timing))
    for warning in timing.warnings:
        typer.echo(f"phasewatch: warning: {warning}", err=True)


def _read(path: Path, format: str | None, pattern: str | None, unit: str | None) -> "Timing":
    from phasewatch_workers.measure.phases.reading import read_timing

    name = printable(str(path))
    with open_seekable(path, _MAX_PIPED_BYTES) as file:
        return read_timing(file, name=name, format=format, pattern=pattern, unit=unit)


def _as_json(timing: "Timing") -> str:
    from phasewatch.report.as_json import json_text

    def fields(phase: "PhaseTime") -> dict[str, object]:
        listed: dict[str, object] = {"self": phase.self_time, "runs": phase.runs}
        if phase.inclusive is not None:
            listed["inclusive"] = phase.inclusive
        if has_parents:
            listed["parent"] = phase.parent
        if len(phase.each) > 1:
            listed["each"] = phase.each
        return listed

    has_parents = any(phase.parent for phase in timing.phases.values())
    format = "-".join(filter(None, (timing.format, timing.style)))
    heading = {"format": format, "unit": timing.unit, "total": timing.total}
    listed = {name: fields(phase) for name, phase in timing.phases.items()}
    return json_text({**heading, "phases": listed, **timing.details, "warnings": timing.warnings})


def _as_text(timing: "Timing") -> str:
    rows = _rows(timing)
    widths = [max(map(len, column)) for column in zip(*(cells for _, cells in rows), strict=True)]
    # The name comes last, where its length and its wide letters disturb no column.
    return "\n".join(
        "  ".join([*map(str.rjust, cells, widths), shorten(printable(name))])
        for name, cells in rows
    )


def _as_markdown(timing: "Timing") -> str:
    (title, headings), *body, (_, totals) = _rows(timing)
    table = [
        [title, *headings],
        ["---", *["--:"] * len(headings)],
        *([code_span(name), *cells] for name, cells in body),
        ["**Total**", *totals],
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in table)


def _rows(timing: "Timing") -> list[tuple[str, list[str]]]:
    """A name and its cells for the heading, each phase, and the total."""
    times = [timing.total, *(phase.self_time for phase in timing.phases.values())]
    decimals = max(len(f"{time:.{_MAX_DECIMALS}f}".rstrip("0").split(".")[1]) for time in times)

    def shown(time: float | None) -> str:
        if time is None:
            return ""
        return f"{time:,.{decimals}f}" if decimals else f"{round(time):,}"

    rows = [("Phase", [f"Self ({timing.unit})", "Share", "Runs", f"Inclusive ({timing.unit})"])]
    for name, phase in timing.phases.items():
        share = f"{phase.self_time / timing.total:.2%}" if timing.total else ""
        rows.append(
            (name, [shown(phase.self_time), share, f"{phase.runs:,}", shown(phase.inclusive)])
        )
    rows.append(("Total", [shown(timing.total), "", "", ""]))
    has_inclusive = any(phase.inclusive is not None for phase in timing.phases.values())
    return rows if has_inclusive else [(name, cells[:-1]) for name, cells in rows]
