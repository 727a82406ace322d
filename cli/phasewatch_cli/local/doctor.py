"""phasewatch doctor"""

from typing import Annotated

import typer

from phasewatch_cli.console import ExitStatus, reporting_errors
from phasewatch_cli.local import options


def doctor(
    repo: options.Repo = options.HERE,
    config_file: options.ConfigFile = None,
    prebuilt: Annotated[
        str | None, typer.Option(metavar="PATH", help="Try the config on an installed compiler.")
    ] = None,
    build: Annotated[
        bool, typer.Option(help="Also build HEAD, and list what each phase matches.")
    ] = True,
) -> None:
    """Check the tools, the sandbox and the config, and say how to mend each problem."""
    from phasewatch.report.text_safety import printable
    from phasewatch_cli.local.diagnosis import diagnose

    statuses: list[ExitStatus] = []
    with reporting_errors():
        for finding in diagnose(repo, config_file, prebuilt, build=build):
            typer.echo(f"{'PROBLEM' if finding.status else 'ok':8}{printable(finding.text)}")
            for line in finding.details:
                typer.echo(f"{'':10}{printable(line)}")
            statuses += filter(None, [finding.status])
    if statuses:
        raise typer.Exit(max(statuses))
