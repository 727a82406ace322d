"""The commands that set a project up: init, schema and doctor."""

from typing import Annotated

import typer

from phasewatch_cli.console import ExitStatus
from phasewatch_cli.local import options

_EXAMPLE = typer.Argument(
    metavar="[-- COMMAND...]", help="How you call the compiler. Without it, init finds out."
)
_FORCE = typer.Option("--force", help="Replace workflows, and all of a config but your own build.")
_BUILD = typer.Option(help="Build HEAD and try workloads on it. --no-build only writes a draft.")
_UNCONFINED = typer.Option("--unconfined", help="Go on even if no sandbox can start here.")
_ACTION = typer.Option("--action", help="Also write the workflows of the GitHub Action.")
_USES = typer.Option(metavar="OWNER/REPO@REF", help="Your copy of phasewatch, for --action.")


def init(
    repo: options.Repo = options.HERE,
    force: Annotated[bool, _FORCE] = False,
    command: Annotated[list[str] | None, _EXAMPLE] = None,
    build: Annotated[bool, _BUILD] = True,
    unconfined: Annotated[bool, _UNCONFINED] = False,
    action: Annotated[bool, _ACTION] = False,
    uses: Annotated[str | None, _USES] = None,
) -> None:
    """Build a repository's compiler, find work for it, and write a config that was tried."""
    from phasewatch_cli.local.init.command import InitOptions, set_up

    set_up(repo, InitOptions(command or [], force, build, unconfined, action, uses))


def schema() -> None:
    """Print the config's JSON Schema, for an editor."""
    from phasewatch.core.config import json_schema
    from phasewatch.report.as_json import json_text

    typer.echo(json_text(json_schema()))


def doctor(
    repo: options.Repo = options.HERE,
    config_file: options.ConfigFile = None,
    prebuilt: Annotated[
        str | None, typer.Option(metavar="PATH", help="Try the config on an installed compiler.")
    ] = None,
    build: Annotated[
        bool, typer.Option(help="Also build HEAD and try each workload. --no-build is quick.")
    ] = True,
) -> None:
    """Check the machine, the config and its workloads, and say how to mend each problem."""
    from phasewatch.report.text_safety import printable
    from phasewatch_cli.local.diagnosis import diagnose

    statuses: list[ExitStatus] = []
    for finding in diagnose(repo, config_file, prebuilt, build=build):
        typer.echo(f"{finding.label:8}{printable(finding.text)}")
        for line in finding.details:
            typer.echo(f"{'':10}{printable(line)}")
        statuses += filter(None, [finding.status])
    if statuses:
        raise typer.Exit(max(statuses))
