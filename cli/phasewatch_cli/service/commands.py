"""The commands that run the service."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from phasewatch_cli.console import reporting_errors


class Queues(StrEnum):
    BOTH = "both"
    CONTROL = "control"
    MEASURE = "measure"


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
) -> None:
    """Receive webhooks and serve the API. Without Redis, also run the jobs."""
    from phasewatch_cli.service import wiring

    with reporting_errors():
        wiring.serve(host, port)


def worker(
    queue: Annotated[
        Queues,
        typer.Option(case_sensitive=False, help="control talks to GitHub; measure runs the code."),
    ] = Queues.BOTH,
) -> None:
    """Run jobs."""
    from phasewatch_cli.service import wiring

    with reporting_errors():
        wiring.work(controls=queue is not Queues.MEASURE, measures=queue is not Queues.CONTROL)


def migrate() -> None:
    """Bring the database's schema up to date. `serve` and `worker` also do this as they start."""
    from phasewatch_cli.service.storage import open_database, settings_from_environment

    with reporting_errors():
        open_database(settings_from_environment()).close()
    typer.echo("The database is up to date.")


def register(
    url: Annotated[str, typer.Argument(help="The address at which GitHub will reach the bot.")],
    org: Annotated[
        str | None, typer.Option(help="The organization that owns the repositories, if not you.")
    ] = None,
    out: Annotated[
        Path, typer.Option(file_okay=False, help="A new folder for the App's key and settings.")
    ] = Path("secrets"),
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The local port for your browser.")
    ] = 8765,
    api_url: Annotated[
        str, typer.Option(envvar="PHASEWATCH_GITHUB_API_URL", help="For GitHub Enterprise.")
    ] = "https://api.github.com",
) -> None:
    """Register a GitHub App for the bot, and save its credentials."""
    from phasewatch_cli.service.registration import Registration

    with reporting_errors():
        Registration(url, api_url, org, out).run(port)
