"""The commands that set a project up: init, schema and doctor."""

from typing import Annotated

import typer

from phasewatch.core.errors import InputError
from phasewatch_cli.console import ExitStatus, reporting_errors
from phasewatch_cli.local import options


def init(
    repo: options.Repo = options.HERE,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing config.")] = False,
) -> None:
    """Look at a repository, and write a first config for it."""
    from pydantic_core import to_json

    from phasewatch.core.config import CONFIG_FILE
    from phasewatch.report.templating import render
    from phasewatch_cli.local.survey import survey
    from phasewatch_workers.measure.git.repository import Repository

    with reporting_errors():
        repository, root = Repository.containing(repo)
        path = root / CONFIG_FILE
        if path.exists() and not force:
            raise InputError(f"{path} exists already. Add --force to replace it.")
        found = survey(repository, root)
        text = render(
            "first-config.toml.j2", found=found, quote=lambda text: to_json(text).decode()
        )
        try:
            path.write_text(text + "\n", encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    typer.echo(f"Wrote {path}. Check the lines marked GUESS, then run: phasewatch doctor")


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
    with reporting_errors():
        for finding in diagnose(repo, config_file, prebuilt, build=build):
            typer.echo(f"{finding.label:8}{printable(finding.text)}")
            for line in finding.details:
                typer.echo(f"{'':10}{printable(line)}")
            statuses += filter(None, [finding.status])
    if statuses:
        raise typer.Exit(max(statuses))
