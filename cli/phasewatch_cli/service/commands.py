"""The commands that run the service, and that move its history in and out."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from phasewatch_cli.local import options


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

    wiring.serve(host, port)


def worker(
    queue: Annotated[
        Queues,
        typer.Option(case_sensitive=False, help="control talks to GitHub; measure runs the code."),
    ] = Queues.BOTH,
) -> None:
    """Run jobs."""
    from phasewatch_cli.service import wiring

    wiring.work(controls=queue is not Queues.MEASURE, measures=queue is not Queues.CONTROL)


def migrate() -> None:
    """Bring the database's schema up to date. `serve` and `worker` also do this as they start."""
    from phasewatch.settings import settings_from_environment
    from phasewatch.store.schema import open_database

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

    Registration(url, api_url, org, out).run(port)


def import_files(
    files: Annotated[list[Path], typer.Argument(help="Files, or folders to search for *.json.")],
    repository: Annotated[
        str | None,
        typer.Option(
            "--repository",
            "--repo",
            metavar="OWNER/NAME",
            help="Whose history it is. By default the one that the file names or implies.",
        ),
    ] = None,
    private: Annotated[
        bool | None,
        typer.Option(
            "--private/--public",
            help="Hide or publish the repository. With neither, a new one needs a token to see.",
        ),
    ] = None,
) -> None:
    """Load history from DMD's results, github-action-benchmark, LNT, or `phasewatch export`."""
    from phasewatch_cli.service import import_export

    for line in import_export.import_files(files, repository, private=private):
        typer.echo(line)


def export(
    file: Annotated[
        Path | None, typer.Argument(dir_okay=False, help="By default, standard output.")
    ] = None,
) -> None:
    """Write the whole database to one file, which `phasewatch import` loads into another."""
    from phasewatch_cli.service import import_export

    import_export.export(file)


def upload(
    file: Annotated[Path, typer.Argument(help="What `phasewatch profile --format json` printed.")],
    server: Annotated[str, typer.Option(envvar="PHASEWATCH_SERVER", help="The server's address.")],
    repository: Annotated[str, typer.Option(envvar="GITHUB_REPOSITORY", metavar="OWNER/NAME")],
    repo: options.Repo = options.HERE,
    private: Annotated[
        bool | None,
        typer.Option(
            "--private/--public",
            help="Hide the repository, or publish one that is new there. With neither, a new one "
            "needs a token to see.",
        ),
    ] = None,
) -> None:
    """Send a default-branch commit's results to a server, with the token in PHASEWATCH_TOKEN."""
    from phasewatch_cli.service import upload
    from phasewatch_workers.measure.git.repository import Repository

    clone, token = Repository.containing(repo)[0], os.environ.get("PHASEWATCH_TOKEN", "")
    typer.echo(upload.upload(file, clone, server, repository, token.strip(), private=private))
